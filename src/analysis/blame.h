/* Finds where in the call tree a late rank's excess time lies, when samples are all that is known.
 * Noise on hot lines looks like excess too, so blame goes down the tree of functions only into what
 * stands out from its sampling error, and otherwise stays with the parent. */
#pragma once

#include "analysis/analysis.h"

struct culprit {
    uint32_t path;
    uint32_t samples;
    bool is_spread;
    double amount;
};

typedef ARRAY(struct culprit) culprit_array;

/* What all searches need to know of the pools. Threads may share it. */
struct blame_guide *blame_guide_new(const struct analysis *analysis);

/* `excess` is the late side's time less the waiting side's, by activity, and `total` its sum. The
 * culprits' amounts add up to that. */
culprit_array blame_find(const struct blame_guide *guide, const sum_table *excess, double total);
