/* The figures that follow from two counters, such as instructions per cycle. */
#pragma once

#include <stddef.h>

struct ratio {
    const char *name, *meaning;
    const char *above[3], *below[3]; /* the names that each counter may have */
    double factor;
};

/* Ends with one that has no name. */
extern const struct ratio ratios[];

/* The place in `names` of one of the wanted counters, or -1. */
int ratio_find_operand(const char *const wanted[3], const char *const *names, size_t count);
