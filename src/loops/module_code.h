/* Gets a function's code out of its executable or library, with what recovering its loops needs:
 * its cold part, its jump tables, and which calls never return. */
#pragma once

#include "loops/nest.h"
#include "symbols/symbols.h"

struct module_code;

/* False for the C library, MPI and their like, whose loops nobody will change. */
bool module_wants_loops(const char *path);

/* Whether only the package manager changes the file, which may be a script too. */
bool module_is_of_system(const char *path);

/* NULL if the file is gone or no longer has this key. It stays open until the heap is destroyed, so
 * a rebuild that replaces it does no harm. */
struct module_code *module_code_open(const char *key, const char *path);

/* Takes all that it may need into memory, unless that is too much, so that overwriting the file
 * does no harm either. Returns the bytes taken. */
size_t module_code_copy(struct module_code *module, size_t most_bytes);

/* False if there is no copy, and the file has been written to since it was opened. */
bool module_code_recover(struct module_code *module, struct symbols *symbols,
                         struct function_extent function, struct nest *nest);
