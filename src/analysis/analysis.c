/* Runs the steps of the analysis, and gathers their results into the profile. */
#include "analysis/analysis.h"

#include "analysis/chronicle.h"
#include "analysis/course.h"
#include "analysis/spans.h"
#include "trace/clocks.h"

/* Differences of large sums leave dust. */
static const double least_seconds = 1e-13;

void spread_over_paths(const struct analysis *analysis, sum_table *sums, uint64_t a, activity what,
                       double value)
{
    const struct pool *pool = pool_of(analysis, what);
    if (!pool) {
        *ENTRY(*sums, a, what) += value;
        return;
    }
    EACH (share, pool->shares)
        *ENTRY(*sums, a, share->path) += value * share->part;
}

static void start_timelines(void *context, struct process *process)
{
    struct analysis *analysis = context;
    struct timeline *timelines = NEW(struct timeline, process->threads.count);
    for (uint32_t thread = 0; thread < process->threads.count; thread++)
        timelines[thread] = (struct timeline){
            &process->threads.at[thread], process->id, thread, .course = NEW(struct course, 1),
            .is_participant = thread == 0 && process->threads.at->kind == LOCATION_THREAD};
    analysis->timelines[process->id] = timelines;
}

struct gathering {
    struct analysis *analysis;
    packet *packets;
};

static void pack_timeline(packet *out, struct timeline *timeline)
{
    pack_signed(out, timeline->location->begin);
    pack_signed(out, timeline->location->end);
    pack(out, timeline->is_participant);
    pack(out, timeline->location->kind);
    pack_signed(out, timeline->location->cpu);
    pack_bytes(out, &timeline->location->placement, sizeof(struct placement));
    pack(out, timeline->location->events.at != NULL);
    pack(out, timeline->values.values.count);
    EACH (value, timeline->values.values) {
        pack(out, KEY_OF(timeline->values, value).a);
        pack(out, KEY_OF(timeline->values, value).b);
        pack_real(out, *value);
    }
    pack(out, timeline->blames.count);
    pack_bytes(out, timeline->blames.at, timeline->blames.count * sizeof(struct blame));
}

static void pack_results(void *context, struct process *process)
{
    struct gathering *gathering = context;
    packet *out = &gathering->packets[process->id];
    pack(out, process->fate);
    pack_bytes(out, process->flaws, sizeof process->flaws);
    EACH_TIMELINE (timeline, gathering->analysis, process) {
        RELEASE(timeline->location->details);
        RELEASE(timeline->shifts);
        RELEASE(timeline->points);
        RELEASE(timeline->waits);
        pack_timeline(out, timeline);
        TABLE_RELEASE(timeline->values);
        RELEASE(timeline->blames);
    }
}

static void unpack_timeline(struct profile *profile, struct unpacker *in, uint32_t process,
                            uint32_t thread)
{
    double second = profile->trace->ticks_per_second;
    struct profile_location location = {.process = process, .thread = thread};
    location.begin = (double)unpack_signed(in) / second;
    location.end = (double)unpack_signed(in) / second;
    location.is_participant = unpack(in);
    location.kind = unpack(in);
    location.cpu_seconds = (double)unpack_signed(in) / second;
    unpack_bytes(in, &location.placement, sizeof location.placement);
    if (unpack(in))
        PUSH(profile->locations, location);
    for (size_t count = unpack(in); count > 0; count--) {
        struct row row = {.process = process, .thread = thread};
        row.metric = unpack(in);
        row.path = unpack(in);
        row.value = unpack_real(in);
        if (unit_of(row.metric) == UNIT_SECONDS || unit_of(row.metric) == UNIT_WAITING)
            row.value /= second;
        if (row.path != PATH_ROOT && (row.value >= least_seconds || row.value <= -least_seconds))
            PUSH(profile->rows, row);
    }
    for (size_t count = unpack(in); count > 0; count--) {
        struct blame blame;
        unpack_bytes(in, &blame, sizeof blame);
        blame.seconds /= second;
        PUSH(profile->blames, blame);
    }
}

static struct profile *gather(struct analysis *analysis)
{
    struct trace *trace = analysis->trace;
    const struct chronicle *chronicle = trace->wants_chronicle ? chronicle_gather(analysis) : NULL;
    struct gathering gathering = {analysis, NEW(packet, trace->processes.count)};
    workers_gather_notes(trace);
    workers_each(trace, pack_results, &gathering);
    workers_share(trace, gathering.packets, TO_LEADER);

    struct profile *profile = NEW(struct profile, 1);
    profile->trace = trace;
    profile->chronicle = chronicle;
    profile->variances = analysis->variances;
    profile->files = analysis->files;
    profile->sde = analysis->sde;
    profile->efficiency = analysis->efficiency;
    profile->job_fate = analysis->job_fate;
    profile->standings = analysis->standings;
    for (uint32_t process = 0; workers_leads(trace) && process < trace->processes.count;
         process++) {
        struct unpacker in = unpacker_of(&gathering.packets[process]);
        profile->fates[unpack(&in)]++;
        uint64_t flaws[FLAW_COUNT];
        unpack_bytes(&in, flaws, sizeof flaws);
        for (int flaw = 0; flaw < FLAW_COUNT; flaw++)
            profile->flaws[flaw] += flaws[flaw];
        for (uint32_t thread = 0; unpack_more(&in); thread++)
            unpack_timeline(profile, &in, process, thread);
        RELEASE(gathering.packets[process]);
    }
    packets_free(gathering.packets, trace->processes.count);
    return profile;
}

static void find_causes(struct analysis *analysis)
{
    const struct trace *trace = analysis->trace;
    trace_stage(trace, "finding the causes of waits", 0);
    heap_trim();
    delays_find(analysis);
    trace_stage(trace, "following the critical path", 0);
    critical_path_find(analysis);
    impact_find(analysis);
    trace_stage(trace, "replaying the run", 0);
    courses_complete(analysis);
}

static void release_events(void *analysis, struct process *process)
{
    EACH_TIMELINE (timeline, (struct analysis *)analysis, process) {
        course_release(timeline->course);
        RELEASE(timeline->bursts);
        RELEASE(timeline->location->events);
    }
}

struct profile *analyse(struct trace *trace, const struct excerpt *excerpt,
                        const struct planner *planner)
{
    struct analysis analysis = {.trace = trace,
                                .timelines = NEW(struct timeline *, trace->processes.count)};
    trace_stage(trace, "matching messages and aligning clocks", 0);
    analysis.matching = clocks_align(trace);
    if (excerpt)
        analysis.matching = excerpt_cut(analysis.matching, *excerpt);
    analysis.outside_calls = call_tree_named_child(&trace->tree, PATH_ROOT, NAME_OUTSIDE);
    trace_stage(trace, "adding up times", 0);
    workers_each(trace, start_timelines, &analysis);
    if (trace->wants_chronicle)
        diaries_start(&analysis);
    if (trace->is_sampled)
        bursts_join(&analysis);
    tallies_start(&analysis);
    times_count(&analysis);
    trace_stage(trace, "finding waits", 0);
    standings_find(&analysis);
    patterns_replay(&analysis);
    files_count(&analysis);
    sde_find(&analysis);
    efficiency_find(&analysis);
    standings_count_waiting(&analysis);
    if (!trace->skips_causes)
        find_causes(&analysis);
    struct profile *profile = gather(&analysis);
    if (!trace->skips_causes)
        forecasts_make(&analysis, profile, planner);
    workers_each(trace, release_events, &analysis);
    return profile;
}
