/* The file that a run keeps of each module: an ELF file with the function table and the DWARF
 * sections that lookups read, followed by a checksum. It refers to no other file. */
#pragma once

#include "symbols/elf_file.h"
#include "symbols/function_table.h"
#include "symbols/range_map.h"

#include <limits.h>

/* Writes to an empty file that is open for reading too. `dwarf` and `shared`, the file that dwz
 * made for it, may be NULL. Sets errno on failure. */
bool snapshot_write(int fd, const char *key, const struct function_table *functions,
                    const struct elf_file *dwarf, const struct elf_file *shared);

/* Zeroed when closed. */
struct snapshot {
    void *image;
    size_t size;
    Elf *elf, *shared;
    const struct range *functions;
    size_t function_count;
    const char *names;
    size_t names_size;
    bool uses_fortran;
};

/* False if the file is damaged, or is of another module or another version of the format. The
 * descriptor may be closed afterwards. */
bool snapshot_open(struct snapshot *snapshot, int fd, const char *key);
void snapshot_close(struct snapshot *snapshot);

/* The symbol of one of the functions, or NULL. */
const char *snapshot_name(const struct snapshot *snapshot, const struct range *function);

/* False if the key is not one that module_key.h makes, and so might lead out of the folder; or if
 * the path is too long. */
bool snapshot_path(char path[PATH_MAX], const char *folder, const char *key);
