/* Reads a trace, from `nacre record` or in OTF2, for analyses of your own: its definitions, any
 * event and those that it is linked to, and replay in either direction.
 *
 * A function that can fail returns 0, or a negative errno value and leaves a message for
 * nacre_last_error. None prints or exits. Several threads may read one trace at once.
 *
 * Each struct starts with its size, which you set, so that later versions can add to it. What it
 * points to belongs to the trace, and lasts until that is closed. No string is NULL. */
#ifndef NACRE_TRACE_H
#define NACRE_TRACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define NACRE_API __attribute__((visibility("default")))

typedef double nacre_timestamp; /* seconds since the trace began */
typedef uint32_t nacre_id;      /* each kind of definition is numbered from 0, without gaps */
typedef uint32_t nacre_line;

#define NACRE_NO_ID UINT32_MAX
#define NACRE_NO_REQUEST UINT64_MAX
#define NACRE_NO_NUMBER 0U /* an unknown line */

/* The message of this thread's last failure. */
NACRE_API const char *nacre_last_error(void);

/* Traces */

struct nacre_trace;

struct nacre_trace_options {
    size_t size;
    unsigned threads;  /* to read and match on; 0 is one for each processor */
    bool align_clocks; /* as a report does, so that no message arrives before it was sent */
};

/* `path` is a run directory, or an OTF2 anchor file or its folder. `options` may be NULL. */
NACRE_API int nacre_trace_open(const char *path, const struct nacre_trace_options *options,
                               struct nacre_trace **trace);

NACRE_API void nacre_trace_close(struct nacre_trace *trace);

struct nacre_trace_info {
    size_t size;
    uint64_t events;
    nacre_timestamp duration;
    uint32_t processes, ranks; /* the ranks of MPI_COMM_WORLD are the first processes */
    uint32_t locations, regions, call_sites, call_paths, groups, communicators, windows, counters;
    uint32_t note_count;
    const char *const *notes; /* sentences on what could not be read */
};

NACRE_API int nacre_trace_get_info(const struct nacre_trace *trace, struct nacre_trace_info *info);

/* Definitions */

enum nacre_location_kind {
    NACRE_LOCATION_THREAD,
    NACRE_LOCATION_DEVICE, /* a stream of an accelerator */
    NACRE_LOCATION_METRIC  /* it has counter values alone */
};

struct nacre_location {
    size_t size;
    enum nacre_location_kind kind;
    uint32_t process, thread;
    uint64_t events;
    const char *name, *host, *program;
};

/* A function, or another piece of code that is entered and left. */
struct nacre_region {
    size_t size;
    const char *name, *file, *module;
    nacre_line line; /* where it begins */
    bool is_mpi;
};

/* A line that calls a region. */
struct nacre_call_site {
    size_t size;
    const char *file;
    nacre_line line;
    nacre_id callee;
};

struct nacre_call_path {
    size_t size;
    nacre_id parent; /* a lower id; NACRE_NO_ID for an outermost frame */
    nacre_id region, call_site;
    nacre_line line; /* that the region was running, in a path from a walk of the stack */
};

struct nacre_group {
    size_t size;
    uint32_t count;
    const uint32_t *processes; /* by rank; NACRE_NO_ID for one that is not in the trace */
};

struct nacre_communicator {
    size_t size;
    nacre_id group;
    nacre_id other_group; /* of an inter-communicator */
};

struct nacre_window {
    size_t size;
    const char *name;
    nacre_id communicator; /* NACRE_NO_ID if ranks do not share it, like a device's memory */
};

enum nacre_counter_kind {
    NACRE_COUNTER_TOTAL,     /* a reading is the sum so far */
    NACRE_COUNTER_INCREMENT, /* what was gained since the last */
    NACRE_COUNTER_GAUGE      /* a level, such as a temperature */
};

struct nacre_counter {
    size_t size;
    const char *name, *unit, *description;
    enum nacre_counter_kind kind;
};

NACRE_API int nacre_trace_get_location(const struct nacre_trace *trace, nacre_id id,
                                       struct nacre_location *location);
