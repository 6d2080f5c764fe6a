/* Finds the files that hold a module's debug information, on local disks only. This is why libdwfl
 * is not used anywhere: its search ends at debuginfod servers. */
#pragma once

#include "symbols/elf_file.h"

struct debug_files {
    struct elf_file separate;     /* closed if the module needs none, or none was found */
    struct elf_file shared;       /* what dwz moved out of several files; likewise */
    const struct elf_file *dwarf; /* the module or its separate file; NULL if neither has DWARF */
};

void debug_files_open(struct debug_files *files, const struct elf_file *module, const char *path);
void debug_files_close(struct debug_files *files);
