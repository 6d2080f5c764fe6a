/* Counts messages, collectives and their bytes. */
#include "analysis/patterns/pattern.h"

static void count_send(struct replay *replay, void *state, const struct message *message)
{
    (void)state;
    if (!replay_is_shown(replay))
        return;
    replay_add(replay, message->bytes ? METRIC_COMMS_SEND : METRIC_SYNCS_SEND, 1);
    replay_add(replay, METRIC_BYTES_SENT, (ticks)message->bytes);
    replay_add(replay, METRIC_UNMATCHED,
               !message->is_far_missed && !message->is_matched && !message->is_cancelled);
}

static void count_receive(struct replay *replay, void *state, const struct message *message)
{
    (void)state;
    if (!replay_is_shown(replay))
        return;
    replay_add(replay, message->bytes ? METRIC_COMMS_RECV : METRIC_SYNCS_RECV, 1);
    replay_add(replay, METRIC_BYTES_RCVD, (ticks)message->bytes);
    replay_add(replay, METRIC_UNMATCHED, !message->is_far_missed && !message->is_matched);
}

static void count_collective(struct replay *replay, const struct collective *part,
                             const struct meeting *meeting)
{
    static const enum metric by_direction[2][2] = {{METRIC_SYNCS_COLL, METRIC_COMMS_CDST},
                                                   {METRIC_COMMS_CSRC, METRIC_COMMS_CXCH}};
    (void)meeting;
    if (!part || !replay_is_shown(replay))
        return;
    replay_add(replay, by_direction[part->bytes_sent > 0][part->bytes_received > 0], 1);
    replay_add(replay, METRIC_BYTES_COUT, (ticks)part->bytes_sent);
    replay_add(replay, METRIC_BYTES_CIN, (ticks)part->bytes_received);
}

const struct pattern counts_pattern = {
    .message = {[ON_SEND_START] = count_send, [ON_RECEIVE_FINISH] = count_receive},
    .collective = count_collective,
};
