/* Gets a function's code out of its executable or library, with what recovering its loops needs:
 * its cold part, its jump tables, and which calls never return. */
#pragma once

#include "loops/nest.h"
#include "symbols/symbols.h"

struct module_code;

/* False for the C library, MPI and their like, whose loops nobody will change. */
bool module_wants_loops(const char *path);

/* NULL if the file is gone or no longer has this key. It stays open until the heap is destroyed, so
 * a rebuild that replaces it does no harm. */
struct module_code *module_code_open(const char *key, const char *path);

/* False if the file has been written to since it was opened. */
bool module_code_recover(struct module_code *module, struct symbols *symbols,
                         struct function_extent function, struct nest *nest);
