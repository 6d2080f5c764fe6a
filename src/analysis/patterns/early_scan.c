/* A member of a scan waits for the last of the ranks below it. Scalasca gives that wait no cause,
 * and OTF2 input must have its results. */
#include "analysis/patterns/pattern.h"

static void find_wait(struct replay *replay, const struct collective *part,
                      const struct meeting *meeting)
{
    const struct stop *stop = replay->stop;
    if (replay->call.role != ROLE_SCAN || !meeting || !(part->bytes_sent || part->bytes_received) ||
        meeting->latest_begin <= stop->begin)
        return;
    ticks length = smaller(meeting->latest_begin, stop->time) - stop->begin;
    replay_add(replay, METRIC_EARLY_SCAN, length);
    if (replay->analysis->trace->is_sampled && length > 0 && meeting->latest.process != NONE) {
        replay_wait(replay, stop->event, WAIT_SCAN, length, meeting->latest);
        replay_point(replay, stop->event, SCOPE_PROCESS, meeting->latest.process, 0);
        replay_far_point(replay, meeting->latest, SCOPE_PROCESS, 0);
    }
}

const struct pattern early_scan_pattern = {.collective = find_wait};
