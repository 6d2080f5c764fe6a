/* The inside of an event set. event_set.c changes what is in it, and counting.c runs it. */
#pragma once

#include "counters/event_set.h"

struct entry {
    const struct counter_event *event;
    size_t members[EVENT_TERMS]; /* where its terms are in the group of its component */
    long long offset;            /* to what was written, if the component cannot take it */
    long long last_value;        /* at the stop */
    struct overflow overflow;
    long long next_overflow; /* of those that the timer finds */
};

/* The events of one component. */
struct part {
    struct event_set *set;
    const struct component *table;
    int component;
    void *group; /* NULL if there are no events, or they have yet to be opened again */
    size_t member_count;
    uint64_t thread; /* that opened it */
};

struct event_set {
    struct counter_options options;
    struct entry *entries;
    size_t entry_count;
    bool is_running;
    bool is_busy; /* the timer must keep out */
    struct listener *timer;
    const struct part *direct; /* while it runs: a part whose values are the set's as they come */
    int part_count;
    struct part parts[];
};

static inline size_t term_count_of(const struct counter_event *event)
{
    return event_is_preset(event) ? event->term_count : 1;
}

static inline bool entry_needs_timer(const struct event_set *set, const struct entry *entry)
{
    /* The overflows of a child would interrupt its parent, somewhere else. */
    return entry->overflow.threshold &&
           (entry->overflow.by_timer || !entry->event->interrupts || set->options.inherit);
}

/* Opens the part's events for the calling thread. If that fails, the part is as it was. */
int part_reopen(struct part *part);

/* The sink of a part's overflows. */
void part_overflowed(void *part, size_t member, void *context);
