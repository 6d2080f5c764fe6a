/* What part of a pool of bursts each call path had, and how sure that is, judged from where in the
 * bursts the samples fell. */
#pragma once

#include "analysis/analysis.h"

/* A sample in a burst. */
struct hit {
    uint32_t pool; /* its stratum, until those are merged */
    uint32_t path;
    double phase; /* how far through its burst, from 0 to 1 */
    double place; /* the same in its pool's time, where bursts of unlike lengths lie end to end */
    /* Hits at one instant are one sample of that weight. They have 1, 3, 5 and so on here, which
     * sum to its square. */
    uint32_t square;
    bool is_in_long_burst;
    bool is_off_beat; /* the clock's even pace did not hold around it */
};

/* The bursts of one pool, as the clock met them. */
struct exposure {
    uint32_t pool;
    double time;    /* on the CPU */
    double doubt;   /* the time by which phases may be off, summed over the bursts */
    double samples; /* that so much time usually gets */
    double grain;   /* of so many, the thread's average sample is one at the same instant */
};

typedef ARRAY(struct hit) hit_array;
typedef ARRAY(struct exposure) exposure_array;
typedef TABLE(struct share) share_table; /* by pool and path */

void shares_count(share_table *shares, uint32_t pool, struct share more);

/* Gives the pools their shares, and frees the table. Returns the one block that holds them all. */
struct share *shares_hand_out(struct pool *pools, share_table *shares);

/* The same from the pools' hits, which it reorders. Sets how blind each pool is, and adds the
 * variance of each function's count. */
struct share *shares_weigh(const struct call_tree *tree, struct pool *pools,
                           exposure_array exposures, hit_array *hits, sum_table *variances);
