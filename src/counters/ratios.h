/* The figures that follow from two counters, such as instructions per cycle. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct ratio {
    const char *name, *meaning;
    const char *above[3], *below[3]; /* the names that each counter may have */
    double factor;
};

/* Ends with one that has no name. */
extern const struct ratio ratios[];

struct operands {
    size_t above, below;
};

/* Finds the ratio's two counters among `names`. Both must have the same modifiers, such as ":u". */
bool ratio_find_operands(const struct ratio *ratio, const char *const *names, size_t count,
                         struct operands *found);
