/* Notes messages for the chronicle, if one is kept. */
#include "analysis/patterns/pattern.h"

static void note_send(struct replay *replay, void *state, const struct message *message)
{
    (void)state;
    struct diary *diary = replay->timeline->diary;
    if (!diary || !replay_is_shown(replay))
        return;
    const struct process *process =
        &replay->analysis->trace->processes.at[replay->timeline->process];
    uint32_t channel = process->ends.at[message->end].channel;
    if (channel == NO_CHANNEL || process->channels.values.at[channel].peer == NONE)
        return;
    struct traffic *traffic = ENTRY(diary->traffic, process->channels.values.at[channel].peer, 0);
    traffic->messages++;
    traffic->bytes += message->bytes;
}

static void note_receive(struct replay *replay, void *state, const struct message *message)
{
    (void)state;
    struct diary *diary = replay->timeline->diary;
    if (!diary || !message->is_matched || !replay_is_shown(replay))
        return;
    struct noted_message noted = {message->far.time, replay->stop->time, message->far.place.process,
                                  message->far.place.thread, message->bytes};
    if (!diary->messages.count ||
        !are_close(diary, noted.received, LAST(diary->messages).received)) {
        PUSH(diary->messages, noted);
        diary->message_count = 1;
    } else if (scattered(message->end) * ++diary->message_count < 1) {
        LAST(diary->messages) = noted;
    }
}

const struct pattern diary_pattern = {
    .message = {[ON_SEND_START] = note_send, [ON_RECEIVE_FINISH] = note_receive},
};
