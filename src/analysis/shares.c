#include "analysis/shares.h"

#include <math.h>

enum { SAMPLES_A_STRETCH = 16 };

void shares_count(share_table *shares, uint32_t pool, struct share more)
{
    struct share *share = ENTRY(*shares, pool, more.path);
    *share = (struct share){more.path, share->count + more.count, share->part + more.part};
}

struct share *shares_hand_out(struct pool *pools, share_table *shares)
{
    struct share *block = NEW(struct share, shares->values.count), *next = block;
    EACH (key, shares->map.keys)
        pools[key->a].shares.count++;
    EACH (share, shares->values) {
        struct shares *own = &pools[KEY_OF(*shares, share).a].shares;
        if (!own->at) {
            own->at = next;
            next += own->count;
            own->count = 0;
        }
        own->at[own->count++] = *share;
    }
    TABLE_RELEASE(*shares);
    return block;
}

static int by_pool_and_phase(const void *left, const void *right)
{
    const struct hit *a = left, *b = right;
    if (a->pool != b->pool)
        return COMPARE(a->pool, b->pool);
    return a->phase != b->phase ? COMPARE(a->phase, b->phase) : COMPARE(a->path, b->path);
}

static int by_place(const void *left, const void *right)
{
    return COMPARE(((const struct hit *)left)->place, ((const struct hit *)right)->place);
}

static double doubt_of(const struct exposure *exposure)
{
    return exposure->doubt / fmax(1, exposure->time);
}

/* How uneven the phases may look though the clock met every part alike. A sample that falls in the
 * kernel comes when the thread is back, and none falls in time off the CPU. Both leave a gap in the
 * phases that is not to be filled. The share of samples off the beat only estimates the first, so
 * it counts twice. */
static double slack_of(const struct exposure *exposure, const struct hit *hits, uint32_t count)
{
    double off_beat = 0;
    for (uint32_t i = 0; i < count; i++)
        off_beat += hits[i].is_off_beat;
    return doubt_of(exposure) + 2 * off_beat / fmax(1, count);
}

/* Whether weighing the samples removes more error than filling a true gap could add; or else the
 * phases are uneven beyond chance, by Kolmogorov and Smirnov's test at about 10%. That test alone
 * would leave errors that add up over the pools of one loop. */
static bool is_crowded(const struct exposure *exposure, const struct hit *hits, uint32_t count,
                       double slack)
{
    double excused = slack + fmin(doubt_of(exposure), 1.2 / sqrt(count));
    for (uint32_t i = 0; i < count; i++)
        if (fabs(hits[i].phase - (i + 0.5) / count) > excused)
            return true;
    return false;
}

/* The widest stretch without a sample, less what chance leaves in one pool of 150. */
static double blindness_of(const struct exposure *exposure, struct hit *hits, uint32_t count,
                           double slack)
{
    double due = fmax(1, fmax(count, exposure->samples));
    double excused = slack + (log(due) + 5) / due;
    if (excused >= 1 || count == 0)
        return fmax(0, 1 - excused);
    array_sort(hits, count, sizeof *hits, by_place);
    double widest = 0, before = hits[count - 1].place - 1;
    for (uint32_t i = 0; i < count; before = hits[i++].place)
        widest = fmax(widest, hits[i].place - before);
    return fmax(0, widest - excused);
}

/* Steps of a steady length can keep time with the sampling clock, so that samples crowd into one
 * part of each burst. Then a few samples at a time stand for the stretch of the burst around them.
 * Returns how many times wider that makes the variance. */
static double weigh_hits(struct pool *pool, const struct hit *hits, bool is_uneven,
                         share_table *shares)
{
    size_t groups = is_uneven ? larger(1, pool->samples / SAMPLES_A_STRETCH) : 1;
    double from = 0, squares = 0, unevenness = 0;
    for (size_t group = 0, first = 0; group < groups; group++) {
        size_t end = (group + 1) * pool->samples / groups;
        /* Late samples stay in one stretch with the gap that they left. */
        if (end < pool->samples && (hits[end - 1].is_off_beat || hits[end].is_off_beat))
            continue;
        double to = end == pool->samples ? 1 : (hits[end - 1].phase + hits[end].phase) / 2;
        double each = (to - from) / (double)(end - first);
        unevenness += each * (to - from) * pool->samples;
        for (; first < end; first++) {
            const struct hit *hit = &hits[first];
            squares += each * each * hit->square;
            shares_count(shares, hit->pool, (struct share){hit->path, hit->square == 1, each});
        }
        from = to;
    }
    pool->worth = 1 / squares;
    return unevenness;
}

/* How many times wider the variance is than with samples at random phases. Steps that keep time
 * with the clock are hit at the same few phases again and again, and leave wide gaps. */
static double bunching_of(const struct hit *hits, uint32_t count, double slack)
{
    double squares = 0, before = hits[count - 1].phase - 1;
    for (uint32_t i = 0; i < count; before = hits[i++].phase)
        squares += pow(fmax(0, hits[i].phase - before - slack), 2);
    return fmax(1, count * squares / 2);
}

/* A function's count in a pool is binomial. But a long burst is sampled at even steps, so there a
 * function that stays for many samples is uncertain only where it comes and goes; unless its loop
 * keeps time with the clock, for which some of the binomial is kept. */
static void add_variances(const struct call_tree *tree, const struct pool *pool,
                          const struct hit *hits, double widening, sum_table *variances)
{
    static const double least_of_binomial = 0.1, per_stay = 2;
    struct presence {
        uint32_t path;
        double count, stays;
        double squares; /* of the weights */
    };
    TABLE(struct presence) functions = {0};
    for (uint32_t i = 0; i < pool->samples; i++) {
        uint32_t plain = tree->paths.at[hits[i].path].plain;
        struct presence *function = ENTRY(functions, plain, 0);
        function->path = hits[i].path;
        function->count++;
        function->squares += hits[i].square;
        function->stays += i == 0 || plain != tree->paths.at[hits[i - 1].path].plain;
    }
    EACH (function, functions.values) {
        double variance =
            widening * function->squares * (1 - function->count / (pool->samples + 1));
        double weight = function->squares / function->count;
        if (hits->is_in_long_burst)
            variance = fmin(variance, least_of_binomial * variance +
                                          per_stay * function->stays * weight * weight);
        *ENTRY(*variances, function->path, 0) += variance;
    }
    TABLE_RELEASE(functions);
}

struct share *shares_weigh(const struct call_tree *tree, struct pool *pools,
                           exposure_array exposures, hit_array *hits, sum_table *variances)
{
    SORT(*hits, by_pool_and_phase);
    share_table shares = {0};
    size_t first = 0;
    EACH (exposure, exposures) {
        struct pool *pool = &pools[exposure->pool];
        uint32_t count = pool->samples;
        struct hit *own = count ? &hits->at[first] : NULL;
        double slack = slack_of(exposure, own, count);
        if (count) {
            double unevenness =
                weigh_hits(pool, own, is_crowded(exposure, own, count, slack), &shares);
            /* A pool may have missed its heavy samples by chance. */
            pool->worth = fmin(pool->worth, count / exposure->grain);
            add_variances(tree, pool, own, fmax(unevenness, bunching_of(own, count, slack)),
                          variances);
        }
        pool->blind = blindness_of(exposure, own, count, slack);
        first += count;
    }
    return shares_hand_out(pools, &shares);
}
