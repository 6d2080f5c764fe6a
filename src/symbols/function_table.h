/* Merges a module's symbol tables, PLT stubs and unwind entries into one map from address to
 * function, with one name for each. */
#pragma once

#include "symbols/list.h"

#include <libelf.h>

/* Ends the name of a PLT stub. */
#define FUNCTION_STUB_SUFFIX "@plt"

struct function_table {
    struct list ranges; /* a range map; a value is an offset in `names`, and 0 means no name */
    struct list names;  /* strings, still mangled */
    bool uses_fortran;  /* the module calls gfortran's library, or has Fortran modules */
};

/* `separate` is the module's debug file, or NULL. False for want of memory. The table is to be
 * freed in either case. */
bool function_table_build(struct function_table *table, Elf *module, Elf *separate);
void function_table_free(struct function_table *table);
