/* The ratios, such as IPC, that a run's counters allow. They do not add up, so they are no metrics
 * of the profile: each figure is the ratio of two sums. */
#pragma once

#include "analysis/metrics.h"
#include "counters/ratios.h"

struct run_ratio {
    const struct ratio *ratio;
    enum metric above, below;
};

typedef ARRAY(struct run_ratio) run_ratio_array;

run_ratio_array run_ratios(const struct trace *trace);

/* Its `ratio` is NULL if none has the name, or a metric does. Fails if a counter is missing. */
struct run_ratio run_ratio_named(const struct trace *trace, const char *name);

/* "" if there is nothing below. */
const char *words_ratio(const struct ratio *ratio, double above, double below);
