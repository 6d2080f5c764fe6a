/* Finds the innermost of a set of nested address ranges: functions, compilation units or inlined
 * calls. The map is one flat array, so it can be saved and used in place. */
#pragma once

#include "symbols/list.h"

#include <stdint.h>

struct range {
    uint64_t start, end;
    uint32_t value;     /* of two ranges with one start, the greater value is the inner */
    uint32_t enclosing; /* index of the next range to try for an address past `end` */
};

/* Leaves out an empty range. False for want of memory. */
bool range_map_add(struct list *ranges, uint64_t start, uint64_t end, uint32_t value);

/* Once, after the last addition. */
void range_map_finish(struct list *ranges);

/* NULL if no range holds the address. Safe on an array with any contents. */
const struct range *range_map_find(const struct range *ranges, size_t count, uint64_t address);

/* The same for a caller that knows how many ranges start at or before the address. */
const struct range *range_map_find_among(const struct range *ranges, size_t begun,
                                         uint64_t address);
