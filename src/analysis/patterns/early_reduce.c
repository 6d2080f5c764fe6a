/* The root of a reduction or gather waits for the last sender. */
#include "analysis/patterns/pattern.h"

static void find_wait(struct replay *replay, const struct collective *part,
                      const struct meeting *meeting)
{
    if (replay->call.role != ROLE_N_TO_ONE || !meeting || meeting->latest.process == NONE)
        return;
    const struct stop *stop = replay->stop;
    ticks length = meeting->latest_begin - stop->begin;
    bool is_root = part->root == meeting->rank, counts = is_root && part->bytes_received;
    if (counts)
        replay_add(replay, METRIC_EARLY_REDUCE, smaller(length, stop->time - stop->begin));

    if (meeting->latest_begin < meeting->earliest_end) {
        uint32_t group = replay->analysis->trace->communicators.at[meeting->communicator].group;
        replay_point(replay, stop->event, SCOPE_GROUP, group, 0);
    } else if (is_root && length > 0) {
        replay_point(replay, stop->event, SCOPE_PROCESS, meeting->latest.process, 0);
        replay_far_point(replay, meeting->latest, SCOPE_ROOT, 0);
    } else {
        return;
    }
    replay_wait(replay, stop->event, WAIT_N_TO_ONE, length, meeting->latest)->is_silent = !counts;
}

const struct pattern early_reduce_pattern = {.collective = find_wait};
