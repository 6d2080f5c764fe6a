/* Counts the bytes of puts and gets, and the pairs of ranks that synchronise on a window. */
#include "analysis/patterns/pattern.h"

static void count(struct replay *replay, const struct window_step *step)
{
    if (!event_is_shown(replay->timeline->location, step->event))
        return;
    if (step_is_transfer(step))
        replay_add(replay, step->kind == STEP_PUT ? METRIC_BYTES_PUT : METRIC_BYTES_GET,
                   (ticks)step->detail->value);
    replay_add(replay, METRIC_PAIR_SYNCS, step->partners);
    replay_add(replay, METRIC_UNNEEDED_SYNCS, (ticks)step->partners - step->needed_partners);
}

const struct pattern window_counts_pattern = {.window = count};
