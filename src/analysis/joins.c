/* Threads that are started for a piece of work and then joined never wait for each other: the
 * quicker ones are just gone. The time for which they are gone is blamed on the functions of which
 * the slower ones have more. A creator runs those under other callers, so they go by name. */
#include "analysis/batches.h"

#include <math.h>

/* Of the threads' time until the last ends. Equal work differs by less. */
static const double least_loss = 0.1;

/* A creator works along if it has this much of a thread's time in the threads' functions. */
static const double least_common_work = 0.1;

/* Threads that wait this long for locks, against their work, are held up by those. */
static const double most_lock_waits = 0.25;

static const double least_errors = 2;

struct estimate {
    double time, variance;
};

/* Some stints' time by function, each stint's with a weight. */
struct side {
    TABLE(struct estimate) functions; /* by name, and whether it is a timed call */
    double sampled, unsampled, in_calls;
};

/* All batches that end at one call path. */
struct site {
    struct side creator, threads; /* the former without weights, and the latter as means */
    struct side slow, quick;      /* their difference is the excess over the mean */
    TABLE(struct share) places;   /* the slow side again, by thread and path */
    double loss, surplus, capacity;
};

static uint32_t name_of(const struct analysis *analysis, uint32_t path)
{
    return analysis->trace->tree.paths.at[path].frame.name;
}

static void add_stint(struct analysis *analysis, struct site *site, struct side *side,
                      const struct stint *stint, double weight)
{
    const struct tally *tally = stint_tally(analysis, stint);
    EACH (entry, *tally) {
        const struct pool *pool = pool_of(analysis, entry->what);
        double time = weight * (double)entry->amount;
        if (!pool && !role_is_work(analysis->trace->tree.roles.at[entry->what]))
            continue;
        *(!pool ? &side->in_calls : pool->samples ? &side->sampled : &side->unsampled) += time;
        struct share only;
        struct shares shares = shares_of(analysis, entry->what, &only);
        for (size_t j = 0; j < shares.count && (!pool || pool->samples); j++) {
            struct share share = shares.at[j];
            share.part *= time;
            struct estimate *sum = ENTRY(side->functions, name_of(analysis, share.path), !pool);
            sum->time += share.part;
            sum->variance += share.count ? share.part * share.part / share.count : 0;
            if (side != &site->slow)
                continue;
            struct share *place =
                ENTRY(site->places, stint->timeline->thread, pair(share.path, !pool));
            *place =
                (struct share){share.path, place->count + share.count, place->part + share.part};
        }
    }
}

/* Threads that were too short to be sampled are taken to have done as the others on their side. */
static struct estimate estimate_of(const struct side *side, struct key function)
{
    uint32_t found = map_find(&side->functions.map, function.a, function.b);
    if (found == NONE)
        return (struct estimate){0};
    struct estimate sum = side->functions.values.at[found];
    double scale = function.b || side->sampled <= 0 ? 1 : 1 + side->unsampled / side->sampled;
    return (struct estimate){scale * sum.time, scale * scale * sum.variance};
}

static bool creator_works_along(const struct site *site)
{
    const struct side *threads = &site->threads;
    double common = 0;
    EACH (function, threads->functions.map.keys)
        common +=
            fmin(estimate_of(threads, *function).time, estimate_of(&site->creator, *function).time);
    return common > least_common_work * (threads->sampled + threads->unsampled + threads->in_calls);
}

static int by_most_work(const void *left, const void *right)
{
    const struct stint *a = left, *b = right;
    return a->work != b->work ? COMPARE(b->work, a->work)
                              : COMPARE(a->timeline->thread, b->timeline->thread);
}

/* A thread's end leaves a core idle only once there are fewer threads than cores. So this keeps as
 * many of the longest as can run at once, and returns the work of the rest. */
