/* Adds up what a location did between two of its events. */
#pragma once

#include "analysis/analysis.h"

/* The kinds of event that end a stretch of one activity. */
enum { BOUNDS = 1 << EVENT_ENTER | 1 << EVENT_LEAVE | 1 << EVENT_BURST | 1 << EVENT_BOUND };

static inline bool event_is_bound(enum event_kind kind)
{
    return BOUNDS >> kind & 1;
}

struct tallied {
    activity what;
    ticks amount;
};

/* Ticks by activity, in order of first appearance. Clearing costs as much as there are entries,
 * however many paths there are. */
struct tally {
    struct tallied *at;
    size_t count;
    uint32_t *places; /* by activity: its entry, plus 1 */
};

enum { TALLIES_A_THREAD = 3 };

/* One of the calling thread's own, emptied. */
struct tally *tally_get(struct analysis *analysis, unsigned number);

/* Frees those of all threads, until they are next asked for. */
void tallies_release(struct analysis *analysis);

void tally_clear(struct tally *tally);

/* It starts as 0, and stays where it is. */
static inline ticks *tally_at(struct tally *tally, activity what)
{
    uint32_t place = tally->places[what];
    if (!place) {
        tally->at[tally->count] = (struct tallied){what, 0};
        tally->places[what] = place = ++tally->count;
    }
    return &tally->at[place - 1].amount;
}

static inline void tally_add(struct tally *tally, activity what, ticks amount)
{
    *tally_at(tally, what) += amount;
}

/* Takes away, but not below zero. */
static inline void tally_lower(struct tally *tally, activity what, ticks amount)
{
    ticks *held = tally_at(tally, what);
    *held -= smaller(amount, *held);
}

/* Adds the exclusive time from event `first` to event `last`. */
void span_add(const struct analysis *analysis, const struct timeline *timeline, uint32_t first,
              uint32_t last, struct tally *tally);

/* The same less its first ticks. */
void span_add_after(const struct analysis *analysis, const struct timeline *timeline,
                    uint32_t first, uint32_t last, ticks skipped, struct tally *tally);

/* The same for the whole location, as the metric of time counts it. */
void span_add_profile(const struct analysis *analysis, const struct timeline *timeline,
                      struct tally *tally);

/* A span less the waits from `first_wait` up to `end_wait`, each on its own path, in a time that
 * does not grow with the length of the span. The tally must be empty. */
void span_less_waits(struct analysis *analysis, struct timeline *timeline, uint32_t first,
                     uint32_t last, uint32_t first_wait, uint32_t end_wait, struct tally *tally);

void span_release_checkpoints(struct timeline *timeline);

static inline uint32_t span_end(const struct timeline *timeline)
{
    return larger(1, timeline->location->events.count) - 1;
}
