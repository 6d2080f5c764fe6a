/* The plain profile: time, visits and samples. */
#include "analysis/spans.h"

static void count_visits(struct timeline *timeline, struct tally *visits)
{
    const struct location *location = timeline->location;
    for (uint32_t event = 0; event < location->events.count; event++) {
        enum event_kind kind = event_kind(location, event);
        if (kind == EVENT_LEAVE) {
            tally_add(visits, event_reference(location, event), 1);
        } else if (kind == EVENT_DETAIL) {
            const struct detail *detail = &location->details.at[event_reference(location, event)];
            if (detail->kind == DETAIL_POLLS)
                tally_add(visits, event_path(location, event - 1), (ticks)detail->value - 1);
        }
    }
    for (size_t i = 0; i < visits->count; i++)
        timeline_add(timeline, METRIC_VISITS, visits->listed[i],
                     (double)visits->by_activity[visits->listed[i]]);
}

static void count_process(void *context, struct process *process)
{
    struct analysis *analysis = context;
    EACH_TIMELINE (timeline, analysis, process) {
        struct tally *time = tally_get(analysis, 0);
        span_add(analysis, timeline, 0, span_end(timeline), time);
        for (size_t i = 0; i < time->count; i++)
            spread_over_paths(analysis, &timeline->values, METRIC_TIME, time->listed[i],
                              (double)time->by_activity[time->listed[i]]);
        count_visits(timeline, tally_get(analysis, 0));
        EACH (sample, timeline->location->samples)
            timeline_add(timeline, METRIC_SAMPLES, sample->path, 1);
    }
}

void times_count(struct analysis *analysis)
{
    workers_each(analysis->trace, count_process, analysis);
}
