#include "symbols/symbols.h"

#include "base/memory.h"
#include "format/run_directory.h"
#include "symbols/debug_info.h"
#include "symbols/extract.h"
#include "symbols/memo.h"
#include "symbols/names.h"
#include "symbols/snapshot.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

struct symbols {
    char *module_name;
    struct snapshot snapshot;
    int copy_errno;
    struct debug_info *debug_info;
    struct memo names;   /* by the address of the symbol's text */
    struct memo unnamed; /* by the address in the name */
};

static bool open_saved(struct snapshot *snapshot, const char *folder, const char *key)
{
    char path[PATH_MAX];
    struct stat status;
    struct error ignored;
    int fd = snapshot_path(path, folder, key) ? regular_file_open(path, &status, &ignored) : -1;
    if (fd < 0)
        return false;
    bool ok = snapshot_open(snapshot, fd, key);
    close(fd);
    return ok;
}

/* Goes through a snapshot in memory, so that a module answers the same whether saved or not. */
static void open_original(struct symbols *symbols, const char *key, const char *path)
{
    struct elf_file module;
    struct error ignored;
    if (!extract_open(&module, key, path, &ignored))
        return;
    int fd = memfd_create("nacre-snapshot", MFD_CLOEXEC);
    if (fd >= 0 && extract_write(&module, key, path, fd))
        snapshot_open(&symbols->snapshot, fd, key);
    else
        symbols->copy_errno = errno;
    if (fd >= 0)
        close(fd);
    elf_file_close(&module);
}

struct symbols *symbols_open(const char *folder, const char *key, const char *path,
                             struct error *error)
{
    struct symbols *symbols = calloc(1, sizeof *symbols);
    if (symbols) {
        errno = 0;
        if (!open_saved(&symbols->snapshot, folder, key) && errno != ENOMEM)
            open_original(symbols, key, path);
        bool lacks_memory = !symbols_found(symbols) && errno == ENOMEM;
        symbols->module_name = strdup(basename(path));
        symbols->debug_info = debug_info_open(symbols->snapshot.elf, symbols->snapshot.shared);
        if (!lacks_memory && symbols->module_name && symbols->debug_info)
            return symbols;
    }
    symbols_close(symbols);
    error_set(error, "cannot read the symbols of %s: out of memory", path);
    return NULL;
}

void symbols_close(struct symbols *symbols)
{
    if (!symbols)
        return;
    memo_free(&symbols->names);
    memo_free(&symbols->unnamed);
    debug_info_close(symbols->debug_info);
    snapshot_close(&symbols->snapshot);
    free(symbols->module_name);
    free(symbols);
}

static void release(void *symbols)
{
    symbols_close(symbols);
}

struct symbols *symbols_open_on_heap(const char *run, const char *key, const char *path)
{
    struct error error;
    struct symbols *symbols =
        symbols_open(heap_printf("%s/" RUN_MODULES_FOLDER, run), key, path, &error);
    if (!symbols)
        fail("%s", error.text);
    heap_adopt(symbols, release);
    return symbols;
}

bool symbols_found(const struct symbols *symbols)
{
    return symbols->snapshot.elf;
}

int symbols_copy_errno(const struct symbols *symbols)
{
    return symbols->copy_errno;
}

bool symbols_have_lines(const struct symbols *symbols)
{
    GElf_Shdr header;
    return elf_section_find(symbols->snapshot.elf, ".debug_line", &header) ||
           elf_section_find(symbols->snapshot.elf, ".zdebug_line", &header);
}

void symbols_each_file(struct symbols *symbols, bool (*tell)(void *context, const char *file),
                       void *context)
{
    debug_info_each_file(symbols->debug_info, tell, context);
}

static const char *name_by_symbol(struct symbols *symbols, const char *symbol, bool may_be_fortran)
{
    const char *name = memo_find(&symbols->names, (uintptr_t)symbol);
    if (name)
        return name;
    return memo_keep(&symbols->names, (uintptr_t)symbol, name_from_symbol(symbol, may_be_fortran));
}

static const char *name_by_address(struct symbols *symbols, uint64_t start)
{
    char *name = memo_find(&symbols->unnamed, start);
    if (name)
        return name;
    if (asprintf(&name, "%s+0x%" PRIx64, symbols->module_name, start) < 0)
        return NULL;
    return memo_keep(&symbols->unnamed, start, name);
}

/* GCC splits a function, inlines its head, and calls the rest as "name.part.0". The rest has a
 * frame of its own, so with the head's too the function would seem to be recursive. */
static bool is_split_off_part(const struct snapshot *snapshot, uint64_t address)
{
    const struct range *function =
        range_map_find(snapshot->functions, snapshot->function_count, address);
    const char *symbol = function ? snapshot_name(snapshot, function) : NULL;
    return symbol && strstr(symbol, ".part.");
}

size_t symbols_lookup(struct symbols *symbols, uint64_t address,
                      struct source_frame frames[SYMBOLS_MOST_INLINED])
{
    struct debug_answer dwarf;
    if (!debug_info_lookup(symbols->debug_info, address, frames, &dwarf))
        return 0;
    if (!dwarf.frame_count)
        frames[0] = (struct source_frame){"", NULL, 0, true};

    const struct snapshot *snapshot = &symbols->snapshot;
    const struct range *function =
        range_map_find(snapshot->functions, snapshot->function_count, address);
    const char *symbol = function ? snapshot_name(snapshot, function) : NULL;
    bool dwarf_has_name = frames[0].function[0];

    /* Only symbols tell which alias is public; only DWARF has a Fortran program's name. */
    if (symbol && !(dwarf_has_name && dwarf.is_fortran)) {
        bool may_be_fortran =
            dwarf.has_function ? dwarf.is_fortran : dwarf.is_fortran || snapshot->uses_fortran;
        frames[0].function = name_by_symbol(symbols, symbol, may_be_fortran);
    } else if (!dwarf_has_name) {
        frames[0].function = name_by_address(symbols, function ? function->start : address);
        frames[0].is_named = false;
    }
    if (!frames[0].function)
        return 0;
    if (dwarf.self_call_target && is_split_off_part(snapshot, dwarf.self_call_target))
        dwarf.frame_count--;
    return dwarf.frame_count ? dwarf.frame_count : 1;
}

static struct function_extent extent_of(const struct snapshot *snapshot, const struct range *range)
{
    return range
               ? (struct function_extent){range->start, range->end, snapshot_name(snapshot, range)}
               : (struct function_extent){0};
}

struct function_extent symbols_function_at(const struct symbols *symbols, uint64_t address)
{
    const struct snapshot *snapshot = &symbols->snapshot;
    return extent_of(snapshot,
                     range_map_find(snapshot->functions, snapshot->function_count, address));
}

bool symbols_function(const struct symbols *symbols, size_t index, struct function_extent *function)
{
    const struct snapshot *snapshot = &symbols->snapshot;
    if (index < snapshot->function_count)
        *function = extent_of(snapshot, &snapshot->functions[index]);
    return index < snapshot->function_count;
}

uint32_t symbols_bytes_on_line(struct symbols *symbols, uint64_t address)
{
    return debug_info_bytes_on_line(symbols->debug_info, address);
}
