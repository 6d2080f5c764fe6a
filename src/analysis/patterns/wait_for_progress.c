/* An origin waits until its passive target calls MPI, and so lets it serve the request. */
#include "analysis/patterns/pattern.h"

static void find_wait(struct replay *replay, const struct window_step *step)
{
    replay_add(replay, step_is_transfer(step) ? METRIC_COMM_PROGRESS : METRIC_SYNC_PROGRESS,
               step->target_ready - larger(step->lock_free, step->call.enter));
}

const struct pattern wait_for_progress_pattern = {.window = find_wait};
