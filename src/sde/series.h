/* A recorder's values. Each thread appends to a chunk of its own, and a reading collects what is
 * new into a list of runs. So a thread's values keep their order, and what one reading gives is the
 * start of what the next one gives. All of these need the lock. */
#pragma once

#include "sde/events.h"

struct run {
    const char *values;
    size_t count;
};

struct series {
    size_t value_size;
    sde_comparison *compare;
    size_t count; /* in all the runs */
    struct run *runs;
    size_t run_count, run_capacity;
    struct chunk *full_chunks;
};

void series_free(struct series *series);

/* Each gives memory for the reader to free. A quantile of nothing is NULL. */
int series_copy(const struct source *recorder, void **copy);
int series_quantile(const struct source *recorder, unsigned percent, void **copy);

/* The value that would have this place if they were sorted, or NULL for want of memory. */
const void *series_select(const struct series *series, size_t rank);
