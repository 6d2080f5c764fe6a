/* Creating, fencing and freeing a window wait for its last rank. A fence is early for as long as
 * others are still accessing this rank. */
#include "analysis/patterns/pattern.h"

static void find_wait(struct replay *replay, const struct window_step *step)
{
    ticks length = step->awaited - step->begin;
    if (step->kind != STEP_COLLECTIVE || length <= 0)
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
