#include "record/missed.h"

#include "record/calls.h"

#include <string.h>

static void write_mark(struct thread *thread, unsigned kind, const uint64_t numbers[4])
{
    if (!log_write_mark(&thread->writer, 0, kind, 4, numbers))
        recorder_drop_call();
}

static void vacate(struct thread *thread, struct missed_mark *mark)
{
    struct envelope envelope = mark->envelope;
    if (mark->kind)
        write_mark(thread, mark->kind,
                   (uint64_t[]){envelope.communicator, envelope.peer, envelope.tag, mark->number});
    mark->kind = 0;
}

static void note_recent(struct missed *missed, uint32_t slot)
{
    if (missed->recent_count < MISSED_MOST_RECENT)
        missed->recent[missed->recent_count++] = slot;
}

static void occupy(struct thread *thread, uint32_t slot, struct missed_mark mark)
{
    struct missed *missed = &thread->missed;
    vacate(thread, &missed->slots[slot]);
    missed->slots[slot] = mark;
    note_recent(missed, slot);
    if (!missed->is_used[slot])
        missed->used[missed->used_count++] = slot;
    missed->is_used[slot] = true;
}

static void count(struct thread *thread, enum control_mark kind, struct envelope envelope)
{
    enum { MOST_PROBES = 8 };
    uint64_t hash = hash_spread((uint64_t)envelope.communicator << 32 | envelope.peer);
    uint32_t slot = hash_spread(hash ^ envelope.tag) >> (64 - MISSED_SLOT_BITS);
    for (int i = 0; i < MOST_PROBES && thread->missed.slots[slot].kind; i++) {
        struct missed_mark *mark = &thread->missed.slots[slot];
        if (mark->kind == kind && memcmp(&mark->envelope, &envelope, sizeof envelope) == 0) {
            mark->number++;
            note_recent(&thread->missed, slot);
            return;
        }
        slot = (slot + 1) % MISSED_SLOTS;
    }
    occupy(thread, slot, (struct missed_mark){kind, envelope, 1});
}

struct site *missed_begin_call(struct thread *thread, struct call_type *type)
{
    static const char of_windows[] = "MPI_Win_";
    struct missed *missed = &thread->missed;
    if (strncmp(type->name, of_windows, sizeof of_windows - 1) == 0)
        count(thread, MARK_MISSED_WINDOWS, (struct envelope){0});
    missed->type = type;
    missed->recent_count = 0;
    missed->follows_collective = false;
    missed->site.path = LOG_PATH_PARTIAL;
    missed->site.family = type->family;
    return &missed->site;
}

static uint32_t slot_of_request(uint64_t request)
{
    return MISSED_SLOTS + request % MISSED_SLOTS;
}

/* A receive counts when it finishes: until then it may be cancelled, or its source be unknown. */
static void finish(struct thread *thread, const struct diverted_operation *operation)
{
    struct missed_mark *post = &thread->missed.slots[slot_of_request(operation->request)];
    struct envelope source = operation->envelope;
    bool is_cancelled = operation->kind == OPERATION_CANCELLED;
    if (post->kind && post->number == operation->request) {
        post->kind = 0;
        source.communicator = post->envelope.communicator;
        if (!is_cancelled)
            count(thread, MARK_MISSED_RECEIVES, source.peer == LOG_NONE ? post->envelope : source);
    } else if (is_cancelled || source.peer != LOG_NONE) {
        write_mark(thread, MARK_MISSED_FINISH,
                   (uint64_t[]){operation->request, source.peer, source.tag, is_cancelled});
    }
}

void missed_count(struct thread *thread, const struct diverted_operation *operation)
{
    struct envelope envelope = operation->envelope;
    bool starts_collective = thread->missed.follows_collective; /* see mpi_marks.h */
    thread->missed.follows_collective = operation->kind == OPERATION_COLLECTIVE;
    switch (operation->kind) {
    case OPERATION_SEND:
    case OPERATION_SEND_START:
        count(thread, MARK_MISSED_SENDS, envelope);
        break;
    case OPERATION_RECEIVE:
        count(thread, MARK_MISSED_RECEIVES, envelope);
        break;
    case OPERATION_POST:
        if (starts_collective)
            count(thread, MARK_MISSED_COLLECTIVES,
                  (struct envelope){envelope.communicator, LOG_NONE, envelope.tag});
        else
            occupy(thread, slot_of_request(operation->request),
                   (struct missed_mark){MARK_MISSED_POST, envelope, operation->request});
        break;
    case OPERATION_COMPLETE:
    case OPERATION_CANCELLED:
        finish(thread, operation);
        break;
    case OPERATION_COLLECTIVE:
        count(thread, MARK_MISSED_COLLECTIVES,
              (struct envelope){envelope.communicator, sites_call_number(thread->missed.type), 0});
        break;
    case OPERATION_PROBE:
        break;
    }
}

void missed_take_back(struct thread *thread)
{
    struct missed *missed = &thread->missed;
    while (missed->recent_count > 0) {
        struct missed_mark *mark = &missed->slots[missed->recent[--missed->recent_count]];
        if (mark->kind == MARK_MISSED_POST || --mark->number == 0)
            mark->kind = 0;
    }
}

void missed_flush(struct thread *thread)
{
    struct missed *missed = &thread->missed;
    while (missed->used_count > 0) {
        uint32_t slot = missed->used[--missed->used_count];
        vacate(thread, &missed->slots[slot]);
        missed->is_used[slot] = false;
    }
}
