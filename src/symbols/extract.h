/* Makes a module's snapshot from the module itself and its debug files. */
#pragma once

#include "symbols/elf_file.h"

/* Opens the file at `path`, if it still has this key. */
bool extract_open(struct elf_file *module, const char *key, const char *path, struct error *error);

/* Writes the snapshot to an empty file. Sets errno on failure, as when the module is overwritten
 * meanwhile. */
bool extract_write(const struct elf_file *module, const char *key, const char *path, int fd);
