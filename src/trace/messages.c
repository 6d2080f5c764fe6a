/* Each side of a message mails a notice of its start to the other. Notices on one channel arrive in
 * the order of sending or posting, which is the order in which MPI matches them. */
#include "trace/matching_steps.h"

/* Notices are most of the memory beside the events. So a letter is cut into pages, each of which
 * starts with an anchor, and a notice holds only its steps from that. */
enum { PAGE_BYTES = 4096, NOTICE_MOST_BYTES = 88 };

struct __attribute__((packed)) anchor {
    ticks enter;
    uint32_t event;
};

static struct anchor anchor_of(const packet *letter, size_t offset)
{
    struct anchor anchor;
    memcpy(&anchor, letter->at + offset / PAGE_BYTES * PAGE_BYTES, sizeof anchor);
    return anchor;
}

/* Where the notice after this offset starts. */
static size_t next_notice(size_t offset)
{
    if (offset > 0 && offset % PAGE_BYTES + NOTICE_MOST_BYTES < PAGE_BYTES)
        return offset;
    return (offset + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES + sizeof(struct anchor);
}

static struct anchor start_notice(packet *out, const struct stop *stop)
{
    size_t start = next_notice(out->count);
    if (start > out->count) {
        RESERVE(*out, start);
        memset(out->at + out->count, 0, start - out->count);
        out->count = start - sizeof(struct anchor);
        pack_bytes(out, &(struct anchor){stop->call.enter, stop->event}, sizeof(struct anchor));
    }
    return anchor_of(out, start);
}

void messages_announce(struct matching *matching, const struct process *process,
                       struct queue *queues, const struct stop *stop)
{
    struct message_end end = process->ends.at[stop->reference];
    if (end.channel == NO_CHANNEL || (end.flags & END_CANCELLED))
        return;
    const struct channel *channel = &process->channels.values.at[end.channel];
    if (channel->peer == NONE)
        return;

    /* Until an end is settled, its offset is the link to the next in its queue. */
    struct queue *queue = &queues[end.channel];
    if (queue->first == NONE)
        queue->first = stop->reference;
    else
        matching->processes[process->id].offsets[queue->last] = stop->reference;
    queue->last = stop->reference;
    if (end.flags & END_PROBE)
        return;

    packet *out = mail_to(matching->notices, process->id, channel->peer);
    struct anchor anchor = start_notice(out, stop);
    pack(out, (uint64_t)channel->communicator << 1 | channel->direction);
    pack(out, channel->tag);
    size_t size_at = out->count;
    pack(out, 0);
    if (end.flags & END_MISSED) {
        pack(out, widened(&process->wide, end.bytes));
        return;
    }
    /* A receive does not know its size. */
    bool may_be_held = stop->kind == EVENT_RECEIVE_REQUEST ||
                       (stop->kind == EVENT_SEND_REQUEST &&
                        widened(&process->wide, end.bytes) >= LEAST_HELD_BYTES);
    struct comeback comeback =
        may_be_held
            ? comeback_after(matching->trace, stop, &matching->processes[process->id].search)
            : (struct comeback){0};
    pack(out, (uint64_t)stop->thread << 1 | (comeback.event != 0));
    pack(out, stop->event - anchor.event);
    pack_signed(out, stop->call.enter - anchor.enter);
    pack(out, stop->time - stop->call.enter);
    pack(out, stop->call.leave - stop->time);
    if (channel->direction == SENDING)
        pack(out, widened(&process->wide, end.bytes));
    if (comeback.event)
        pack_comeback(out, comeback, stop->event, stop->time);
    out->at[size_at] = out->count - size_at - 1;
    if (out->count >= NONE)
        fail("one rank sends another more than 150 million messages");
}

/* Gives `count` far ends to the first ends in the queue. More than one have no offset. A probe sees
 * the message that the receive after it takes. */
static void give_notice(const struct process *process, uint32_t *offsets, struct queue *queue,
                        uint32_t offset, uint64_t count, enum end_flag flag)
{
    while (count > 0 && queue->first != NONE) {
        uint32_t id = queue->first;
        struct message_end *end = &process->ends.at[id];
        if (end->flags & END_MISSED) {
            uint64_t left = widened(&process->wide, end->bytes) - queue->missed_taken;
            if (left > count) {
                queue->missed_taken += count;
                return;
            }
            queue->missed_taken = 0;
            count -= left;
        } else {
            count -= !(end->flags & END_PROBE);
            end->flags |= flag;
        }
        queue->first = offsets[id];
        offsets[id] = end->flags & END_MISSED ? NONE : offset;
    }
}

void messages_settle(struct matching *matching, const struct process *process, struct queue *queues)
{
    struct process_matches *matches = &matching->processes[process->id];
    size_t channels = process->channels.values.count;
    matches->letters = NEW(const struct letter *, channels);
    EACH (letter, matching->notices[process->id].in) {
        for (struct unpacker in = unpacker_of(&letter->bytes); unpack_more(&in);) {
            in.at = letter->bytes.at + next_notice(in.at - letter->bytes.at);
            uint64_t route = unpack(&in);
            uint32_t tag = unpack(&in), size = unpack(&in);
            uint64_t count = size ? 1 : unpack(&in);
            uint32_t channel = channel_find(process, !(route & 1), route >> 1, letter->from, tag);
            if (channel != NONE) {
                matches->letters[channel] = letter;
                give_notice(process, matches->offsets, &queues[channel],
                            size ? in.at - letter->bytes.at : NONE, count,
                            size ? 0 : END_FAR_MISSED);
            }
            in.at += size;
        }
    }
    for (size_t channel = 0; channel < channels; channel++)
        while (queues[channel].first != NONE)
            give_notice(process, matches->offsets, &queues[channel], NONE, UINT64_MAX, 0);
}

bool matching_far_end(const struct matching *matching, const struct process *process, uint32_t end,
                      struct far_end *far)
{
    const struct process_matches *matches = &matching->processes[process->id];
    if (matches->offsets[end] == NONE)
        return false;
    struct message_end near = process->ends.at[end];
    const struct letter *letter = matches->letters[near.channel];
    struct unpacker in = unpacker_of(&letter->bytes);
    in.at += matches->offsets[end];
    far->place.process = letter->from;
    uint64_t thread_and_flag = unpack(&in);
    far->place.thread = thread_and_flag >> 1;
    struct anchor anchor = anchor_of(&letter->bytes, matches->offsets[end]);
    far->place.event = anchor.event + unpack(&in);
    far->enter = anchor.enter + unpack_signed(&in);
    far->time = far->enter + unpack(&in);
    far->leave = far->time + unpack(&in);
    bool sends = process->channels.values.at[near.channel].direction == SENDING;
    far->bytes = sends ? widened(&process->wide, near.bytes) : unpack(&in);
    far->comeback = thread_and_flag & 1 ? unpack_comeback(&in, far->place.event, far->time)
                                        : (struct comeback){0};
    return true;
}
