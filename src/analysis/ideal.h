/* Replays the run on an ideal network: every MPI call takes no time, but still waits for what it
 * depends on. A thread's position is its time outside MPI calls, so a replay with some computation
 * shortened needs only other positions. */
#pragma once

#include "analysis/analysis.h"
#include "trace/retiming.h"

/* Goes forward over a location, and leaves out its MPI calls. */
struct odometer {
    uint32_t next;
    ticks skipped, last_leave;
};

/* Events must be asked for in order. */
static inline ticks odometer_read(struct odometer *odometer, const struct call_tree *tree,
                                  const struct location *location, uint32_t event)
{
    uint32_t next = odometer->next;
    for (; next <= event; next++) {
        if (event_kind(location, next) != EVENT_ENTER)
            continue;
        uint32_t leave = event_leave(location, next);
        if (role_is_mpi(tree->paths.at[event_reference(location, leave)].role)) {
            odometer->last_leave = event_time(location, leave);
            odometer->skipped += odometer->last_leave - event_time(location, next);
            next = leave;
        }
    }
    odometer->next = next;
    return next > event + 1 ? odometer->last_leave - odometer->skipped
                            : event_time(location, event) - odometer->skipped;
}

/* One end of the span that is measured. */
struct milestone {
    ticks time, position;
    bool is_known;
};

/* What the pattern `dependencies` finds out about one timeline. */
struct course {
    struct odometer odometer;
    struct script script;
    struct odometer window_odometer; /* windows are replayed in a pass of their own */
    struct script window_script;
    struct milestone start, finish; /* the leave of MPI_Init, and the enter of MPI_Finalize */
};

/* From a process's MPI_Init to its MPI_Finalize, or as much of that as there is. */
struct period ideal_span(const struct analysis *analysis, const struct process *process);

/* Completes each course's milestones, uses up its script, and returns the length of the run. */
ticks ideal_replay(struct analysis *analysis);

/* The ranks, or else the first process. */
static inline bool ideal_includes(const struct trace *trace, const struct process *process)
{
    return process->id < larger(1, trace->rank_count);
}
