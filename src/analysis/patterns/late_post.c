/* An origin waits for its last target to post, in whichever call of the epoch MPI chooses. */
#include "analysis/patterns/pattern.h"

static void find_wait(struct replay *replay, const struct window_step *step)
{
    const struct trace *trace = replay->analysis->trace;
    if (step->kind == STEP_START || step->kind == STEP_COMPLETE) {
        if (comes_before(trace, step->awaited, step->time))
            replay_add(replay, METRIC_SYNC_LATE_POST, step->awaited - step->call.enter);
    } else if (step_is_transfer(step) && !step->repeats_call &&
               comes_before(trace, step->awaited, step->call.leave)) {
        replay_add(replay, METRIC_COMM_LATE_POST, step->awaited - step->time);
    }
}

const struct pattern late_post_pattern = {.window = find_wait};
