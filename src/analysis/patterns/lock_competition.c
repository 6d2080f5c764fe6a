/* An origin waits until another releases a lock on the same target's window. */
#include "analysis/patterns/pattern.h"

static void find_wait(struct replay *replay, const struct window_step *step)
{
    replay_add(replay, step_is_transfer(step) ? METRIC_COMM_LOCK : METRIC_SYNC_LOCK,
               step->lock_free - step->call.enter);
}

const struct pattern lock_competition_pattern = {.window = find_wait};
