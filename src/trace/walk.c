#include "trace/walk.h"

static inline bool stop_here(const struct trace *trace, struct stop *stop, uint32_t event,
                             uint32_t enter)
{
    const struct location *location = stop->location;
    stop->event = event;
    stop->next = event + 1;
    stop->kind = event_kind(location, event);
    stop->reference = event_reference(location, event);
    stop->time = event_time(location, event);
    if (stop->call.event != enter)
        stop->call = call_at(trace, location, enter);
    if (stop->kind == EVENT_LEAVE || stop->begin < stop->call.enter)
        stop->begin = stop->call.enter;
    return true;
}

static bool advance(const struct trace *trace, struct stop *stop)
{
    const struct location *location = stop->location;
    for (uint32_t event = stop->next; event < location->events.count; event++) {
        enum event_kind kind = event_kind(location, event);
        if (kind == EVENT_ENTER) {
            PUSH(stop->enters, event);
        } else if (kind == EVENT_LEAVE && stop->enters.count) {
            uint32_t enter = stop->enters.at[--stop->enters.count];
            enum role role = trace->tree.roles.at[event_reference(location, event)];
            if (role == ROLE_INIT || role == ROLE_FINALIZE)
                return stop_here(trace, stop, event, enter);
        } else if (kind == EVENT_COLLECTIVE_BEGIN) {
            stop->begin = event_time(location, event);
        } else if (kind <= EVENT_COLLECTIVE_END) {
            return stop_here(trace, stop, event, stop->enters.count ? LAST(stop->enters) : event);
        }
    }
    RELEASE(stop->enters);
    return false;
}

struct walk walk_start(const struct trace *trace, const struct process *process)
{
    struct walk walk = {.trace = trace};
    for (uint32_t thread = 0; thread < process->threads.count; thread++) {
        struct stop stop = {&process->threads.at[thread], thread, .begin = INT64_MIN,
                            .call.event = NONE};
        if (advance(trace, &stop))
            PUSH(walk.stops, stop);
    }
    return walk;
}

const struct stop *walk_next(struct walk *walk)
{
    if (walk->current && !advance(walk->trace, walk->current))
        *walk->current = walk->stops.at[--walk->stops.count];
    if (!walk->stops.count) {
        RELEASE(walk->stops);
        return walk->current = NULL;
    }
    walk->current = walk->stops.at;
    for (size_t i = 1; i < walk->stops.count; i++)
        if (walk->stops.at[i].time < walk->current->time)
            walk->current = &walk->stops.at[i];
    return walk->current;
}
