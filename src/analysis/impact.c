/* What imbalance costs. A location that has less of a call path than the critical path has falls
 * short there, and its idle time is charged to the paths on which it falls short. */
#include "analysis/sums.h"

enum { ALL_SHORTFALLS, PATHS_NEVER_RUN, MEASURES };

static const enum metric measure_metrics[MEASURES] = {METRIC_IMBALANCE_IMPACT,
                                                      METRIC_INTER_PARTITION};

struct weighing {
    struct analysis *analysis;
    uint32_t *units;  /* by path: the first that differs from it only in loops, and stands for it */
    packet *sums;     /* by process: triples of a measure, a path and a value */
    double *critical; /* by path, over all locations; and their sum on the root */
    /* A location's shortfall on a path is the critical time less what it did of that, so all their
     * charges come to rate * critical - relief. The rate is kept on the root. */
    double *relief[MEASURES];
};

static void offer(packet *out, unsigned measure, uint32_t path, double value)
{
    pack(out, measure);
    pack(out, path);
    pack_real(out, value);
}

/* Adds up what all processes have offered, in their order. */
static void add_up(struct weighing *weighing, void (*step)(void *, struct process *), double **sums)
{
    struct trace *trace = weighing->analysis->trace;
    weighing->sums = NEW(packet, trace->processes.count);
    workers_each(trace, step, weighing);
    workers_share(trace, weighing->sums, TO_ALL);
    for (size_t i = 0; i < trace->processes.count; i++)
        for (struct unpacker in = unpacker_of(&weighing->sums[i]); unpack_more(&in);) {
            double *by_path = sums[unpack(&in)];
            uint32_t path = unpack(&in);
            by_path[path] += unpack_real(&in);
        }
    packets_free(weighing->sums, trace->processes.count);
}

static void offer_critical(void *context, struct process *process)
{
    struct weighing *weighing = context;
    EACH_TIMELINE (timeline, weighing->analysis, process)
        EACH (amount, timeline->settled)
            if (amount->metric == METRIC_CRITICAL_PATH && amount->path != PATH_ROOT)
                offer(&weighing->sums[process->id], 0, weighing->units[amount->path],
                      amount->value);
}

static amount_array find_work(struct analysis *analysis, struct timeline *timeline)
{
    struct tally *tally = tally_get(analysis, 0);
    if (timeline->location->kind == LOCATION_WORKER)
        EACH (shift, timeline->shifts)
            span_add(analysis, timeline, shift->first, shift->last, tally);
    else if (timeline->location->kind == LOCATION_THREAD)
        span_add(analysis, timeline, 0, span_end(timeline), tally);
    EACH (wait, timeline->waits)
        tally_lower(tally, wait->path, wait->length);
    struct sums *work = sums_get(analysis, 0);
    sums_add_tally(work, analysis, METRIC_TIME, tally, 1);
    return work->amounts;
}

/* For each amount of the work: its part of its unit's critical time. */
static double *find_critical_parts(const struct weighing *weighing, amount_array work)
{
    struct sums *sums = sums_get(weighing->analysis, 1);
    double *parts = heap_scratch(work.count, sizeof *parts);
    EACH (done, work)
        *sums_at(sums, METRIC_TIME, weighing->units[done->path]) += done->value;
    EACH (done, work) {
        uint32_t unit = weighing->units[done->path];
        double sum = *sums_at(sums, METRIC_TIME, unit);
        parts[done - work.at] = sum > 0 ? weighing->critical[unit] * (done->value / sum) : 0;
    }
    return parts;
}

static void weigh_timeline(struct weighing *weighing, struct timeline *timeline, packet *out)
{
    amount_array work = find_work(weighing->analysis, timeline);
    double *parts = find_critical_parts(weighing, work);
    double length = weighing->critical[PATH_ROOT];
    double idle[MEASURES] = {length, length}, shortfall[MEASURES] = {length, length};
    EACH (done, work) {
        double critical = parts[done - work.at],
               shared = done->value < critical ? done->value : critical;
        timeline_settle(timeline, METRIC_CRITICAL_ACTIVITIES, done->path, shared);
        timeline_settle(timeline, METRIC_NON_CRITICAL_ACTIVITIES, done->path, done->value - shared);
        idle[ALL_SHORTFALLS] -= done->value;
        shortfall[ALL_SHORTFALLS] -= shared;
        idle[PATHS_NEVER_RUN] -= done->value + critical - shared;
        shortfall[PATHS_NEVER_RUN] -= critical;
    }
    for (unsigned measure = 0; measure < MEASURES; measure++) {
        if (shortfall[measure] <= 1e-12 * length)
            continue;
        double rate = idle[measure] / shortfall[measure];
        offer(out, measure, PATH_ROOT, rate);
        EACH (done, work) {
            double critical = parts[done - work.at];
            if (critical > 0)
                offer(out, measure, weighing->units[done->path],
                      rate * (measure == ALL_SHORTFALLS && done->value < critical ? done->value
                                                                                  : critical));
        }
    }
    heap_free(parts);
}

