/* Finds each clock's offset and drift from pairs of readings. It knows nothing of traces. */
#pragma once

#include "trace/events.h"

enum tie_kind {
    TIE_MESSAGE,  /* the second reading was taken after the first, and at best right after it */
    TIE_ORDER,    /* after it, perhaps by much */
    TIE_TOGETHER, /* at about the same moment */
};

struct tie {
    enum tie_kind kind;
    uint32_t clocks[2];
    ticks times[2];
};

/* What to add to a clock's reading: `offset` at `middle`, and `drift` more for each `reach`. */
struct correction {
    ticks middle;
    double reach;
    double offset, drift;
};

static inline double correction_at(const struct correction *correction, ticks time)
{
    return correction->offset +
           correction->drift * (double)(time - correction->middle) / correction->reach;
}

/* Returns a correction for each clock. The lowest clock that has ties is the standard. */
struct correction *clocks_solve(const struct tie *ties, size_t count, uint32_t clocks);
