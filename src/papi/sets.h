/* The event sets behind PAPI's handles. */
#pragma once

#include "papi/library.h"

/* A handle is a slot, and above it the number of times that the slot has been reused. So a stale
 * handle does not name a later set. */
enum { SET_SLOTS = 1 << 16 };

/* Never freed, so that a handle can be checked with no lock. */
struct papi_set {
    int handle; /* its complement while the slot is free */
    struct event_set *events;
    int component; /* that of the first event, whose defaults apply; else PAPI_ENOCMP */
    struct papi_thread *creator;
    struct papi_set *next_free;

    /* overflow.c */
    struct watch *watches;
    PAPI_overflow_handler_t handler;
};

extern struct papi_set *set_slots[SET_SLOTS] __attribute__((visibility("hidden")));

/* NULL if there is no such set. */
static inline struct papi_set *set_of(int handle)
{
    if (handle < 0)
        return NULL;
    struct papi_set *set = __atomic_load_n(&set_slots[handle % SET_SLOTS], __ATOMIC_ACQUIRE);
    return set && __atomic_load_n(&set->handle, __ATOMIC_ACQUIRE) == handle ? set : NULL;
}

/* Whether the result of set_of is a set with a component. */
static inline int set_check(const struct papi_set *set)
{
    return !set ? PAPI_ENOEVST : set->component < 0 ? PAPI_ENOCMP : PAPI_OK;
}

/* The same, and whether it is stopped. */
static inline int set_check_stopped(const struct papi_set *set)
{
    int status = set_check(set);
    return status == PAPI_OK && event_set_is_running(set->events) ? PAPI_EISRUN : status;
}

/* The place of an event among the values, or PAPI_ENOEVNT. */
int set_position(const struct papi_set *set, int code);

/* Those of one thread or, given NULL, of all. */
void sets_destroy_all(const struct papi_thread *creator);

/* With the library's lock. The thread's sets then last until they are destroyed. */
void sets_disown(const struct papi_thread *creator);

/* overflow.c */

/* PAPI_OVERFLOWING and PAPI_PROFILING, as they apply. */
int watches_state(const struct papi_set *set);
/* Frees the watch on an event that has left the set or, given NULL, on all. */
void watches_drop(struct papi_set *set, const struct counter_event *event);
