/* The members of a broadcast or scatter wait for its root. */
#include "analysis/patterns/pattern.h"

static void find_wait(struct replay *replay, const struct collective *part,
                      const struct meeting *meeting)
{
    const struct stop *stop = replay->stop;
    if (replay->call.role != ROLE_ONE_TO_N || !meeting || meeting->latest_begin <= stop->begin)
        return;
    if (part->bytes_received)
        replay_add(replay, METRIC_LATE_BROADCAST,
                   smaller(meeting->latest_begin, stop->time) - stop->begin);
    replay_wait(replay, stop->event, WAIT_ONE_TO_N, meeting->latest_begin - stop->begin,
                meeting->latest);
    replay_point(replay, stop->event, SCOPE_PROCESS, meeting->latest.process, 0);
    replay_far_point(replay, meeting->latest, SCOPE_PROCESS, 0);
}

const struct pattern late_broadcast_pattern = {.collective = find_wait};
