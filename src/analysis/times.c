/* The plain profile: time, visits and samples. */
#include "analysis/sums.h"

/* A damaged file can state any number. This leaves room for one more at every event. */
static const ticks most_visits = (ticks)1 << 62;

static void add_stated(struct tally *visits, uint32_t path, ticks count)
{
    ticks *known = tally_at(visits, path);
    *known += smaller(count, most_visits - *known);
}

static void count_details(const struct trace *trace, struct timeline *timeline, uint32_t enter,
                          struct tally *visits, struct sums *times)
{
    const struct detail *stated = event_detail(timeline->location, enter + 1, DETAIL_VISITS);
    const struct detail *stub = event_stub(timeline->location, enter);
    struct call call = call_at(trace, timeline->location, enter);
    bool is_shown = event_is_shown(timeline->location, event_leave(timeline->location, enter));
    ticks count = stated && is_shown ? (ticks)(stated->value % most_visits) : is_shown;
    add_stated(visits, call.path, count - is_shown);
    if (!stub)
        return;
    *sums_at(times, METRIC_TIME, stub->id) += (double)(call.leave - call.enter);
    for (uint32_t path = stub->id; path != PATH_ROOT;
         path = stub->flag ? trace->tree.paths.at[path].parent : PATH_ROOT)
        add_stated(visits, path, count);
}

static void count_visits(const struct trace *trace, struct timeline *timeline, struct tally *visits,
                         struct sums *times)
{
    const struct location *location = timeline->location;
    for (uint32_t event = 0; event < location->events.count; event++) {
        enum event_kind kind = event_kind(location, event);
        if (kind == EVENT_LEAVE)
            tally_add(visits, event_reference(location, event), event_is_shown(location, event));
        else if (kind == EVENT_DETAIL && event > 0 &&
                 event_kind(location, event - 1) == EVENT_ENTER)
            count_details(trace, timeline, event - 1, visits, times);
    }
    EACH (entry, *visits)
        timeline_settle(timeline, METRIC_VISITS, entry->what, (double)entry->amount);
}

/* A thread that waits for long at either end of its life is not taken to compete then. */
static void find_active_period(struct location *location)
{
    size_t margin = location->samples.count / 20, last = location->samples.count - 1 - margin;
    for (uint32_t event = 0; event < location->events.count; event++) {
        if (event_kind(location, event) != EVENT_SAMPLE)
            continue;
        if (event_reference(location, event) == margin)
            location->placement.active.begin = event_time(location, event);
        if (event_reference(location, event) == last)
            location->placement.active.end = event_time(location, event);
    }
}

static void count_process(void *context, struct process *process)
{
    struct analysis *analysis = context;
    EACH_TIMELINE (timeline, analysis, process) {
        struct tally *time = tally_get(analysis, 0);
        span_add_profile(analysis, timeline, time);
        struct sums *times = sums_get(analysis, 0);
        sums_add_tally(times, analysis, METRIC_TIME, time, 1);
        if (timeline->location->samples.count)
            find_active_period(timeline->location);
        count_visits(analysis->trace, timeline, tally_get(analysis, 0), times);
        sums_settle(times, timeline);
        EACH (sample, timeline->location->samples) {
            timeline_add(timeline, METRIC_SAMPLES, sample->path, 1);
            timeline_add(timeline, METRIC_SWITCHES, sample->path, sample->switches);
        }
    }
}

void times_count(struct analysis *analysis)
{
    workers_each(analysis->trace, count_process, analysis);
}
