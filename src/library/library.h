/* What the parts of the public trace library share. It is a view of the trace model that hides the
 * analysis's own events, and so numbers events and paths differently: an *index* is public, and an
 * *event* is the model's. */
#pragma once

#include "nacre/trace.h"
#include "trace/matching.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>

/* The public events among EVENT_BLOCK of the model's. */
struct shown_block {
    uint64_t bits;
    uint32_t before; /* in all earlier blocks */
};

typedef TABLE(uint32_t) event_table; /* events, by event */

struct public_location {
    const struct process *process;
    const struct location *location;
    uint32_t count;
    struct shown_block *blocks;
    event_table transfers; /* from start to end and back, which also tells an end's kind */

    /* Built on first use. */
    atomic_bool has_calls, has_collectives;
    uint32_t *calls; /* by event: the enter of the call around it, or that it leaves; or NONE */
    event_table collectives; /* from begin to end and back */
};

/* An event in the library's terms; its location is NONE if there is none. */
struct position {
    uint32_t location, event;
};

/* The events of a message end. They are the same if it is blocking. */
struct end_events {
    struct position start, finish;
};

struct public_process {
    uint32_t first_location;
    atomic_bool has_ends; /* built on first use */
    struct end_events *ends;
};

struct nacre_trace {
    struct heap *heap;
    struct trace *model;
    struct nacre_trace_info info;
    ticks origin;
    ARRAY(struct public_location) locations;
    struct public_process *processes;

    uint32_t *path_ids; /* by the model's path; NONE for one that no public event has */
    ARRAY(struct nacre_call_path) call_paths;
    TABLE(struct nacre_region) regions;
    TABLE(struct nacre_call_site) call_sites;

    pthread_mutex_t building;
    atomic_bool has_matching; /* built on first use */
    struct matching *matching;
};

/* calls.c */

/* Leaves a message, and returns minus the code. */
#define refuse(code, ...) (error_set(last_error(), __VA_ARGS__), -(code))
#define refuse_null_trace() refuse(EINVAL, "the trace is NULL")
struct error *last_error(void);

/* Runs work under the trace's heap. Returns 0, or minus `code` if it fails. */
int run_guarded(struct nacre_trace *trace, void (*work)(void *), void *context, int code);

/* The same, unless it has succeeded before. */
int build_once(struct nacre_trace *trace, atomic_bool *is_built, void (*build)(void *),
               void *context);

/* These copy between a user's struct and ours, which may be of different versions. */
int struct_write(void *theirs, const void *ours, size_t size);
int struct_read(void *ours, const void *theirs, size_t size);

/* index.c */

/* Also sets uses[path] for the paths of public events. */
void index_build(struct public_location *shown, bool *uses);
uint32_t index_of_event(const struct public_location *shown, uint32_t event);
int index_find(const struct nacre_trace *trace, nacre_id location, uint64_t index,
               struct position *position);

static inline bool index_holds(const struct public_location *shown, uint32_t event)
{
    return shown->blocks[event / EVENT_BLOCK].bits >> event % EVENT_BLOCK & 1;
}

/* NONE if the table has nothing for the event. */
static inline uint32_t partner_in(const event_table *table, uint32_t event)
{
    uint32_t found = map_find(&table->map, event, 0);
    return found == NONE ? NONE : table->values.at[found];
}

/* definitions.c */

void definitions_build(struct nacre_trace *trace, bool *uses);

/* 0 if the trace has such a definition. `kind` is a count in its info. */
#define CHECK_ID(trace, kind, id)                                                                  \
    (!(trace)                    ? refuse_null_trace()                                             \
     : (id) < (trace)->info.kind ? 0                                                               \
                                 : refuse(ERANGE, "the trace has %u " #kind ", and none of id %u", \
                                          (trace)->info.kind, id))

/* events.c */

static inline const struct detail *detail_at(const struct location *location, uint32_t event)
{
    return &location->details.at[event_reference(location, event)];
}

/* This alone may be called before the index and the definitions are built. */
bool event_may_show(const struct location *location, uint32_t event);
enum nacre_event_type event_public_kind(const struct nacre_trace *trace, struct position position);

/* The message end that an event belongs to, or NONE. */
uint32_t event_message_end(const struct location *location, uint32_t event);

int event_describe(struct nacre_trace *trace, struct position position, struct nacre_event *event);

/* The same into a user's struct. */
int event_write(struct nacre_trace *trace, struct position position, struct nacre_event *theirs);

/* links.c */

/* Gives a place of process NONE if the message has no far end. */
int links_far_end(struct nacre_trace *trace, const struct process *process, uint32_t end,
                  struct far_end *far);

/* types.c */

/* A bit for each kind that the type stands for. */
uint64_t kinds_of_type(enum nacre_event_type type);