NACRE_API int nacre_trace_get_region(const struct nacre_trace *trace, nacre_id id,
                                     struct nacre_region *region);
NACRE_API int nacre_trace_get_call_site(const struct nacre_trace *trace, nacre_id id,
                                        struct nacre_call_site *call_site);
NACRE_API int nacre_trace_get_call_path(const struct nacre_trace *trace, nacre_id id,
                                        struct nacre_call_path *call_path);
NACRE_API int nacre_trace_get_group(const struct nacre_trace *trace, nacre_id id,
                                    struct nacre_group *group);
NACRE_API int nacre_trace_get_communicator(const struct nacre_trace *trace, nacre_id id,
                                           struct nacre_communicator *communicator);
NACRE_API int nacre_trace_get_window(const struct nacre_trace *trace, nacre_id id,
                                     struct nacre_window *window);
NACRE_API int nacre_trace_get_counter(const struct nacre_trace *trace, nacre_id id,
                                      struct nacre_counter *counter);

/* Events */

/* The kinds of event, with the fields that each sets; then groups of kinds. */
enum nacre_event_type {
    NACRE_ENTER,           /* call_path, region, count (of visits: failed polls are folded) */
    NACRE_ENTER_CALL_SITE, /* the same, and call_site */
    NACRE_LEAVE,           /* call_path, region */

    NACRE_MPI_COLLECTIVE_BEGIN,
    NACRE_MPI_COLLECTIVE_END, /* communicator, peer (the root), bytes_sent, bytes_received */

    /* These set communicator, peer, peer_rank, tag and the bytes, as far as the trace knows them,
     * and all but the two blocking ones set request. */
    NACRE_MPI_SEND,
    NACRE_MPI_SEND_REQUEST,
    NACRE_MPI_SEND_COMPLETE,
    NACRE_MPI_RECEIVE,
    NACRE_MPI_RECEIVE_REQUEST,
    NACRE_MPI_RECEIVE_COMPLETE,
    NACRE_MPI_REQUEST_TESTED,
    NACRE_MPI_CANCELLED,

    NACRE_THREAD_ACQUIRE_LOCK, /* object (the lock), count (of its acquisitions) */
    NACRE_THREAD_RELEASE_LOCK,
    NACRE_THREAD_TASK_CREATE, /* object (the task; 0 is an implicit one) */
    NACRE_THREAD_TASK_COMPLETE,
    NACRE_THREAD_TASK_SWITCH,
    NACRE_THREAD_BEGIN, /* object (the thread's serial number) */
    NACRE_THREAD_END,
    NACRE_THREAD_CREATE,
    NACRE_THREAD_WAIT,
    NACRE_THREAD_FORK, /* count (of threads requested) */
    NACRE_THREAD_JOIN,
    NACRE_THREAD_TEAM_BEGIN, /* object (the team, among its process's; NACRE_NO_ID if unknown) */
    NACRE_THREAD_TEAM_END,

    /* On a window without a communicator: window, request, bytes_sent or bytes_received. */
    NACRE_RMA_PUT_START,
    NACRE_RMA_PUT_END,
    NACRE_RMA_GET_START,
    NACRE_RMA_GET_END,
    /* On one of MPI's: the same, and communicator, peer and peer_rank (the target). */
    NACRE_MPI_RMA_PUT_START,
    NACRE_MPI_RMA_PUT_END,
    NACRE_MPI_RMA_GET_START,
    NACRE_MPI_RMA_GET_END,
    NACRE_MPI_RMA_GROUP_SYNC, /* post, start, complete or wait: window, group, ends_epoch */
    NACRE_MPI_RMA_COLLECTIVE_BEGIN,
    NACRE_MPI_RMA_COLLECTIVE_END, /* window, communicator */
    NACRE_MPI_RMA_LOCK,           /* the same, and peer (NACRE_NO_ID for all), is_exclusive */
    NACRE_MPI_RMA_UNLOCK,

