/* Joins samples to events. A burst's length is exact, but most bursts are hit by no sample. So the
 * bursts of a location that lie between the same two call paths, and are of like length, pool their
 * samples, and each is taken to have done what its pool did. */
#include "analysis/analysis.h"
#include "analysis/strata.h"

#include <math.h>

#define CLASS_POOL 0x80000000U
#define NO_FAMILY NONE

struct joining {
    struct analysis *analysis;
    packet *pools;        /* by process */
    uint32_t *first_pool; /* by process */
    id_array
        places; /* by pool of any process: among the analysis's, or CLASS_POOL plus its class */
    sum_table classes; /* those in which some pool has no samples, and how blind it is */
    uint32_t off_cpu_name, unsampled;
    double time, blind_time; /* of all pools */
};

/* The deepest function that was surely running between two calls; PATH_ROOT if none is known. */
static uint32_t surely_running(const struct call_tree *tree, uint32_t before, uint32_t after)
{
    const struct path *paths = tree->paths.at;
    uint32_t path = call_tree_unreturned(tree, paths[before].parent, paths[after].parent);
    /* The name of a runtime's lock belongs to the wait under it. */
    if (paths[before].role == ROLE_RUNTIME_LOCK && path == paths[before].parent)
        path = paths[path].parent;
    if (before == PATH_ROOT || after == PATH_ROOT)
        path = call_tree_thread_function(tree, paths[before == PATH_ROOT ? after : before].parent);
    return call_tree_find_whole(tree, path);
}

/* Time off the CPU goes under the deepest function that holds its pool's two calls and samples: one
 * that makes both calls may well have returned in between. Samples under another outermost function
 * count only if all are, as after a call that a constructor made. */
static uint32_t off_cpu_path_of(const struct joining *joining, const struct pool *pool)
{
    const struct call_tree *tree = &joining->analysis->trace->tree;
    uint32_t path = surely_running(tree, pool->before, pool->after);
    bool is_hit = false, is_missed = false;
    EACH (share, pool->shares) {
        uint32_t shared = call_tree_shared(tree, path, share->path);
        if (shared != PATH_ROOT) {
            is_hit = true;
            path = shared;
        } else if (!is_missed) {
            uint32_t top = call_tree_outermost(tree, share->path);
            is_missed = strcmp(call_tree_name(tree, top), NAME_PARTIAL) != 0;
        }
    }
    path = is_missed && !is_hit ? PATH_ROOT : path;
    return call_tree_find(tree, call_tree_find_whole(tree, path),
                          (struct frame){.name = joining->off_cpu_name});
}

/* A thread that makes no call has nothing to be known by. But the threads that one process starts
 * for less than a sampling period are hit in proportion to their time, so they speak for each
 * other.
 */
static uint32_t family_of(const struct timeline *timeline, const struct pool *pool)
{
    if (pool->before != PATH_ROOT || pool->after != PATH_ROOT)
        return 0;
    return timeline->thread > 0 && pool->samples <= 1 ? timeline->process : NO_FAMILY;
}

static void pack_pool(packet *out, const struct pool *pool, uint32_t family)
{
    pack(out, pool->before);
    pack(out, pool->after);
    pack(out, family);
    pack(out, (uint64_t)(1000 * pool->blind));
    pack(out, pool->shares.count);
    if (pool->shares.count)
        pack_real(out, pool->worth);
    EACH (share, pool->shares) {
        pack(out, share->path);
        pack(out, share->count);
        pack_real(out, share->part);
    }
}

/* A process's pools, and the sums over them. */
struct harvest {
    pool_array pools;
    sum_table variances;
    double time, blind_time;
};

static void pool_location(struct joining *joining, struct timeline *timeline,
                          struct harvest *harvest)
{
    const struct call_tree *tree = &joining->analysis->trace->tree;
    struct pooling pooling = strata_pool(tree, timeline, &harvest->pools);
    struct pool *pools = harvest->pools.at;
    struct share *block =
        shares_weigh(tree, pools, pooling.exposures, &pooling.hits, &harvest->variances);
    EACH (exposure, pooling.exposures) {
        const struct pool *pool = &pools[exposure->pool];
        pack_pool(&joining->pools[timeline->process], pool, family_of(timeline, pool));
        harvest->time += exposure->time;
        harvest->blind_time += exposure->time * pool->blind;
    }
    heap_free(block);
    RELEASE(pooling.hits);
    RELEASE(pooling.exposures);
}

static void pool_process(void *context, struct process *process)
{
    struct joining *joining = context;
    struct harvest harvest = {0};
    EACH_TIMELINE (timeline, joining->analysis, process)
        pool_location(joining, timeline, &harvest);
    RELEASE(harvest.pools);
    packet *out = &joining->pools[process->id];
    pack(out, NONE);
    pack_real(out, harvest.time);
    pack_real(out, harvest.blind_time);
    EACH (variance, harvest.variances.values) {
        pack(out, KEY_OF(harvest.variances, variance).a);
        pack_real(out, *variance);
    }
    TABLE_RELEASE(harvest.variances);
}

