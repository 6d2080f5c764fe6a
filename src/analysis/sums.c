#include "analysis/sums.h"

#include "base/parallel.h"

struct sums *sums_get(struct analysis *analysis, unsigned number)
{
    struct sums *sums = &analysis->sums[parallel_thread() * SUMS_A_THREAD + number];
    if (!sums->latest)
        sums->latest = NEW(uint32_t, analysis->trace->tree.paths.count);
    EACH (amount, sums->amounts)
        sums->latest[amount->path] = 0;
    sums->amounts.count = sums->earlier.count = 0;
    return sums;
}

void sums_release(struct analysis *analysis)
{
    for (size_t i = 0; i < (size_t)analysis->trace->threads * SUMS_A_THREAD; i++) {
        struct sums *sums = &analysis->sums[i];
        RELEASE(sums->amounts);
        RELEASE(sums->earlier);
        heap_free(sums->latest);
        sums->latest = NULL;
    }
}

void sums_add_tally(struct sums *sums, const struct analysis *analysis, enum metric metric,
                    const struct tally *tally, double factor)
{
    EACH (entry, *tally) {
        if (entry->amount == 0)
            continue;
        struct share only;
        struct shares shares = shares_of(analysis, entry->what, &only);
        EACH (share, shares)
            *sums_at(sums, metric, share->path) += factor * (double)entry->amount * share->part;
    }
}

void sums_settle(const struct sums *sums, struct timeline *timeline)
{
    RESERVE(timeline->settled, timeline->settled.count + sums->amounts.count);
    EACH (amount, sums->amounts) {
        uint32_t known = map_find(&timeline->values.map, amount->metric, amount->path);
        if (known == NONE)
            PUSH(timeline->settled, *amount);
        else
            timeline->values.values.at[known] += amount->value;
    }
}
