/* Aligns the clocks of a trace's processes from its messages and collectives, so that no effect
 * comes before its cause. See docs/clocks.md. */
#pragma once

#include "trace/matching.h"

/* Changes nothing in a consistent trace; in another it moves events and adds a note. Every worker
 * must call it. Finding out takes a matching, so it returns that, valid for the times as they end
 * up and not yet used. */
struct matching *clocks_align(struct trace *trace);

/* Whether a call that sends cannot end before its receive is posted. */
static inline bool clocks_is_handshake(const struct trace *trace, const struct call *call)
{
    return call->role == ROLE_SEND &&
           strcmp(call_tree_name(&trace->tree, call->path), "MPI_Ssend") == 0;
}

/* Whom clocks_walk tells of a process's collectives that have members, and of its messages. */
struct clock_witness {
    void (*meeting)(void *context, const struct stop *, const struct meeting *);
    void (*message)(void *context, const struct stop *);
};

static inline void clocks_walk(struct matching *matching, const struct process *process,
                               struct clock_witness witness, void *context)
{
    struct walk walk = walk_start(matching->trace, process);
    struct meeting meeting;
    for (const struct stop *stop; (stop = walk_next(&walk));)
        if (stop->kind != EVENT_LEAVE && stop->kind != EVENT_COLLECTIVE_END)
            witness.message(context, stop);
        else if (matching_next_meeting(matching, process, stop, &meeting))
            witness.meeting(context, stop, &meeting);
}

/* The steps, which have a file each. Both use up the matching. */

/* Corrects each clock's offset and drift. Adds to `moved`, by process, how far its first and its
 * last event went. */
void clocks_fit(struct matching *matching, double (*moved)[2]);

/* Delays each event that still comes before its cause. Returns the longest delay. */
ticks clocks_repair(struct matching *matching);
