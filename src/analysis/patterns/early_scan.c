/* A member of a scan waits for the last of the ranks below it. */
#include "analysis/patterns/pattern.h"

static void find_wait(struct replay *replay, const struct collective *part,
                      const struct meeting *meeting)
{
    const struct stop *stop = replay->stop;
    if (replay->call.role == ROLE_SCAN && meeting && (part->bytes_sent || part->bytes_received))
        replay_add(replay, METRIC_EARLY_SCAN,
                   smaller(meeting->latest_begin, stop->time) - stop->begin);
}

const struct pattern early_scan_pattern = {.collective = find_wait};
