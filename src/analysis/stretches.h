/* A sampled thread's life is a row of stretches: bursts and calls, which never nest. This steps
 * through them, for the analyses that set one thread's time against another's. */
#pragma once

#include "analysis/analysis.h"

/* As zeros, it lies before the first. */
struct stretch {
    uint32_t first, last; /* the events that bound it */
    ticks begin, end;
    bool is_call;
    enum role role; /* ROLE_NONE for a burst */
};

/* Returns false, and leaves the stretch alone, if it was the last. */
static inline bool stretch_next(const struct call_tree *tree, const struct location *location,
                                struct stretch *stretch)
{
    for (uint32_t event = stretch->last + 1; event < location->events.count; event++) {
        enum event_kind kind = event_kind(location, event);
        if (kind != EVENT_LEAVE && kind != EVENT_BURST)
            continue;
        bool is_call = kind == EVENT_LEAVE;
        *stretch = (struct stretch){stretch->last,
                                    event,
                                    event_time(location, stretch->last),
                                    event_time(location, event),
                                    is_call,
                                    is_call ? tree->paths.at[event_reference(location, event)].role
                                            : ROLE_NONE};
        return true;
    }
    return false;
}

static inline bool stretch_awaits_threads(const struct stretch *stretch)
{
    return stretch->role == ROLE_JOIN || stretch->role == ROLE_CONDITION_WAIT;
}
