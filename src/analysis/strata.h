/* Sorts a location's bursts by the calls around them and by length, and merges those strata into
 * pools that have enough samples. */
#pragma once

#include "analysis/shares.h"

typedef ARRAY(struct pool) pool_array;

/* The caller releases both. */
struct pooling {
    exposure_array exposures; /* one for each new pool */
    hit_array hits;
};

/* Adds the location's pools, as yet without shares, and makes its bursts refer to them. */
struct pooling strata_pool(const struct call_tree *tree, struct timeline *timeline,
                           pool_array *pools);
