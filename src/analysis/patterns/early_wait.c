/* A target waits for its last origin to complete. The complete is late from the last access on. */
#include "analysis/patterns/pattern.h"

static void find_wait(struct replay *replay, const struct window_step *step)
{
    const struct call *call = &step->call;
    if (step->kind != STEP_WAIT || (call->role != ROLE_WINDOW_WAIT && !replay_polls_wait(replay)))
        return;
    ticks end = smaller(step->awaited, call->leave);
    replay_add(replay, METRIC_EARLY_WAIT, end - call->enter);
    replay_add(replay, METRIC_LATE_COMPLETE, end - larger(step->last_access, call->enter));
}

const struct pattern early_wait_pattern = {.window = find_wait};