    NACRE_SAMPLE,        /* call_path, region */
    NACRE_COUNTER_VALUE, /* counter, reading */

    NACRE_GROUP_ALL,
    NACRE_GROUP_ENTER,       /* with a call site or without */
    NACRE_GROUP_SEND,        /* a message leaves: send, send request */
    NACRE_GROUP_RECEIVE,     /* a message has come: receive, receive complete */
    NACRE_GROUP_BEGIN,       /* of a collective, on a communicator or a window */
    NACRE_GROUP_END,         /* of the same */
    NACRE_GROUP_NONBLOCKING, /* requests, their completions, tested and cancelled */

    NACRE_EVENT_TYPE_COUNT
};

/* Ids that do not apply are NACRE_NO_ID, the request is NACRE_NO_REQUEST, and the rest is 0. */
struct nacre_event {
    size_t size;
    enum nacre_event_type kind;
    nacre_id location;
    uint64_t index; /* among the location's events, which are in order of time */
    nacre_timestamp time;

    nacre_id call_path, region, call_site;
    nacre_id communicator, window, group, counter;
    uint32_t peer, peer_rank; /* a process, and its rank in the communicator */
    uint32_t tag;
    uint64_t request; /* a message's is unique in its process */
    uint64_t bytes_sent, bytes_received;
    uint64_t object, count;
    double reading;
    bool is_exclusive, ends_epoch;
};

/* Such as "mpi_send"; "" for a number that is no type. */
NACRE_API const char *nacre_event_type_name(enum nacre_event_type type);

/* Whether a kind is `type`, or is in that group. */
NACRE_API bool nacre_event_type_matches(enum nacre_event_type kind, enum nacre_event_type type);

NACRE_API int nacre_trace_get_event(struct nacre_trace *trace, nacre_id location, uint64_t index,
                                    struct nacre_event *event);

enum nacre_link {
    /* From any event, to the ends of the innermost call that it lies in, begins or ends. */
    NACRE_LINK_ENTER,
    NACRE_LINK_LEAVE,
    NACRE_LINK_CALLER, /* the enter of the call around that one */

    /* From any event of a request. */
    NACRE_LINK_REQUEST,
    NACRE_LINK_COMPLETION, /* or cancellation */

    /* From any event of a message, on either side. */
    NACRE_LINK_SEND,    /* to its event in NACRE_GROUP_SEND */
    NACRE_LINK_RECEIVE, /* to its event in NACRE_GROUP_RECEIVE */

    /* From either end of a collective, a put or a get, on one location. */
    NACRE_LINK_BEGIN,
    NACRE_LINK_END
};

/* Gives -ENOENT if the event has no such link. Only the location and index of `from` are read, and
 * `to` may be the same struct. The first use of a sort of link takes time and memory to build it.
 */
NACRE_API int nacre_trace_follow(struct nacre_trace *trace, const struct nacre_event *from,
                                 enum nacre_link link, struct nacre_event *to);

/* Replay */

struct nacre_replay;

/* Returns 0 to go on. The event lasts until it returns. */
typedef int nacre_callback(struct nacre_trace *trace, const struct nacre_event *event,
                           void *context);

struct nacre_replay_options {
    size_t size;
    bool backward;
    const nacre_id *locations; /* NULL for all */
    size_t location_count;
};

NACRE_API int nacre_replay_new(struct nacre_trace *trace, struct nacre_replay **replay);
NACRE_API void nacre_replay_free(struct nacre_replay *replay);

/* For a kind or a group. An event's callbacks are called in the order in which they were added. */
NACRE_API int nacre_replay_subscribe(struct nacre_replay *replay, enum nacre_event_type type,
                                     nacre_callback *callback, void *context);

/* Goes through the events in order of time, and then of location; backward is the exact reverse.
 * If a callback returns anything but 0, it stops and returns that. `options` may be NULL. */
NACRE_API int nacre_replay_run(struct nacre_replay *replay,
                               const struct nacre_replay_options *options);

#ifdef __cplusplus
}
#endif

#endif
