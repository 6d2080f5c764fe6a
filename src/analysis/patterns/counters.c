/* Charges the readings of counters to the paths that they name, or else to the calls that are open.
 * What a counter gained since its last reading adds up; a gauge, such as a temperature, gives its
 * mean. */
#include "analysis/patterns/pattern.h"

struct last_reading {
    double value;
    bool is_known;
};

static void charge_timeline(const struct trace *trace, struct timeline *timeline, uint32_t outside)
{
    const struct location *location = timeline->location;
    TABLE(struct last_reading) lasts = {0};
    sum_table readings = {0};
    id_array open = {0};
    for (uint32_t event = 0; event < location->events.count; event++) {
        const struct detail *detail = event_detail(location, event, DETAIL_COUNTER);
        if (event_kind(location, event) == EVENT_ENTER)
            PUSH(open, event_path(location, event));
        else if (event_kind(location, event) == EVENT_LEAVE && open.count)
            open.count--;
        if (!detail)
            continue;
        uint32_t path = open.count ? LAST(open) : outside;
        double weight = 1;
        if (detail->flag == READING_HAS_PATH) {
            path = detail_has_path(detail) ? detail->peer : outside;
            weight = detail->operation;
        }
        if (weight == 0)
            continue;
        struct last_reading *last = ENTRY(lasts, detail->id, 0);
        if (!event_is_shown(location, event)) {
            *last = (struct last_reading){detail->reading, true};
            continue;
        }
        double *sum = ENTRY(timeline->values, METRIC_FIRST_COUNTER + detail->id, path);
        if (trace->counters.at[detail->id].kind == COUNTER_GAUGE)
            *sum +=
                (detail->reading - *sum) * weight / (*ENTRY(readings, detail->id, path) += weight);
        else if (trace->counters.at[detail->id].kind == COUNTER_INCREMENT)
            *sum += detail->reading;
        else if (last->is_known)
            *sum += detail->reading - last->value;
        *last = (struct last_reading){detail->reading, true};
    }
    TABLE_RELEASE(lasts);
    TABLE_RELEASE(readings);
    RELEASE(open);
}

static void charge_counters(struct analysis *analysis, const struct process *process)
{
    EACH_TIMELINE (timeline, analysis, process)
        if (analysis->trace->counters.count && timeline->location->details.count)
            charge_timeline(analysis->trace, timeline, analysis->outside_calls);
}

const struct pattern counters_pattern = {.process = charge_counters};