static double drop_those_without_core(struct batch *batch)
{
    struct placement all = {0};
    double work = 0, computing = 0, dropped = 0;
    EACH (stint, batch->threads) {
        placement_add_cpus(&all, &stint->timeline->location->placement);
        work += (double)stint->work;
        computing += (double)stint->computing;
    }
    /* Those that sleep need no core meanwhile. */
    double at_once = round(placement_count_cpus(&all) * work / fmax(1, computing));
    SORT(batch->threads, by_most_work);
    for (; at_once > 0 && (double)batch->threads.count > at_once; batch->threads.count--)
        dropped += (double)LAST(batch->threads).work;
    return dropped;
}

static void compare_stints(struct analysis *analysis, struct site *site, const struct batch *batch)
{
    double count = (double)batch->threads.count, work = 0, lock_waits = 0, gone = 0, slow = 0;
    ticks most = 0, end = INT64_MIN;
    EACH (stint, batch->threads) {
        work += (double)stint->work;
        lock_waits += (double)stint->lock_waits;
        most = larger(most, stint->work);
        end = larger(end, stint->end);
    }
    double mean = work / count;
    EACH (stint, batch->threads) {
        gone += (double)(end - stint->end);
        slow += (double)stint->work > mean;
    }
    /* Threads that wait for each other end together, whatever their work. */
    double loss = fmin(gone, count * (double)most - work);
    site->capacity += count * (double)most;
    if (loss <= 0 || lock_waits > most_lock_waits * work)
        return;
    site->loss += loss;
    EACH (stint, batch->threads) {
        double surplus = (double)stint->work - mean;
        site->surplus += fmax(0, surplus) * loss / (count * (double)most - work);
        add_stint(analysis, site, surplus > 0 ? &site->slow : &site->quick, stint,
                  surplus > 0 ? 1 - slow / count : slow / count);
    }
}

/* By function of the slow side: the part of the loss for each tick there. */
static double *rates_of(const struct site *site)
{
    const struct side *slow = &site->slow;
    double *rates = NEW(double, slow->functions.values.count), total = 0;
    /* If no function stands out from the noise, they have more of everything. */
    for (int is_strict = 1; is_strict >= 0 && total == 0; is_strict--)
        for (size_t i = 0; i < slow->functions.values.count; i++) {
            struct key function = slow->functions.map.keys.at[i];
            struct estimate more = estimate_of(slow, function),
                            less = estimate_of(&site->quick, function);
            bool counts = more.time - less.time >
                          is_strict * least_errors * sqrt(more.variance + less.variance);
            total += rates[i] = counts ? more.time - less.time : 0;
        }
    for (size_t i = 0; i < slow->functions.values.count; i++)
        rates[i] = rates[i] > 0 ? rates[i] / total / slow->functions.values.at[i].time : 0;
    return rates;
}

static void blame_site(struct analysis *analysis, const struct process *process,
                       const struct site *site, uint32_t waiting_path)
{
    double *rates = rates_of(site);
    TABLE(uint32_t) samples = {0};
    EACH (place, site->places.values)
        *ENTRY(samples, place->path, 0) += place->count;
    /* A delay is as long as the loss, over its victims and its cause. */
    uint32_t victims = (uint32_t)fmax(1, round(site->loss / site->surplus) - 1);
    EACH (place, site->places.values) {
        struct key key = KEY_OF(site->places, place);
        struct timeline *timeline = &analysis->timelines[process->id][key.a];
        uint32_t function =
            map_find(&site->slow.functions.map, name_of(analysis, place->path), (uint32_t)key.b);
        double amount = site->loss * rates[function] * place->part;
        if (amount <= 0)
            continue;
        PUSH(timeline->blames,
             (struct blame){place->path, process->id, timeline->thread, waiting_path, WAIT_JOIN,
                            process->id, victims, *ENTRY(samples, place->path, 0),
                            .seconds = amount, .direct_share = 1});
        timeline_add(timeline, METRIC_DELAY_JOIN, place->path, amount);
    }
    TABLE_RELEASE(samples);
    heap_free(rates);
}

