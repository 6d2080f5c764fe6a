/* Opens ELF files that may be missing, damaged or rewritten at any moment, and finds their
 * sections. */
#pragma once

#include "base/files.h"

#include <gelf.h>
#include <sys/stat.h>

/* Zeroed when closed. */
struct elf_file {
    Elf *elf;
    int fd;      /* -1 for the vDSO */
    void *image; /* a copy of the vDSO */
    struct stat status;
};

/* The path may be MODULE_VDSO. */
bool elf_file_open(struct elf_file *file, const char *path, struct error *error);
void elf_file_close(struct elf_file *file);

/* Whether nothing has written to it since it was opened, so that all that was read is of a piece.
 */
bool elf_file_is_unchanged(const struct elf_file *file);

/* Reads a writable image in place. NULL on failure. */
Elf *elf_from_image(void *image, size_t size);

/* The first section of this name that has contents, or NULL. `elf` may be NULL. */
Elf_Scn *elf_section_find(Elf *elf, const char *name, GElf_Shdr *header);

/* Its bytes as they are in the file, or NULL. They live as long as `elf`. */
Elf_Data *elf_section_bytes(Elf *elf, const char *name, GElf_Shdr *header);
