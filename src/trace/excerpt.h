/* Cuts a trace down to a window of time. No event goes away: those outside move to the nearer edge,
 * where they take no time and are not counted. So calls are clipped, waits are their part inside,
 * and messages and collectives match as they do in the whole. */
#pragma once

#include "trace/matching.h"

/* In seconds from the run's start. `to` may be infinite. */
struct excerpt {
    double from, to;
};

/* Takes the matching of the whole, and returns that of the window. Fails if the window holds none
 * of the run. */
struct matching *excerpt_cut(struct matching *whole, struct excerpt excerpt);

/* Whether all of a call lies before the window, or after it. */
static inline bool call_is_hidden(const struct location *location, uint32_t enter)
{
    return event_leave(location, enter) < location->hidden_before ||
           enter >= location->events.count - location->hidden_after;
}

/* Whether a call may have lost one of its ends. */
static inline bool excerpt_clips(const struct trace *trace, const struct call *call)
{
    return trace->is_excerpt &&
           (call->enter <= trace->excerpt.begin || call->leave >= trace->excerpt.end);
}

/* Of a send that finishes in such a call: whether the whole call lasted until the receive was
 * posted, and waited for no sender. The clipped times no longer tell. */
static inline bool excerpt_held_send(const struct process *process, uint32_t end)
{
    return map_find(&process->held_sends, end, 0) != NONE;
}
