/* Maps the addresses of one compilation unit to its functions and the calls inlined into them. */
#pragma once

#include "symbols/list.h"

#include <elfutils/libdw.h>

/* Starts zeroed. */
struct unit_index {
    struct list scopes;
    struct list ranges; /* a range map into `scopes` */
    bool is_built;
};

/* Adds the code of an entry to a range map. False for want of memory. */
bool die_add_ranges(Dwarf_Die *die, struct list *ranges, uint32_t value);

/* False for want of memory. Damaged DWARF gives an index of what could be read. */
bool unit_index_build(struct unit_index *index, Dwarf_Die *unit);

/* Fills in the function at an address, then the calls inlined there, outermost first. Returns their
 * number. Of too many, it leaves out the innermost. */
size_t unit_index_find(const struct unit_index *index, uint64_t address, Dwarf_Die **chain,
                       size_t capacity);

void unit_index_free(struct unit_index *index);