static void blame_uneven_batches(struct analysis *analysis, const struct process *process,
                                 const life_array *lives)
{
    batch_array batches = batches_find(analysis, lives);
    TABLE(struct site) sites = {0};
    EACH (batch, batches) {
        struct site *site = ENTRY(sites, batch->path, 0);
        if (!batch->own.timeline)
            continue;
        add_stint(analysis, site, &site->creator, &batch->own, 1);
        EACH (stint, batch->threads)
            add_stint(analysis, site, &site->threads, stint, 1 / (double)batch->threads.count);
    }
    bool *works_along = NEW(bool, sites.values.count);
    EACH (site, sites.values)
        works_along[site - sites.values.at] = creator_works_along(site);
    EACH (batch, batches) {
        struct site *site = ENTRY(sites, batch->path, 0);
        if (batch->own.timeline && works_along[site - sites.values.at])
            PUSH(batch->threads, batch->own);
        site->capacity += drop_those_without_core(batch);
        compare_stints(analysis, site, batch);
        RELEASE(batch->threads);
    }
    EACH (site, sites.values) {
        if (site->loss > least_loss * site->capacity)
            blame_site(analysis, process, site, KEY_OF(sites, site).a);
        TABLE_RELEASE(site->creator.functions);
        TABLE_RELEASE(site->threads.functions);
        TABLE_RELEASE(site->slow.functions);
        TABLE_RELEASE(site->quick.functions);
        TABLE_RELEASE(site->places);
    }
    heap_free(works_along);
    TABLE_RELEASE(sites);
    RELEASE(batches);
}

/* What the threads that are joined at one path did, each weighted by the wait for it. */
struct awaited_work {
    TABLE(struct share) shares; /* by path */
    double total;
    uint32_t thread; /* the one that was waited for longest */
    ticks longest;
};

static void add_awaited(struct analysis *analysis, struct awaited_work *work,
                        const struct life *life)
{
    ticks waited = life->stint.end - life->join.enter;
    const struct tally *tally = stint_tally(analysis, &life->stint);
    double weight = (double)waited / (double)larger(waited, life->stint.end - life->creation.enter);
    if (waited > work->longest) {
        work->longest = waited;
        work->thread = life->stint.timeline->thread;
    }
    EACH (entry, *tally) {
        struct share only;
        struct shares shares = shares_of(analysis, entry->what, &only);
        EACH (share, shares) {
            double time = weight * share->part * (double)entry->amount;
            struct share *sum = ENTRY(work->shares, share->path, 0);
            *sum = (struct share){share->path, sum->count + share->count, sum->part + time};
            work->total += time;
        }
    }
}

/* A rank that is late because it joins a thread is late for that thread's work. */
static void pass_blame_to_joined(struct analysis *analysis, const struct process *process,
                                 const life_array *lives)
{
    TABLE(struct awaited_work) joins = {0}; /* by thread and path */
    EACH (life, *lives)
        if (life->joiner && life->joiner->blames.count && life->stint.end > life->join.enter)
            add_awaited(analysis, ENTRY(joins, life->joiner->thread, life->join.path), life);
    EACH_TIMELINE (timeline, analysis, process)
        for (size_t i = timeline->blames.count; joins.values.count && i-- > 0;) {
            struct blame blame = timeline->blames.at[i], part = blame;
            uint32_t found = map_find(&joins.map, timeline->thread, blame.path);
            if (found == NONE || wait_is_for_thread(blame.kind) ||
                joins.values.at[found].total <= 0)
                continue;
            const struct awaited_work *work = &joins.values.at[found];
            timeline->blames.at[i] = LAST(timeline->blames);
            timeline->blames.count--;
            part.thread = work->thread;
            EACH (share, work->shares.values) {
                part.path = share->path;
                part.samples = share->count;
                part.seconds = blame.seconds * share->part / work->total;
                PUSH(timeline->blames, part);
            }
        }
    EACH (work, joins.values)
        TABLE_RELEASE(work->shares);
    TABLE_RELEASE(joins);
}

static void blame_process(void *analysis, struct process *process)
{
    if (process->threads.count < 2)
        return;
    life_array lives = lives_find(analysis, process);
    pass_blame_to_joined(analysis, process, &lives);
    blame_uneven_batches(analysis, process, &lives);
    RELEASE(lives);
}

void joins_blame(struct analysis *analysis)
{
    if (analysis->trace->is_sampled)
        workers_each(analysis->trace, blame_process, analysis);
}
