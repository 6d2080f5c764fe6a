#include "symbols/debug_files.h"

#include "format/module_key.h"

#include <elfutils/libdwelf.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

enum { ROOT_COUNT = 2 };

/* What is wanted, and where it turned up. */
struct search {
    const void *build_id;
    ssize_t build_id_size; /* not positive if there is none */
    bool has_checksum;
    GElf_Word checksum;
    struct elf_file *file;
    char path[PATH_MAX];
};

/* NULL if this one is not set. */
static const char *debug_root(int i)
{
    return i == 0 ? getenv("NACRE_DEBUG_DIR") : "/usr/lib/debug";
}

static uint32_t file_checksum(int fd)
{
    unsigned char block[1 << 15];
    uLong sum = 0;
    ssize_t size;
    for (off_t offset = 0; (size = pread(fd, block, sizeof block, offset)) > 0; offset += size)
        sum = crc32(sum, block, size);
    return sum;
}

static bool is_wanted(const struct search *search)
{
    const void *id;
    ssize_t size = dwelf_elf_gnu_build_id(search->file->elf, &id);
    if (size > 0 && search->build_id_size > 0)
        return size == search->build_id_size && memcmp(id, search->build_id, size) == 0;
    return search->has_checksum && file_checksum(search->file->fd) == search->checksum;
}

static bool has_dwarf(Elf *elf)
{
    GElf_Shdr header;
    return elf_section_find(elf, ".debug_info", &header) ||
           elf_section_find(elf, ".zdebug_info", &header);
}

/* A link may well lead back to the stripped module, which has the right build id too. */
static bool is_useful(Elf *elf)
{
    GElf_Shdr header;
    return has_dwarf(elf) || elf_section_find(elf, ".debug_str", &header) ||
           (elf_section_find(elf, ".symtab", &header) && !elf_section_find(elf, ".text", &header));
}

__attribute__((format(printf, 2, 3))) static bool try_path(struct search *search,
                                                           const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): misfires when given several files
    int length = vsnprintf(search->path, sizeof search->path, format, arguments);
    va_end(arguments);

    struct error ignored;
    if (length >= PATH_MAX || !elf_file_open(search->file, search->path, &ignored))
        return false;
    if (is_useful(search->file->elf) && is_wanted(search))
        return true;
    elf_file_close(search->file);
    return false;
}

static bool try_build_id(struct search *search)
{
    if (search->build_id_size <= 0)
        return false;
    char digits[MODULE_KEY_SIZE];
    module_key_from_build_id(digits, search->build_id, search->build_id_size);
    for (int i = 0; i < ROOT_COUNT; i++) {
        const char *root = debug_root(i);
        if (root && try_path(search, "%s/.build-id/%.2s/%s.debug", root, digits, digits + 2))
            return true;
    }
    return false;
}

/* Follows a link that the file at `origin` holds, to the places where GDB would look. */
static bool try_link(struct search *search, const char *link, const char *origin)
{
    if (link[0] == '/')
        return try_path(search, "%s", link);
    char folder[PATH_MAX];
    if (!realpath(origin, folder))
        return false;
    *strrchr(folder, '/') = 0;
    if (try_path(search, "%s/%s", folder, link) || try_path(search, "%s/.debug/%s", folder, link))
        return true;
    for (int i = 0; i < ROOT_COUNT; i++) {
        const char *root = debug_root(i);
        if (root && try_path(search, "%s%s/%s", root, folder, link))
            return true;
    }
    return false;
}

static bool find_separate(struct search *search, Elf *module, const char *path)
{
    search->build_id_size = dwelf_elf_gnu_build_id(module, &search->build_id);
    if (try_build_id(search))
        return true;
    const char *link = dwelf_elf_gnu_debuglink(module, &search->checksum);
    search->has_checksum = true;
    return link && try_link(search, link, path);
}

/* Reads the link itself, since libdw would first inflate all the debug information. */
static void find_shared(struct elf_file *shared, Elf *dwarf, const char *path)
{
    GElf_Shdr header;
    Elf_Data *link = elf_section_bytes(dwarf, ".gnu_debugaltlink", &header);
    const char *name_end = link ? memchr(link->d_buf, 0, link->d_size) : NULL;
    if (!name_end)
        return;
    struct search search = {.file = shared, .build_id = name_end + 1};
    search.build_id_size = (const char *)link->d_buf + link->d_size - (name_end + 1);
    if (!try_link(&search, link->d_buf, path))
        try_build_id(&search);
}

void debug_files_open(struct debug_files *files, const struct elf_file *module, const char *path)
{
    *files = (struct debug_files){0};
    struct search search = {.file = &files->separate};
    if (has_dwarf(module->elf)) {
        files->dwarf = module;
        find_shared(&files->shared, module->elf, path);
    } else if (find_separate(&search, module->elf, path) && has_dwarf(files->separate.elf)) {
        files->dwarf = &files->separate;
        find_shared(&files->shared, files->separate.elf, search.path);
    }
}

void debug_files_close(struct debug_files *files)
{
    elf_file_close(&files->separate);
    elf_file_close(&files->shared);
}
