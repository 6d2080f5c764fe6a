#include "symbols/extract.h"

#include "format/module_key.h"
#include "symbols/debug_files.h"
#include "symbols/snapshot.h"

#include <elfutils/libdwelf.h>
#include <errno.h>

/* Every run has these, nobody edits them, and inflating their DWARF would take longer than all the
 * rest of a small report. */
static const char *const sonames_without_lines[] = {"libc.so.", "libm.so.", "ld-linux"};

static bool has_key(const struct elf_file *module, const char *key)
{
    char actual[MODULE_KEY_SIZE];
    const void *id;
    ssize_t size = dwelf_elf_gnu_build_id(module->elf, &id);
    if (size > 0) {
        module_key_from_build_id(actual, id, size);
        if (strcmp(actual, key) == 0)
            return true;
    }
    /* The recorder misses a build id that is not loaded into memory. */
    module_key_from_stat(actual, &module->status);
    return strcmp(actual, key) == 0;
}

/* A file that is being copied over itself has its key long before its symbols. */
static bool is_cut_short(const struct elf_file *module)
{
    GElf_Ehdr header;
    return !module->image && gelf_getehdr(module->elf, &header) &&
           header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr) > (uint64_t)module->status.st_size;
}

bool extract_open(struct elf_file *module, const char *key, const char *path, struct error *error)
{
    if (!elf_file_open(module, path, error))
        return false;
    if (has_key(module, key) && !is_cut_short(module))
        return true;
    elf_file_close(module);
    return error_set(error, "%s has changed since the program loaded it", path);
}

static const char *soname(Elf *elf)
{
    GElf_Shdr header;
    Elf_Data *data = elf_getdata(elf_section_find(elf, ".dynamic", &header), NULL);
    GElf_Dyn entry;
    for (int i = 0; data && gelf_getdyn(data, i, &entry); i++)
        if (entry.d_tag == DT_SONAME)
            return elf_strptr(elf, header.sh_link, entry.d_un.d_val);
    return NULL;
}

static bool wants_lines(Elf *elf)
{
    const char *name = soname(elf);
    size_t count = sizeof sonames_without_lines / sizeof *sonames_without_lines;
    for (size_t i = 0; name && i < count; i++)
        if (strncmp(name, sonames_without_lines[i], strlen(sonames_without_lines[i])) == 0)
            return false;
    return true;
}

bool extract_write(const struct elf_file *module, const char *key, const char *path, int fd)
{
    struct debug_files debug;
    debug_files_open(&debug, module, path);
    bool lines = wants_lines(module->elf);
    struct function_table functions;
    bool ok = function_table_build(&functions, module->elf, debug.separate.elf) &&
              snapshot_write(fd, key, &functions, lines ? debug.dwarf : NULL,
                             lines && debug.shared.elf ? &debug.shared : NULL);
    function_table_free(&functions);
    debug_files_close(&debug);
    if (elf_file_is_unchanged(module))
        return ok;
    errno = ESTALE; /* some of the names may be those of another program */
    return false;
}
