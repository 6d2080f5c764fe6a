/* What part of a pool of bursts each call path had, and how sure that is, judged from where in the
 * bursts the samples fell. */
#pragma once

#include "analysis/analysis.h"

/* A sample in a burst. */
struct hit {
    uint32_t pool; /* its stratum, until those are merged */
    uint32_t path;
    double phase; /* how far through its burst, from 0 to 1 */
    double slack; /* by how much that may be off */
    bool is_in_long_burst;
};

typedef ARRAY(struct hit) hit_array;
typedef TABLE(struct share) share_table; /* by pool and path */

void shares_count(share_table *shares, uint32_t pool, struct share more);

/* Gives the pools their shares, and frees the table. Returns the one block that holds them all. */
struct share *shares_hand_out(struct pool *pools, share_table *shares);

/* The same from the pools' hits, which it sorts. Adds the variance of each function's count. */
struct share *shares_weigh(const struct call_tree *tree, struct pool *pools, hit_array *hits,
                           sum_table *variances);
