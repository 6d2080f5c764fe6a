/* The events of one location (a thread), at eight bytes each, in order of time. Enters and leaves
 * always pair up: the readers mend what does not. */
#pragma once

#include "base/memory.h"
#include "format/placement_marks.h"
#include "trace/roles.h"

typedef int64_t ticks;

struct period {
    ticks begin, end;
};

/* Each event has one number, its reference. */
enum event_kind {
    EVENT_ENTER,            /* how many events later its leave is; see event_leave */
    EVENT_LEAVE,            /* the call's path */
    EVENT_SEND,             /* the message end, here and in the next six */
    EVENT_SEND_REQUEST,     /* a non-blocking send starts */
    EVENT_SEND_COMPLETE,    /* and finishes */
    EVENT_RECEIVE,          /* a blocking receive */
    EVENT_RECEIVE_REQUEST,  /* a non-blocking receive is posted */
    EVENT_RECEIVE_COMPLETE, /* and finishes */
    EVENT_PROBE,            /* a blocking probe sees the message that the next receive will take */
    EVENT_COLLECTIVE_BEGIN, /* none */
    EVENT_COLLECTIVE_END,   /* the collective */
    EVENT_SAMPLE,           /* the sample */
    EVENT_BURST,            /* computation that only samples describe ends; the analysis sets it */
    EVENT_BOUND,            /* the time since the last enter, leave or bound belongs to this path */
    EVENT_PROFILE_BOUND,    /* the same, but for the metric of time alone */
    EVENT_DETAIL,           /* the detail, which has a kind of its own */
};

enum { EVENT_KIND_BITS = 4, EVENT_MOST_REFERENCE = (1 << (32 - EVENT_KIND_BITS)) - 1 };

struct event {
    uint32_t stamp; /* ticks since the first event of its block, or a wide number */
    uint32_t word;
};

enum { EVENT_BLOCK = 64 };

/* The rare number that needs more than 31 bits is kept in a side table. */
#define WIDE 0x80000000U
typedef ARRAY(uint64_t) wide_table;

uint32_t widen(wide_table *table, uint64_t value);

static inline uint32_t narrow(wide_table *table, uint64_t value)
{
    return value < WIDE ? value : widen(table, value);
}

static inline uint64_t widened(const wide_table *table, uint32_t value)
{
    return value < WIDE ? value : table->at[value - WIDE];
}

/* A non-blocking collective has an end in the call that starts it, and another in the one that
 * finishes it. */
enum collective_phase {
    COLLECTIVE_BLOCKS,
    COLLECTIVE_STARTS,
    COLLECTIVE_FINISHES,
    COLLECTIVE_MISSED, /* it stands for `bytes_sent` that went by while the thread was stopped */
};

struct collective {
    uint32_t communicator;
    uint32_t root; /* a rank in it, or NONE */
    uint64_t bytes_sent, bytes_received;
    enum collective_phase phase : 8;
    enum role role : 8; /* of its blocking form, if it is non-blocking */
    uint32_t request;   /* the same in both phases */
};

struct sample {
    uint32_t path;
    uint32_t switches; /* involuntary ones since the sample before */
    ticks cpu;         /* since the thread began */
};

/* Events that are too rare to need a compact form. */
enum detail_kind {
    /* These two follow an enter at once, in this order. */
    DETAIL_VISITS, /* the call counts as `value` visits: failed polls, or 0 for one resumed */
    DETAIL_STUB,   /* its time shows again on path `id`; with `flag`, a visit on all its callers */

    DETAIL_CANCELLED, /* `id` is the message end */
    DETAIL_TESTED,
    DETAIL_BLANK,  /* in place of a sample outside an excerpt */
    DETAIL_MISSED, /* the next event stands for `value` that went by while the thread was stopped */
    DETAIL_COUNTER, /* `id` is the counter, and `reading` its value */

    DETAIL_FORK, /* `value` threads were requested */
    DETAIL_JOIN,
    DETAIL_TEAM_BEGIN, /* `id` is the team, among the process's; NONE if its fork is unknown */
    DETAIL_TEAM_END,
    DETAIL_LOCK_ACQUIRE, /* `id` is the lock, `flag` its paradigm, and `value` counts acquisitions
                          */
    DETAIL_LOCK_RELEASE,
    DETAIL_LOCK_TIMEOUT, /* a wait for it has ended, and it is still held */
    DETAIL_TASK_CREATE,  /* `value` is the task */
    DETAIL_TASK_SWITCH,  /* the `id` leaves before it only suspend the task that ran */
    DETAIL_TASK_COMPLETE,
    DETAIL_IDLED, /* for `value` ticks, due to this call's path; `flag` is set inside a region */
    DETAIL_THREAD_CREATE, /* `value` is the thread's serial number */
    DETAIL_THREAD_BEGIN,
    DETAIL_THREAD_END,
    DETAIL_THREAD_WAIT,

