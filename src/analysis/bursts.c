/* Joins samples to events. A burst's length is exact, but most bursts are hit by no sample. So the
 * bursts of a location that lie between the same two call paths, and are of like length, pool their
 * samples, and each is taken to have done what its pool did. */
#include "analysis/analysis.h"
#include "analysis/off_cpu.h"
#include "analysis/shares.h"

/* A burst with this many samples is a pool by itself. Strata are merged until they have as many. */
enum { ENOUGH_SAMPLES = 16 };

/* A sample gets its time when its signal has been delivered, which is slow in a virtual machine. */
static const double longest_sample_lag_ns = 25000;

/* The bursts of one class and one range of lengths; or one long burst. */
struct stratum {
    uint32_t before, after;
    uint32_t size_class; /* NONE for a long burst */
    uint32_t samples;
    double time, count; /* of its bursts, on the CPU */
    uint32_t burst;     /* what its bursts refer to if they never left the CPU, plus 1 */
    uint32_t pool;
};

struct sorting {
    const struct call_tree *tree;
    struct timeline *timeline;
    TABLE(struct stratum) strata;
    hit_array hits;
    size_t
        first_hit; /* of the present burst; until it ends, their phases are ticks from its start */
    uint32_t off_cpu_name;
};

#define CLASS_POOL 0x80000000U
#define NO_FAMILY NONE

struct joining {
    struct analysis *analysis;
    packet *pools;        /* by process */
    uint32_t *first_pool; /* by process */
    id_array
        places; /* by pool of any process: among the analysis's, or CLASS_POOL plus its class */
    struct map classes; /* those in which some pool has no samples */
    uint32_t off_cpu_name, unsampled;
};

/* Four to each doubling, so that a step that now and then does more is told from the usual one. */
static uint32_t size_class(ticks length)
{
    if (length < 8)
        return 0;
    int bits = 63 - __builtin_clzll(length);
    return 4 * bits + ((length >> (bits - 2)) & 3);
}

/* The deepest function that was surely running between two calls; PATH_ROOT if none is known. */
static uint32_t surely_running(const struct call_tree *tree, uint32_t before, uint32_t after)
{
    const struct path *paths = tree->paths.at;
    uint32_t path = call_tree_shared(tree, paths[before].parent, paths[after].parent);
    /* The name of a runtime's lock belongs to the wait under it. */
    if (paths[before].role == ROLE_RUNTIME_LOCK && path == paths[before].parent)
        path = paths[path].parent;
    if (before == PATH_ROOT || after == PATH_ROOT) {
        path = paths[before == PATH_ROOT ? after : before].parent;
        while (paths[path].parent != PATH_ROOT)
            path = paths[path].parent;
    }
    return call_tree_find_whole(tree, path);
}

static void sort_burst(struct sorting *sorting, uint32_t event, struct stratum key, ticks length,
                       ticks off_cpu)
{
    struct timeline *timeline = sorting->timeline;
    key.samples = sorting->hits.count - sorting->first_hit;
    bool is_long = key.samples >= ENOUGH_SAMPLES;
    struct stratum *stratum = ENTRY(sorting->strata, pair(key.before, key.after),
                                    is_long ? pair(1, event) : key.size_class);
    uint32_t number = stratum - sorting->strata.values.at;
    stratum->before = key.before;
    stratum->after = key.after;
    stratum->size_class = is_long ? NONE : key.size_class;
    stratum->samples += key.samples;
    stratum->time += (double)(length - off_cpu);
    stratum->count++;
    /* Within one burst, samples are evenly spaced in CPU time whatever the wall clock did. */
    for (uint32_t i = 0; sorting->first_hit < sorting->hits.count; i++) {
        struct hit *hit = &sorting->hits.at[sorting->first_hit++];
        hit->pool = number;
        hit->is_in_long_burst = is_long;
        hit->phase = is_long ? (i + 0.5) / key.samples : hit->phase / (double)larger(1, length);
        hit->slack = longest_sample_lag_ns / (double)larger(1, length);
    }

    if (off_cpu) {
        PUSH(timeline->bursts, (struct burst){.pool = number, .off_cpu = off_cpu});
    } else if (!stratum->burst) {
        PUSH(timeline->bursts, (struct burst){.pool = number});
        stratum->burst = timeline->bursts.count;
    }
    event_set(timeline->location, event, EVENT_BURST,
              (off_cpu ? timeline->bursts.count : stratum->burst) - 1);
}

/* A profile's regions state their visits too, but the time in each is its own. */
static bool is_folded(const struct location *location, uint32_t enter, enum role role)
{
    return (role_is_mpi(role) || role == ROLE_IO || role == ROLE_SLEEP) &&
           event_detail(location, enter + 1, DETAIL_VISITS);
}

