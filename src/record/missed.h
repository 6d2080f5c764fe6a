/* Counts the messages and collectives that go by while a thread is stopped. They are matched by
 * their order, and ranks do not stop and start at the same place in it. The thread is held. */
#pragma once

#include "format/log_records.h"
#include "record/sites.h"

enum { MISSED_SLOT_BITS = 9, MISSED_SLOTS = 1 << MISSED_SLOT_BITS, MISSED_MOST_RECENT = 64 };

/* A mark that is yet to be written. */
struct missed_mark {
    uint32_t kind; /* 0 in a free slot */
    struct envelope envelope;
    uint64_t number; /* a count or a request */
};

struct missed {
    struct call_type *type;  /* of the present call */
    struct site site;        /* stands for every site */
    bool follows_collective; /* the last operation of this call was one */
    uint32_t recent_count;
    uint16_t recent[MISSED_MOST_RECENT]; /* the slots that the present call has counted in */
    uint32_t used_count;
    uint16_t used[2 * MISSED_SLOTS];
    bool is_used[2 * MISSED_SLOTS];
    struct missed_mark slots[2 * MISSED_SLOTS]; /* counts, and then receives under way */
};

struct site *missed_begin_call(struct thread *thread, struct call_type *type);
void missed_count(struct thread *thread, const struct diverted_operation *operation);

/* Forgets what the present call has counted, since it has failed. */
void missed_take_back(struct thread *thread);

void missed_flush(struct thread *thread);
