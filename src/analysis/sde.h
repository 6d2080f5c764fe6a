/* What the profile holds of software-defined events, besides their values on call paths. */
#pragma once

#include "trace/model.h"

enum { SDE_BINS = 32, SDE_QUANTILES = 5 };

/* Over all processes. */
struct sde_summary {
    uint32_t counter;
    bool is_seen; /* it has a reading */
    double total; /* of its gains; of a level, the sum of each process's last */

    /* Of a recorder's values, or of a level over time. */
    double quantiles[SDE_QUANTILES]; /* the least, the quartiles and the most */
    double mean;
    bool is_estimate; /* the quartiles are of a sample */

    /* In each of the equal parts of the run: the gain, or the mean, which is NaN where there is
     * nothing. */
    double course[SDE_BINS];
};

struct sde_results {
    ARRAY(struct sde_summary) events; /* in order of their counters */
    double bin_seconds;
    uint32_t running[SDE_BINS]; /* the name of the function with most samples, or NONE */
};
