/* A pattern subscribes to the replay of a process's communication, and finds one kind of thing in
 * it. To add one, write its file and list it in patterns.def. */
#pragma once

#include "analysis/chronicle.h"
#include "trace/windows/windows.h"

/* Where the replay stands on one thread. */
struct replay {
    struct analysis *analysis;
    struct mailbox *causes;
    struct timeline *timeline;
    struct call call;
    const struct stop *stop; /* not at the end of a call */
    bool call_has_waited;    /* an earlier pattern has found a wait in this call */
};

struct message {
    uint32_t event, end;
    uint32_t peer_rank;
    uint64_t bytes;
    bool is_cancelled, is_matched;
    bool is_far_missed; /* the other side was stopped */
    struct far_end far; /* if it is matched */
};

enum moment { ON_SEND_START, ON_SEND_FINISH, ON_RECEIVE_FINISH, ON_PROBE, MOMENT_COUNT };

/* Any function may be NULL. Each thread has a state of its own, which starts as zeros. */
struct pattern {
    /* For a pattern that needs no other process: called once for each, before its replay. */
    void (*process)(struct analysis *, const struct process *);

    size_t state_size;
    void (*message[MOMENT_COUNT])(struct replay *, void *state, const struct message *);
    /* `part` is NULL in MPI_Init and MPI_Finalize, and `meeting` if there is no one to wait for. */
    void (*collective)(struct replay *, const struct collective *part, const struct meeting *);
    /* A non-blocking one is told of at its start, and here again with the same meeting. */
    void (*collective_finish)(struct replay *, void *state, const struct collective *part,
                              const struct meeting *);
    /* After the last such event in a call. */
    void (*call_end)(struct replay *, void *state);

    /* One-sided communication has a replay of its own, without states or stops. */
    void (*window)(struct replay *, const struct window_step *);
};

#define PATTERN(name) extern const struct pattern name##_pattern;
#include "analysis/patterns/patterns.def"
#undef PATTERN

/* Adds to a metric, on the present call. */
static inline void replay_add(struct replay *replay, enum metric metric, ticks value)
{
    timeline_add(replay->timeline, metric, replay->call.path, (double)value);
    if (replay->timeline->diary && unit_of(metric) == UNIT_WAITING)
        diary_note_wait(replay->timeline, &replay->call, metric, value, NONE);
}

/* Whether the present event is to be counted. Times need no such care: an excerpt clips them. */
static inline bool replay_is_shown(const struct replay *replay)
{
    return event_is_shown(replay->stop->location, replay->stop->event);
}

/* In Nacre's own runs, a test that succeeds holds the loop of polls that led up to it. */
static inline bool replay_polls_wait(const struct replay *replay)
{
    return replay->analysis->trace->is_sampled;
}

/* Notes a point of the present call. */
void replay_point(struct replay *replay, uint32_t event, enum scope scope, uint32_t partner,
                  ticks tail);

/* Notes that the present call waited for a point elsewhere. The result is valid until the next. */
struct wait *replay_wait(struct replay *replay, uint32_t event, enum wait_kind kind, ticks length,
                         struct place cause);

/* Notes a point of another process, with this one as its partner. */
void replay_far_point(struct replay *replay, struct place place, enum scope scope, ticks tail);
