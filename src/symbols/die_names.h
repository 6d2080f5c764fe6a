/* Names a function from its DWARF entry, the way names.h would from its symbol. */
#pragma once

#include "symbols/memo.h"

#include <elfutils/libdw.h>
#include <stdbool.h>

/* Starts zeroed. */
struct die_names {
    struct memo names;    /* by the address of a declaration */
    struct memo children; /* by the address of their parent */
};

/* The entry that declares a function, given any of its copies. */
Dwarf_Die die_declaration(Dwarf_Die *function);

bool die_is_fortran(Dwarf_Die *function);

/* Empty if the entry has no name; NULL for want of memory. Lives until die_names_free. */
const char *die_name(struct die_names *names, Dwarf_Die *function);

void die_names_free(struct die_names *names);
