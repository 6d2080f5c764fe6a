/* Runs the steps of the analysis. */
#include "analysis/analysis.h"

#include "analysis/chronicle.h"
#include "analysis/course.h"
#include "analysis/sums.h"
#include "trace/clocks.h"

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

static void find_causes(struct analysis *analysis)
{
    const struct trace *trace = analysis->trace;
    trace_stage(trace, "finding the causes of waits", 0);
    heap_trim();
    delays_find(analysis);
    joins_blame(analysis);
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
    analysis.tallies = NEW(struct tally, (size_t)trace->threads * TALLIES_A_THREAD);
    analysis.sums = NEW(struct sums, (size_t)trace->threads * SUMS_A_THREAD);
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
    tallies_release(&analysis);
    sums_release(&analysis);
    struct profile *profile = profile_gather(&analysis);
    if (!trace->skips_causes)
        forecasts_make(&analysis, profile, planner);
    tallies_release(&analysis);
    workers_each(trace, release_events, &analysis);
    return profile;
}