    /* `value` bytes of the process's file `id`; `flag` is set if a read must wait for a writer. */
    DETAIL_READ,
    DETAIL_WRITE,
    DETAIL_SYNC,

    /* One-sided communication: `id` is the window, and `peer` the target process or NONE. */
    DETAIL_PUT, /* of `value` bytes; `operation` is its id; an accumulate is a put too */
    DETAIL_GET,
    DETAIL_TRANSFER_END, /* of `operation` */
    DETAIL_GROUP_SYNC,   /* `peer` is the group; `flag` is set if it ends an epoch */
    DETAIL_WINDOW_BEGIN, /* of a collective; no window yet */
    DETAIL_WINDOW_END,
    DETAIL_WINDOW_LOCK, /* `flag` is set if it is exclusive; a `peer` of NONE is all of them */
    DETAIL_WINDOW_UNLOCK,
};

/* The flag of a counter's reading that says where it belongs: `peer` is the path, or NONE for none.
 * In a gauge's mean it then weighs as `operation` readings. */
enum { READING_HAS_PATH = 1 };

static inline bool detail_is_io(enum detail_kind kind)
{
    return kind >= DETAIL_READ && kind <= DETAIL_SYNC;
}

/* OTF2's numbers. A recorded run does not count the acquisitions of pthreads' locks, and gives 0.
 */
enum { PARADIGM_OPENMP = 3, PARADIGM_PTHREAD = 7 };

struct detail {
    enum detail_kind kind : 16;
    uint16_t flag;
    uint32_t id, peer, operation;
    union {
        uint64_t value;
        double reading;
    };
};

static inline bool detail_has_path(const struct detail *detail)
{
    return detail->kind == DETAIL_COUNTER && detail->flag == READING_HAS_PATH &&
           detail->peer != NONE;
}

enum location_kind {
    LOCATION_THREAD,
    LOCATION_WORKER,  /* an OpenMP thread, which exists only for its teams */
    LOCATION_CREATED, /* a pthread, in a trace that says who created it */
    LOCATION_DEVICE,  /* a stream of an accelerator */
    LOCATION_METRIC,  /* it has counters alone */
};

/* Where a sampled thread ran. */
struct placement {
    uint64_t cpus[CPU_MASK_WORDS]; /* those that it was last allowed */
    uint64_t switches;             /* involuntary ones */
    struct period active;          /* from an early sample to a late one; set by the analysis */
    ticks core_wait;               /* ready to run, with no CPU free */
};

static inline void placement_add_cpus(struct placement *sum, const struct placement *part)
{
    for (int i = 0; i < CPU_MASK_WORDS; i++)
        sum->cpus[i] |= part->cpus[i];
}

/* 0 if they are not known. */
static inline int placement_count_cpus(const struct placement *placement)
{
    int count = 0;
    for (int i = 0; i < CPU_MASK_WORDS; i++)
        count += __builtin_popcountll(placement->cpus[i]);
    return count;
}

enum direction { SENDING, RECEIVING };

enum { ANY_PEER = NONE - 1 };

/* A message that a call which never returned was waiting for. */
struct awaited {
    enum direction direction;
    uint32_t peer; /* a process, ANY_PEER, or NONE if it is not in the trace */
    uint32_t tag;  /* NONE for any */
    uint32_t end;  /* NONE for a blocking receive, which has none yet */
};

typedef ARRAY(struct awaited) awaited_array;

/* Whether the thread was still alive where its log stops. */
enum cut { CUT_NOT, CUT_OUTSIDE_CALLS, CUT_IN_CALL, CUT_UNTRACED };

struct location {
    ARRAY(struct event) events;
    ARRAY(ticks) block_times;
    wide_table wide;
    ARRAY(struct collective) collectives;
    ARRAY(struct sample) samples;
    ARRAY(struct detail) details;
    enum location_kind kind;
    const char *name; /* or NULL */
    ticks begin, end;
    uint32_t hidden_before, hidden_after; /* how many events lie outside an excerpt */
    bool is_sampled;                      /* all time outside calls is in bursts */
    bool names_contexts;                  /* its OTF2 records have whole call paths, not regions */
    ticks cpu;                            /* of a sampled location, at its end */
    struct placement placement;
    enum cut cut;
    awaited_array awaited;
    uint32_t awaited_collective; /* a non-blocking one: its place among `collectives`, plus 1 */
    id_array open;               /* while it is read: the enters that have no leave yet */
};

