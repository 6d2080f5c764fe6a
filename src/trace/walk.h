/* Walks the communication of one process in order of time, whichever of its threads did it, and
 * tells each event's call. */
#pragma once

#include "trace/model.h"

/* A call. An event that lies in none counts as a call of no length on the root path. */
struct call {
    uint32_t event; /* its enter */
    uint32_t path;
    enum role role;
    ticks enter, leave;
};

/* Where a walk stands on one thread. */
struct stop {
    const struct location *location;
    uint32_t thread;
    uint32_t event; /* a message's, a collective's end, or the leave of MPI_Init or MPI_Finalize */
    enum event_kind kind;
    uint32_t reference;
    ticks time;
    ticks begin; /* of the collective */
    struct call call;

    uint32_t next;
    id_array enters;
};

struct walk {
    const struct trace *trace;
    ARRAY(struct stop) stops;
    struct stop *current;
};

struct walk walk_start(const struct trace *trace, const struct process *process);

/* Valid until the next call. At the end it frees the walk and returns NULL. */
const struct stop *walk_next(struct walk *walk);

static inline struct call call_at(const struct trace *trace, const struct location *location,
                                  uint32_t enter)
{
    ticks time = event_time(location, enter);
    if (event_kind(location, enter) != EVENT_ENTER)
        return (struct call){enter, PATH_ROOT, ROLE_NONE, time, time};
    uint32_t leave = event_leave(location, enter), path = event_reference(location, leave);
    return (struct call){enter, path, trace->tree.roles.at[path], time,
                         event_time(location, leave)};
}
