/* An event set: any number of events, of any components, that are started and read together.
 * Values are in the order in which the events were added. One thread uses a set at a time, and
 * unless it is attached the set counts the thread that starts it. */
#pragma once

#include "counters/component.h"

struct event_set;

/* NULL if there is no memory. */
struct event_set *event_set_create(void);
/* Running or not. In the child of a fork it leaves the parent's counters alone. */
void event_set_destroy(struct event_set *set);

/* These try the change at once, and leave the set as it was if they fail. While it runs they return
 * COUNTER_RUNNING. An event that is there already is a COUNTER_CONFLICT; removing one that is not
 * is COUNTER_INVALID. An option that a component of the set lacks is COUNTER_NOT_CAPABLE. */
int event_set_add(struct event_set *set, const struct counter_event *event);
int event_set_remove(struct event_set *set, const struct counter_event *event);
int event_set_clear(struct event_set *set); /* events and thresholds; options stay */
int event_set_configure(struct event_set *set, const struct counter_options *options);

const struct counter_options *event_set_options(const struct event_set *set);
size_t event_set_size(const struct event_set *set);
const struct counter_event *event_set_event(const struct event_set *set, size_t position);
bool event_set_is_running(const struct event_set *set);

/* Counts from zero. An empty set is COUNTER_INVALID. */
int event_set_start(struct event_set *set);
/* `values` may be NULL. */
int event_set_stop(struct event_set *set, long long *values);
/* A stopped set gives the values that it stopped with. */
int event_set_read(struct event_set *set, long long *values);
int event_set_reset(struct event_set *set);
/* Adds to `values`, each by its type, and resets. */
int event_set_accumulate(struct event_set *set, long long *values);
/* Counting goes on from these values. */
int event_set_write(struct event_set *set, const long long *values);

/* Of a multiplexed set's last reading: the least share of the time for which an event counted. */
double event_set_coverage(const struct event_set *set);

/* Called on the counted thread, usually in a signal handler, where it may read the set. `context`
 * is the ucontext_t of the interrupted code, or NULL; `address` is where that was. */
typedef void overflow_handler(struct event_set *set, size_t position, void *address, void *context,
                              void *data);

struct overflow {
    long long threshold; /* 0 ends it */
    bool by_timer;       /* PAPI_OVERFLOW_FORCE_SW; implied for an event that cannot interrupt */
    overflow_handler *handler;
    void *data;
};

/* Calls the handler each time that an event of a stopped set has grown by the threshold. A timer
 * looks every OVERFLOW_TIMER_NS of the thread's CPU time, and calls once however much it grew. */
int event_set_overflow(struct event_set *set, const struct counter_event *event,
                       const struct overflow *overflow);

enum { OVERFLOW_TIMER_NS = 1000000 };
/* The signal that overflows arrive with. Its handler is installed with the first threshold. */
int overflow_signal(void);