/* Quick calls that took turns are stored one path after another, each with a share of the time
 * between them, and all the samples come after the last. So the bursts that follow such calls are
 * of one class, named for the first. */
static void sort_bursts(struct sorting *sorting)
{
    const struct location *location = sorting->timeline->location;
    const struct path *paths = sorting->tree->paths.at;
    absence_array absences = off_cpu_find(location);
    uint32_t before = PATH_ROOT, first_folded = PATH_ROOT, bursts = 0;
    bool in_call = false;
    size_t absence = 0;
    ticks start = location->begin;
    for (uint32_t event = 0; event < location->events.count; event++) {
        enum event_kind kind = event_kind(location, event);
        if (kind == EVENT_SAMPLE && !in_call) {
            PUSH(sorting->hits,
                 (struct hit){NONE, location->samples.at[event_reference(location, event)].path,
                              .phase = (double)(event_time(location, event) - start)});
        } else if (kind == EVENT_LEAVE) {
            before = event_reference(location, event);
            start = event_time(location, event);
            in_call = false;
        } else if (kind == EVENT_BURST) {
            ticks now = event_time(location, event), off_cpu = 0;
            for (; absence < absences.count && absences.at[absence].burst == bursts; absence++)
                off_cpu += absences.at[absence].length;
            in_call = event + 1 < location->events.count &&
                      event_kind(location, event + 1) == EVENT_ENTER;
            struct stratum key = {before, in_call ? event_path(location, event + 1) : PATH_ROOT,
                                  .size_class = size_class(now - start - off_cpu)};
            bool goes_on =
                first_folded != PATH_ROOT && paths[key.after].role == paths[first_folded].role;
            if (goes_on)
                key.before = key.after = first_folded;
            if (!in_call || !is_folded(location, event + 1, paths[key.after].role))
                first_folded = PATH_ROOT;
            else if (!goes_on)
                first_folded = key.after;
            sort_burst(sorting, event, key, now - start, off_cpu);
            before = PATH_ROOT;
            start = now;
            bursts++;
        }
    }
    RELEASE(absences);
}

static int by_class_longest_first(const void *left, const void *right)
{
    const struct stratum *a = *(struct stratum *const *)left, *b = *(struct stratum *const *)right;
    uint64_t class_a = pair(a->before, a->after), class_b = pair(b->before, b->after);
    if (class_a != class_b)
        return COMPARE(class_a, class_b);
    return a->size_class != b->size_class ? COMPARE(b->size_class, a->size_class) : COMPARE(a, b);
}

typedef ARRAY(struct pool) pool_array;

/* A sample makes its burst a little longer, which can carry it over the edge of a stratum. So
 * strata are kept apart only if their lengths really differ, and the shorter ones have kept their
 * samples. */
static bool differs(const struct stratum *longer, const struct stratum *shorter)
{
    return longer->time / longer->count >= 1.12 * shorter->time / shorter->count;
}

static bool has_its_samples(double samples, double time, double class_samples, double class_time)
{
    return samples >= ENOUGH_SAMPLES && samples * class_time >= 0.6 * class_samples * time;
}

/* Merges the strata of each class, from long to short, until each pool has enough samples. */
static void merge_strata(struct sorting *sorting, pool_array *pools)
{
    ARRAY(struct stratum *) order = {0};
    EACH (stratum, sorting->strata.values)
        PUSH(order, stratum);
    SORT(order, by_class_longest_first);
    for (size_t first = 0, end; first < order.count; first = end) {
        const struct stratum *head = order.at[first];
        uint32_t left = head->samples;
        for (end = first + 1;
             end < order.count && head->size_class != NONE &&
             order.at[end]->before == head->before && order.at[end]->after == head->after;
             end++)
            left += order.at[end]->samples;
        double time = 0, samples = left;
        for (size_t i = first; i < end; i++)
            time += order.at[i]->time;
        double time_left = time;
        for (size_t i = first; i < end; time_left -= order.at[i++]->time) {
            if (i == first ||
                (LAST(*pools).samples >= ENOUGH_SAMPLES && differs(order.at[i - 1], order.at[i]) &&
                 has_its_samples(left, time_left, samples, time)))
                PUSH(*pools, (struct pool){.before = head->before, .after = head->after});
            order.at[i]->pool = pools->count - 1;
            LAST(*pools).samples += order.at[i]->samples;
            left -= order.at[i]->samples;
        }
    }
    RELEASE(order);
}

/* Time off the CPU goes under the deepest function that holds its pool's two calls and samples: one
 * that makes both calls may well have returned in between. */