static inline enum event_kind event_kind(const struct location *location, uint32_t event)
{
    return location->events.at[event].word & ((1 << EVENT_KIND_BITS) - 1);
}

static inline uint32_t event_reference(const struct location *location, uint32_t event)
{
    return location->events.at[event].word >> EVENT_KIND_BITS;
}

static inline ticks event_time(const struct location *location, uint32_t event)
{
    return location->block_times.at[event / EVENT_BLOCK] +
           (ticks)widened(&location->wide, location->events.at[event].stamp);
}

/* Whether it shows that a message has come. */
static inline bool event_is_arrival(enum event_kind kind)
{
    return kind == EVENT_RECEIVE || kind == EVENT_RECEIVE_COMPLETE;
}

/* Whether it counts: see excerpt.h. */
static inline bool event_is_shown(const struct location *location, uint32_t event)
{
    return event >= location->hidden_before &&
           event < location->events.count - location->hidden_after;
}

uint32_t event_distant_leave(const struct location *location, uint32_t enter);

static inline uint32_t event_leave(const struct location *location, uint32_t enter)
{
    uint32_t distance = event_reference(location, enter);
    return distance ? enter + distance : event_distant_leave(location, enter);
}

/* The event's detail if it has one of this kind; else NULL. The event may be one past the last. */
static inline const struct detail *event_detail(const struct location *location, uint32_t event,
                                                enum detail_kind kind)
{
    if (event >= location->events.count || event_kind(location, event) != EVENT_DETAIL)
        return NULL;
    const struct detail *detail = &location->details.at[event_reference(location, event)];
    return detail->kind == kind ? detail : NULL;
}

/* While it is being built: the last event but for readings of counters, which come anywhere. */
static inline uint32_t event_before_readings(const struct location *location)
{
    uint32_t event = location->events.count - 1;
    while (event > 0 && event_detail(location, event, DETAIL_COUNTER))
        event--;
    return event;
}

/* Such an event is there for the matching alone. */
static inline bool event_is_missed(const struct location *location, uint32_t event)
{
    return event > 0 && event_detail(location, event - 1, DETAIL_MISSED);
}

/* The stub of the call that an enter begins, or NULL. */
static inline const struct detail *event_stub(const struct location *location, uint32_t enter)
{
    return event_detail(location, enter + 1 + !!event_detail(location, enter + 1, DETAIL_VISITS),
                        DETAIL_STUB);
}

/* The enter of the innermost call that holds an event or ends with it; else the event itself. */
uint32_t event_call(const struct location *location, uint32_t event);

/* The first event that is later than a time; it may be one past the last. */
uint32_t event_first_after(const struct location *location, ticks time);

/* The path of the call that an enter begins. */
static inline uint32_t event_path(const struct location *location, uint32_t enter)
{
    return event_reference(location, event_leave(location, enter));
}

/* What follows is for building a location. */

static inline void event_set(struct location *location, uint32_t event, enum event_kind kind,
                             size_t reference)
{
    if (reference > EVENT_MOST_REFERENCE)
        fail("a process has more than %d messages, samples or call paths", EVENT_MOST_REFERENCE);
    location->events.at[event].word = reference << EVENT_KIND_BITS | kind;
}

void location_start_block(struct location *location, ticks time);

/* A time before the last event's is raised to it. */
static inline void location_add(struct location *location, ticks time, enum event_kind kind,
                                size_t reference)
{
    size_t event = location->events.count;
    if (event % EVENT_BLOCK == 0)
        location_start_block(location, time);
    location->end = larger(location->end, time);
    location->events.at[event].stamp =
        narrow(&location->wide, location->end - LAST(location->block_times));
    event_set(location, event, kind, reference);
    location->events.count++;
}

static inline void location_enter(struct location *location, ticks time)
{
    PUSH(location->open, location->events.count);
    location_add(location, time, EVENT_ENTER, 0);
}

/* A call must be open. */
static inline void location_leave(struct location *location, ticks time, uint32_t path)
{
    uint32_t enter = location->open.at[--location->open.count];
    size_t distance = location->events.count - enter;
    event_set(location, enter, EVENT_ENTER, distance <= EVENT_MOST_REFERENCE ? distance : 0);
    location_add(location, time, EVENT_LEAVE, path);
}

void location_add_detail(struct location *location, ticks time, struct detail detail);
void location_add_collective(struct location *location, ticks time, struct collective part);

/* Replaces each path id p by paths[p]. */
void location_rename_paths(struct location *location, const uint32_t *paths);

/* Asks for each event's new time, in order. One before the last event's is raised to it. */
void location_retime(struct location *location,
                     ticks (*new_time)(void *context, uint32_t event, ticks time), void *context);
