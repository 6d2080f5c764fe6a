#include "trace/comeback.h"

/* Of those that drive MPI. This bounds the cost of requests that stay open for long. */
enum { MOST_CALLS = 128 };

static const double least_absence_seconds = 20e-6;

static bool finishes(const struct stop *start, uint32_t event)
{
    const struct location *location = start->location;
    enum event_kind kind = event_kind(location, event);
    uint32_t reference = event_reference(location, event);
    if (start->kind != EVENT_COLLECTIVE_END)
        return (kind == EVENT_SEND_COMPLETE || kind == EVENT_RECEIVE_COMPLETE) &&
               reference == start->reference;
    return kind == EVENT_COLLECTIVE_END &&
           location->collectives.at[reference].phase == COLLECTIVE_FINISHES &&
           location->collectives.at[reference].request ==
               location->collectives.at[start->reference].request;
}

struct comeback comeback_after(const struct trace *trace, const struct stop *stop,
                               struct last_search *last)
{
    const struct location *location = stop->location;
    if (!trace->is_sampled || (stop->thread == last->thread && stop->event < last->until))
        return last->found;
    *last = (struct last_search){.thread = stop->thread};
    ticks left = stop->call.leave,
          longest = (ticks)(least_absence_seconds * trace->ticks_per_second);
    uint32_t enter = stop->call.event, calls = 0;
    bool has_received = false, is_finished = false, was_finished = false;
    for (uint32_t event = stop->event + 1; event < location->events.count && calls < MOST_CALLS;
         event++) {
        enum event_kind kind = event_kind(location, event);
        enter = kind == EVENT_ENTER ? event : enter;
        has_received |= kind == EVENT_RECEIVE;
        is_finished |= finishes(stop, event);
        if (kind != EVENT_LEAVE)
            continue;
        /* A call that only starts something, or asks something, need move nothing. */
        enum role role = trace->tree.roles.at[event_reference(location, event)];
        bool is_wait = role == ROLE_WAIT_ONE || role == ROLE_WAIT_MANY;
        if (was_finished && !is_wait)
            break;
        if (role_is_mpi(role) && (role != ROLE_MPI || has_received || is_finished)) {
            ticks time = event_time(location, enter);
            if (time - left > longest) {
                longest = time - left;
                *last = (struct last_search){{enter + 1, time}, stop->thread, enter};
            }
            left = event_time(location, event);
            calls++;
        }
        /* Otherwise the waits that follow are searched too, for the requests that they finish. */
        if (is_finished && last->found.event)
            break;
        was_finished = is_finished;
        has_received = false;
    }
    last->until = last->found.event ? last->until : enter;
    return last->found;
}
