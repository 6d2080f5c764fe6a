/* Software-defined events as users know them: a recorder is one event, though it has three
 * counters. */
#pragma once

#include "analysis/profile.h"

#include <stdio.h>

struct sde_view {
    const struct counter *counter;
    const struct sde_summary *summary;
    const struct sde_summary *count, *sum; /* of a recorder; else NULL */
    /* The code with most of its gains or values, or PATH_ROOT. */
    uint32_t path;
    double share;
};

typedef ARRAY(struct sde_view) sde_view_array;

/* By name. */
sde_view_array sde_views(const struct profile *profile);

/* The summary's section, if there are any. */
void sde_print(FILE *out, const struct profile *profile);