static uint32_t off_cpu_path_of(const struct sorting *sorting, const struct pool *pool)
{
    const struct call_tree *tree = sorting->tree;
    uint32_t path = surely_running(tree, pool->before, pool->after);
    EACH (share, pool->shares) {
        uint32_t shared = call_tree_shared(tree, path, share->path);
        /* A partial stack shares nothing, and tells nothing. */
        path = shared == PATH_ROOT ? path : shared;
    }
    return call_tree_find(tree, call_tree_find_whole(tree, path),
                          (struct frame){.name = sorting->off_cpu_name});
}

static void place_absences(struct sorting *sorting, const pool_array *pools)
{
    TABLE(uint32_t) paths = {0}; /* by pool */
    EACH (burst, sorting->timeline->bursts) {
        if (!burst->off_cpu)
            continue;
        uint32_t *path = ENTRY(paths, burst->pool, 0);
        if (*path == PATH_ROOT)
            *path = off_cpu_path_of(sorting, &pools->at[burst->pool]);
        burst->off_cpu_path = *path;
    }
    TABLE_RELEASE(paths);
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
    pack(out, pool->shares.count);
    if (pool->shares.count)
        pack_real(out, pool->worth);
    EACH (share, pool->shares) {
        pack(out, share->path);
        pack(out, share->count);
        pack_real(out, share->part);
    }
}

static void pool_location(struct joining *joining, struct timeline *timeline, pool_array *pools,
                          sum_table *variances)
{
    struct sorting sorting = {&joining->analysis->trace->tree, timeline,
                              .off_cpu_name = joining->off_cpu_name};
    sort_bursts(&sorting);
    size_t first_pool = pools->count;
    merge_strata(&sorting, pools);
    if (!pools->at || !sorting.strata.values.count)
        return;
    EACH (burst, timeline->bursts)
        burst->pool = sorting.strata.values.at[burst->pool].pool;
    sorting.hits.count = sorting.first_hit;
    EACH (hit, sorting.hits)
        hit->pool = sorting.strata.values.at[hit->pool].pool;
    struct share *block = shares_weigh(sorting.tree, pools->at, &sorting.hits, variances);
    place_absences(&sorting, pools);
    for (size_t i = first_pool; i < pools->count; i++)
        pack_pool(&joining->pools[timeline->process], &pools->at[i],
                  family_of(timeline, &pools->at[i]));
    heap_free(block);
    RELEASE(sorting.hits);
    TABLE_RELEASE(sorting.strata);
}

static void pool_process(void *context, struct process *process)
{
    struct joining *joining = context;
    pool_array pools = {0};
    sum_table variances = {0};
    EACH_TIMELINE (timeline, joining->analysis, process)
        pool_location(joining, timeline, &pools, &variances);
    RELEASE(pools);
    packet *out = &joining->pools[process->id];
    pack(out, NONE);
    EACH (variance, variances.values) {
        pack(out, KEY_OF(variances, variance).a);
        pack_real(out, *variance);
    }
    TABLE_RELEASE(variances);
}

/* Only the pools that have samples are kept. */
static void unpack_pools(struct joining *joining, struct unpacker in)
{
    struct analysis *analysis = joining->analysis;
    for (struct pool pool = {0}; (pool.before = unpack(&in)) != NONE; pool = (struct pool){0}) {
        pool.after = unpack(&in);
        pool.family = unpack(&in);
        pool.shares.count = unpack(&in);
        if (!pool.shares.count) {
            PUSH(joining->places,
                 CLASS_POOL +
                     map_intern(&joining->classes, pair(pool.before, pool.after), pool.family));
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
    EACH (class, joining->classes.keys)
        PUSH(analysis->pools,
             (struct pool){.before = class->a >> 32, .after = (uint32_t) class->a});

    share_table shares = {0};
    for (size_t i = 0; i < own; i++) {
        const struct pool *pool = &analysis->pools.at[i];
        uint32_t class = map_find(&joining->classes, pair(pool->before, pool->after), pool->family);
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
    map_release(&joining->classes);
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

    size_t first_class = analysis->pools.count;
    lend_samples(&joining);
    for (uint32_t id = trace->first_owned; id < trace->end_owned; id++)
        EACH_TIMELINE (timeline, analysis, &trace->processes.at[id])
            EACH (burst, timeline->bursts) {
                uint32_t place = joining.places.at[joining.first_pool[id] + burst->pool];
                burst->pool = place < CLASS_POOL ? place : first_class + (place - CLASS_POOL);
            }
    RELEASE(joining.places);
    heap_free(joining.first_pool);
}
