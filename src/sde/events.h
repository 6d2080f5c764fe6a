/* The process's software-defined events. An event is a name and a number, and lasts for ever. While
 * a library has it registered it has a source, which says where its value comes from. A handle is
 * the event's number and the source's serial number, so a stale one is known without being
 * followed. */
#pragma once

#include "nacre/papi/sde_lib.h"

#include <stdbool.h>

enum source_kind {
    /* These three are updated through a handle. */
    SOURCE_CREATED,
    SOURCE_RECORDER,
    SOURCE_SET,
    UPDATED_KINDS,

    SOURCE_VARIABLE = UPDATED_KINDS,
    SOURCE_CALLBACK,
    SOURCE_GROUP,
    SOURCE_COUNT, /* these two are about a recorder */
    SOURCE_QUANTILE,
};

struct member {
    struct member *next;
    struct sde_event *event;
    uint32_t serial; /* it has left if its event's source has another */
};

typedef int sde_comparison(const void *, const void *);

struct source {
    enum source_kind kind;
    int mode, type;
    uint32_t serial;
    struct sde_event *owner; /* of the shards: its own event, or its recorder's */
    union {
        void *variable;
        struct {
            papi_sde_fptr_t callback;
            void *argument;
        };
        struct {
            struct member *members; /* it only grows, at the head */
            uint32_t operation;
        };
        struct series *series;
        unsigned percent;
    };
    struct source *next_retired;
};

struct sde_event {
    struct source *source; /* NULL unless it is registered */
    struct shard *shards;  /* it only grows, at the head */
    uint64_t zero;         /* the sum of the shards at the last reset */
    uint32_t id;
    bool is_gone; /* it was unregistered, and no tool has asked for it since */
    bool is_watched_by_papi;
    struct sde_watch *watches;
    struct sde_view *papi_view;
    void *library;
    struct description *description;
    struct sde_event *next_alike; /* by the hash of its name */
    char name[];                  /* LIBRARY::EVENT */
};

/* One lock guards all that is not an update or a reading of a number. A thread may take it again.
 * No callback is called under it. */
void sde_lock(void);
void sde_unlock(void);

/* These need no lock. */
uint32_t events_count(void);
struct sde_event *event_at(uint32_t id); /* or NULL */
const char *event_description(const struct sde_event *event);

static inline struct source *event_source(const struct sde_event *event)
{
    return __atomic_load_n(&event->source, __ATOMIC_ACQUIRE);
}

/* No handle is null, since serial numbers start at 1. */
static inline void *handle_of(uint32_t serial, uint32_t id)
{
    return (void *)((uintptr_t)serial << 32 | id);
}

static inline uint32_t handle_id(const void *handle)
{
    return (uint32_t)(uintptr_t)handle;
}

/* Without the lock, for a list of those that no event has any longer. It waits for their readers.
 */
void sources_free(struct source *retired);

/* The rest need the lock. */

uint32_t events_next_serial(void);

static inline bool member_is_present(const struct member *member)
{
    return member->event->source && member->event->source->serial == member->serial;
}

/* NULL if there is none and `create` is false, or for want of memory. */
struct sde_event *event_named(const char *name, bool create);

/* With NULL, its name describes it again. */
bool event_describe(struct sde_event *event, const char *text);

/* NULL for a handle that is stale, of another kind, or none at all. */
struct source *source_of_handle(const void *handle, enum source_kind kind);