static void offer_relief(void *context, struct process *process)
{
    struct weighing *weighing = context;
    const struct trace *trace = weighing->analysis->trace;
    /* Processes and threads that merely run beside the job do not idle for its sake. */
    if (trace->is_sampled && process->id >= trace->rank_count &&
        (trace->rank_count || trace->processes.count > 1))
        return;
    EACH_TIMELINE (timeline, weighing->analysis, process)
        if (trace->is_sampled ? timeline->is_participant
                              : timeline->location->kind < LOCATION_DEVICE)
            weigh_timeline(weighing, timeline, &weighing->sums[process->id]);
}

static void charge_impact(void *context, struct process *process)
{
    struct weighing *weighing = context;
    EACH_TIMELINE (timeline, weighing->analysis, process)
        for (size_t i = 0, count = timeline->settled.count; i < count; i++) {
            struct amount own = timeline->settled.at[i];
            if (own.metric != METRIC_CRITICAL_PATH || own.path == PATH_ROOT || own.value <= 0)
                continue;
            for (unsigned measure = 0; measure < MEASURES; measure++) {
                const double *relief = weighing->relief[measure];
                uint32_t unit = weighing->units[own.path];
                double rate = relief[PATH_ROOT] - relief[unit] / weighing->critical[unit];
                if (rate > 1e-12)
                    timeline_settle(timeline, measure_metrics[measure], own.path, rate * own.value);
            }
        }
}

/* The frames that occur in a loop, and also in another or in none. */
static struct map find_split_frames(const struct call_tree *tree)
{
    TABLE(uint32_t) loops = {0}; /* the first, plus 1 */
    struct map split = {0};
    for (uint32_t id = 1; tree->loops.count > 1 && id < tree->paths.count; id++) {
        struct frame frame = tree->paths.at[id].frame;
        struct key key = frame_key(frame);
        uint32_t *first = ENTRY(loops, key.a, key.b);
        if (!*first)
            *first = frame.loop + 1;
        else if (*first != frame.loop + 1)
            map_intern(&split, key.a, key.b);
    }
    TABLE_RELEASE(loops);
    return split;
}

/* Whether a function's loops are known must not change its values. */
static uint32_t *find_units(const struct call_tree *tree)
{
    uint32_t *units = NEW(uint32_t, tree->paths.count);
    bool *may_have_twins = NEW(bool, tree->paths.count);
    struct map frames = {0}, split = find_split_frames(tree);
    TABLE(uint32_t) firsts = {0};
    for (uint32_t id = 1; id < tree->paths.count; id++) {
        units[id] = id;
        if (!split.keys.count)
            continue;
        const struct path *path = &tree->paths.at[id];
        struct key key = frame_key(path->frame);
        may_have_twins[id] = may_have_twins[path->parent] || map_find(&split, key.a, key.b) != NONE;
        if (!may_have_twins[id])
            continue;
        uint32_t *first = ENTRY(firsts, units[path->parent], map_intern(&frames, key.a, key.b));
        units[id] = *first = *first ? *first : id;
    }
    heap_free(may_have_twins);
    map_release(&split);
    map_release(&frames);
    TABLE_RELEASE(firsts);
    return units;
}

void impact_find(struct analysis *analysis)
{
    size_t paths = analysis->trace->tree.paths.count;
    struct weighing weighing = {analysis,
                                find_units(&analysis->trace->tree),
                                NULL,
                                NEW(double, paths),
                                {NEW(double, paths), NEW(double, paths)}};
    add_up(&weighing, offer_critical, &weighing.critical);
    for (size_t path = 1; path < paths; path++)
        weighing.critical[PATH_ROOT] += weighing.critical[path];
    add_up(&weighing, offer_relief, weighing.relief);
    workers_each(analysis->trace, charge_impact, &weighing);
    heap_free(weighing.units);
    heap_free(weighing.critical);
    for (unsigned measure = 0; measure < MEASURES; measure++)
        heap_free(weighing.relief[measure]);
}
