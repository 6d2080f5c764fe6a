/* Values by metric and path, for the steps that give one to most paths of a location. These are
 * added up without hashing, and handed to the timeline in one go. */
#pragma once

#include "analysis/spans.h"

struct sums {
    amount_array amounts; /* in order of first appearance */
    uint32_t *latest;     /* by path: its last amount, plus 1 */
    id_array earlier;     /* by amount: the path's one before it, likewise */
};

enum { SUMS_A_THREAD = 2 };

/* One of the calling thread's own, emptied. */
struct sums *sums_get(struct analysis *analysis, unsigned number);

/* Frees those of all threads. */
void sums_release(struct analysis *analysis);

/* It starts as 0. The next new one may move it. */
static inline double *sums_at(struct sums *sums, enum metric metric, uint32_t path)
{
    for (uint32_t id = sums->latest[path]; id; id = sums->earlier.at[id - 1])
        if (sums->amounts.at[id - 1].metric == metric)
            return &sums->amounts.at[id - 1].value;
    PUSH(sums->earlier, sums->latest[path]);
    PUSH(sums->amounts, (struct amount){metric, path, 0});
    sums->latest[path] = sums->amounts.count;
    return &LAST(sums->amounts).value;
}

/* Adds all that a tally holds, times a factor. */
void sums_add_tally(struct sums *sums, const struct analysis *analysis, enum metric metric,
                    const struct tally *tally, double factor);

/* Makes them the timeline's last additions to their metrics. */
void sums_settle(const struct sums *sums, struct timeline *timeline);
