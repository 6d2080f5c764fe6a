/* Creating, fencing and freeing a window wait for its last rank. A fence is early for as long as
 * others are still accessing this rank. */
#include "analysis/patterns/pattern.h"

static void link_as_barrier(struct replay *replay, const struct window_step *step)
{
    const struct trace *trace = replay->analysis->trace;
    uint32_t communicator = trace->windows.at[step->detail->id].communicator;
    replay_point(replay, step->event, SCOPE_GROUP, trace->communicators.at[communicator].group,
                 step->time - step->earliest_end);
    if (step->awaited > step->begin)
        replay_wait(replay, step->event, WAIT_BARRIER, step->awaited - step->begin, step->latest);
}

static void find_wait(struct replay *replay, const struct window_step *step)
{
    if (step->kind != STEP_COLLECTIVE || step->awaited == NEVER)
        return;
    /* Scalasca gives these waits no cause, and OTF2 input must have its results. */
    if (replay->analysis->trace->is_sampled)
        link_as_barrier(replay, step);
    ticks length = step->awaited - step->begin;
    if (length <= 0)
        return;
    enum role role = step->call.role;
    replay_add(replay,
               role == ROLE_FENCE         ? METRIC_WAIT_AT_FENCE
               : role == ROLE_WINDOW_FREE ? METRIC_WAIT_AT_FREE
                                          : METRIC_WAIT_AT_CREATE,
               length);
    if (step->last_access <= step->time)
        replay_add(replay, METRIC_EARLY_FENCE,
                   smaller(step->last_access - step->call.enter, length));
}

const struct pattern window_collective_pattern = {.window = find_wait};