/* Only the pools that have samples are kept. */
static void unpack_pools(struct joining *joining, struct unpacker in)
{
    struct analysis *analysis = joining->analysis;
    for (struct pool pool = {0}; (pool.before = unpack(&in)) != NONE; pool = (struct pool){0}) {
        pool.after = unpack(&in);
        pool.family = unpack(&in);
        pool.blind = (double)unpack(&in) / 1000;
        pool.shares.count = unpack(&in);
        if (!pool.shares.count) {
            double *blind = ENTRY(joining->classes, pair(pool.before, pool.after), pool.family);
            *blind = fmax(*blind, pool.blind);
            PUSH(joining->places, CLASS_POOL + (blind - joining->classes.values.at));
            continue;
        }
        pool.worth = unpack_real(&in);
        pool.shares.at = NEW(struct share, pool.shares.count);
        EACH (share, pool.shares) {
            share->path = unpack(&in);
            pool.samples += share->count = unpack(&in);
            share->part = unpack_real(&in);
        }
        PUSH(joining->places, analysis->pools.count);
        PUSH(analysis->pools, pool);
    }
    joining->time += unpack_real(&in);
    joining->blind_time += unpack_real(&in);
    while (unpack_more(&in)) {
        uint32_t path = unpack(&in);
        analysis->variances[path] += unpack_real(&in);
    }
}

/* For each class of which some pool has no samples, adds a pool of the whole class over all
 * locations. */
static void lend_samples(struct joining *joining)
{
    struct analysis *analysis = joining->analysis;
    size_t own = analysis->pools.count;
    EACH (blind, joining->classes.values) {
        uint64_t calls = KEY_OF(joining->classes, blind).a;
        PUSH(analysis->pools, (struct pool){calls >> 32, (uint32_t)calls, .blind = *blind});
    }

    share_table shares = {0};
    for (size_t i = 0; i < own; i++) {
        const struct pool *pool = &analysis->pools.at[i];
        uint32_t class =
            map_find(&joining->classes.map, pair(pool->before, pool->after), pool->family);
        if (class == NONE || pool->family == NO_FAMILY)
            continue;
        analysis->pools.at[own + class].samples += pool->samples;
        analysis->pools.at[own + class].worth += pool->worth;
        EACH (share, pool->shares)
            shares_count(&shares, own + class,
                         (struct share){share->path, share->count, share->part * pool->samples});
    }
    shares_hand_out(analysis->pools.at, &shares);

    struct share *guesses = NEW(struct share, analysis->pools.count - own);
    for (size_t i = own; i < analysis->pools.count; i++) {
        struct pool *pool = &analysis->pools.at[i];
        EACH (share, pool->shares)
            share->part /= pool->samples;
        if (pool->samples)
            continue;
        uint32_t guess = surely_running(&analysis->trace->tree, pool->before, pool->after);
        *guesses = (struct share){guess == PATH_ROOT ? joining->unsampled : guess, 0, 1};
        pool->shares = (struct shares){guesses++, 1};
    }
    TABLE_RELEASE(joining->classes);
}

/* Points each burst to its pool among the analysis's, which may be a borrowed one, and finds the
 * path of its time off the CPU by that. */
static void place_bursts(const struct joining *joining, size_t first_class)
{
    struct analysis *analysis = joining->analysis;
    struct trace *trace = analysis->trace;
    uint32_t *off_cpu_paths = NEW(uint32_t, analysis->pools.count);
    for (uint32_t id = trace->first_owned; id < trace->end_owned; id++)
        EACH_TIMELINE (timeline, analysis, &trace->processes.at[id])
            EACH (burst, timeline->bursts) {
                uint32_t place = joining->places.at[joining->first_pool[id] + burst->pool];
                burst->pool = place < CLASS_POOL ? place : first_class + (place - CLASS_POOL);
                if (!burst->off_cpu)
                    continue;
                uint32_t *path = &off_cpu_paths[burst->pool];
                if (*path == PATH_ROOT)
                    *path = off_cpu_path_of(joining, &analysis->pools.at[burst->pool]);
                burst->off_cpu_path = *path;
            }
    heap_free(off_cpu_paths);
}

void bursts_join(struct analysis *analysis)
{
    struct trace *trace = analysis->trace;
    size_t processes = trace->processes.count;
    struct joining joining = {analysis, NEW(packet, processes), NEW(uint32_t, processes),
                              .off_cpu_name = strings_intern(&trace->tree.strings, NAME_OFF_CPU),
                              call_tree_named_child(&trace->tree, PATH_ROOT, NAME_UNSAMPLED)};
    analysis->variances = NEW(double, trace->tree.paths.count);
    workers_each(trace, pool_process, &joining);
    workers_share(trace, joining.pools, TO_ALL);
    for (size_t process = 0; process < processes; process++) {
        joining.first_pool[process] = joining.places.count;
        unpack_pools(&joining, unpacker_of(&joining.pools[process]));
    }
    packets_free(joining.pools, processes);
    analysis->blind_share = joining.blind_time / fmax(1, joining.time);

    size_t first_class = analysis->pools.count;
    lend_samples(&joining);
    place_bursts(&joining, first_class);
    RELEASE(joining.places);
    heap_free(joining.first_pool);
}
