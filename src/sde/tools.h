/* What libsde offers to the sde component: events by number, and views through which to read them.
 * It is one exported table, since the libsde.so.1 that a program has loaded may be PAPI's. Statuses
 * are those of sde_lib.h. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SDE_TOOLS nacre_sde_tools_1
#define SDE_TOOLS_NAME "nacre_sde_tools_1"

struct sde_facts {
    const char *name, *description; /* they last for ever */
    bool is_registered;
    bool is_real;    /* it reads as the bits of a double */
    bool is_instant; /* it does not count from the start */
    bool is_address; /* it reads as memory, which the reader frees */
    bool is_writable;
    bool can_be_watched;
};

/* A delta counter reads as what it has gained since this was taken. */
struct sde_origin {
    const struct sde_event *event;
    uint32_t serial; /* of the source that it was taken from; another one counts from zero */
    long long bits;
};

/* One reader's view of an event. It starts as zeros but for `event`. */
struct sde_view {
    struct sde_event *event;
    bool is_recorder; /* at the last restart */
    struct sde_origin origin;
    struct sde_origin *members; /* of a group: all the counters under it */
    size_t member_count, member_capacity;
};

/* Asks to be told whenever the calling thread takes a created counter past a multiple of the
 * threshold. `context` is a ucontext_t at the call that did so. */
struct sde_watch {
    long long threshold;
    void (*notify)(struct sde_watch *watch, void *context);

    struct sde_watch *next; /* the rest is the library's */
    const void *lane;
    uint64_t deadline;
};

struct sde_tools {
    uint32_t (*count)(void);
    /* LIBRARY::EVENT may be found before it is registered, and reads as -1 until then. */
    int (*find)(const char *name, uint32_t *id);
    struct sde_event *(*event_at)(uint32_t id);
    void (*describe)(const struct sde_event *event, struct sde_facts *facts);

    /* Counts from now on. With a `value`, first reads it, and loses nothing in between. */
    int (*restart)(struct sde_view *view, long long *value);
    /* A signal handler may read numbers, in a thread that has restarted a view. */
    int (*read)(struct sde_view *views, size_t count, long long *values);
    int (*write)(struct sde_view *view, long long value);
    void (*release)(struct sde_view *view);

    void (*watch)(struct sde_event *event, struct sde_watch *watch);
    void (*unwatch)(struct sde_event *event, struct sde_watch *watch);
};

extern const struct sde_tools SDE_TOOLS __attribute__((visibility("default")));
