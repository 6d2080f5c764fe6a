/* A link joins a wait to its cause. Both look back to the last point at which they were in step,
 * and the waiter mails the cause what it did since: its request. The cause was late by the work
 * that it did in excess of that, and by its own inner waits. */
#pragma once

#include "analysis/spans.h"

struct interval {
    uint32_t start;                /* a point, or NONE */
    uint32_t first_wait, end_wait; /* the inner waits */
};

/* A point holds its tail, which may be negative, as a wide number. */
static inline uint32_t tail_kept(struct timeline *timeline, ticks tail)
{
    return narrow(&timeline->tails, folded(tail));
}

/* What a location did in an interval, which ends at the enter of a call. */
void interval_profile(struct analysis *analysis, struct timeline *timeline,
                      struct interval interval, uint32_t call, struct tally *tally);

struct request {
    uint32_t process, thread, wait; /* which wait it is */
    uint32_t path;
    enum wait_kind kind;
    bool is_silent;
    ticks length;
    struct unpacker profile; /* activities and their ticks, up to an activity 0 */
};

struct request request_of(const struct link *link);

/* For a loop over the links, whose requests lie scattered over many letters. */
static inline void links_look_ahead(const struct timeline *timeline, const struct link *link)
{
    enum { AHEAD = 8 };
    if (timeline->links.at + timeline->links.count - link > AHEAD)
        __builtin_prefetch(link[AHEAD].request);
}

/* Compares the two sides of one location's links. */
struct comparison {
    struct analysis *analysis;
    struct timeline *timeline;
    struct tally *cause;
    ARRAY(struct tallied) difference; /* with no zeros */
    const struct link *profiled;      /* the one whose interval `cause` holds now, or NULL */
    ticks *waited;                    /* running totals of the location's waits */

    ticks excess, inner_waits;
};

void comparison_start(struct comparison *comparison, struct analysis *analysis,
                      struct timeline *timeline);
void comparison_end(struct comparison *comparison);

/* Leaves the cause's time less the waiter's in `difference`. Exact paths are compared one by one,
 * and only an excess is kept. Sampled ones are too noisy for that: their excess is the net, and
 * blame.h looks for its place later, over many links at once. */
void compare_link(struct comparison *comparison, const struct link *link,
                  const struct request *request);

/* Makes every location's links. They point into the mail that is returned, and use up the points.
 */
struct mailbox *links_make(struct analysis *analysis);

/* A step for workers_each. */
void idle_threads_charge(void *analysis, struct process *process);

/* Passes the cost of each wait back along the links, to the waits that caused it. */
void costs_propagate(struct analysis *analysis);

/* The part of a link's excess and inner waits that the wait itself accounts for. */
static inline double own_share(const struct request *request, double total)
{
    double length = request->is_silent ? 0 : (double)request->length;
    return length < total ? length / total : 1;
}
