/* An origin waits for its last target to post, in whichever call of the epoch MPI chooses. */
#include "analysis/patterns/pattern.h"

static void find_wait(struct replay *replay, const struct window_step *step)
{
    if (!step_awaits_post(replay->analysis->trace, step))
        return;
    if (step_is_transfer(step))
        replay_add(replay, METRIC_COMM_LATE_POST, step->awaited - step->time);
    else
        replay_add(replay, METRIC_SYNC_LATE_POST, step->awaited - step->call.enter);
}

const struct pattern late_post_pattern = {.window = find_wait};
