/* Matches messages and collectives. Afterwards each process knows, without looking at another's
 * events, where the far end of each of its messages started, and when the other members of each of
 * its collectives came and went. */
#pragma once

#include "trace/comeback.h"
#include "trace/workers.h"

/* An event of any process. */
struct place {
    uint32_t process, thread, event;
};

static inline void pack_place(packet *out, struct place place)
{
    pack(out, place.process);
    pack(out, place.thread);
    pack(out, place.event);
}

static inline struct place unpack_place(struct unpacker *in)
{
    struct place place = {.process = unpack(in)};
    place.thread = unpack(in);
    place.event = unpack(in);
    return place;
}

/* The event that sent a message, or posted its receive. */
struct far_end {
    struct place place;
    ticks enter, time, leave; /* of the call that holds it, and its own */
    uint64_t bytes;           /* the sender's */
    struct comeback comeback; /* if it is a request that may be large */
};

/* One collective operation, as a member sees it. MPI_Init and MPI_Finalize are among them. */
struct meeting {
    uint32_t communicator, rank;
    struct place latest; /* the end of the awaited member that began last; process NONE if none */
    ticks latest_begin;  /* the root's for 1-to-N, and among the lower ranks for a scan */
    ticks earliest_end;  /* in a file's collective, the end of the latest */
    struct place last_back; /* the last comeback of the others, if it is non-blocking; or NONE */
    ticks last_back_time;
    uint32_t sequence;         /* among the communicator's */
    uint32_t present, awaited; /* members in the trace, and those of them that others wait for */
    bool is_joint; /* of one group, and no member left before the last awaited one came */
    bool is_awaited;
    bool may_wait;  /* this member gets something from the awaited ones */
    bool must_wait; /* from every one of them, so it cannot end before they have begun */
};

struct process_matches {
    uint32_t *offsets; /* by message end: where its far end is in the channel's letter, or NONE */
    const struct letter **letters; /* by channel */
    struct unpacker *replies;      /* by letter */
    TABLE(uint32_t) sequences;     /* by communicator: the collectives so far */
    struct last_search search;
    bool saw_early_end; /* as a host: a member that must wait has not */
};

struct matching {
    struct trace *trace;
    struct mailbox *notices, *arrivals, *replies;
    struct process_matches *processes;
};

struct matching *matching_new(struct trace *trace);

/* Frees one, and matches again. It holds times, so this is due when those have changed. */
struct matching *matching_renew(struct matching *old);

/* Returns false if the message has no far end in the trace. */
bool matching_far_end(const struct matching *matching, const struct process *process, uint32_t end,
                      struct far_end *far);

/* Call it for every stop of one walk that is no message's. Returns false if the operation has no
 * members to wait for. */
bool matching_next_meeting(struct matching *matching, const struct process *process,
                           const struct stop *stop, struct meeting *meeting);

/* Frees all that it holds about one process. */
void matching_release(struct matching *matching, const struct process *process);
