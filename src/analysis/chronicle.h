/* What each location did when, kept for the timeline of the HTML page, and who sent what to whom.
 * The analysis notes waits, messages and the critical path in a diary as it finds them. A location
 * with more events than its part of a fixed budget is summarised, so the size has a bound.
 *
 * viewer/src/lanes.js reads the packed lanes. Times are in ticks from the run's start. */
#pragma once

#include "analysis/analysis.h"

/* In a summary it is the longest of several that lie close together. */
struct noted_wait {
    ticks begin, length;
    ticks total; /* these two are of all of them */
    uint32_t count;
    uint32_t call;
    enum metric metric;
    uint32_t holder; /* the thread that let go of a lock, or NONE */
};

struct noted_message {
    ticks sent, received;
    uint32_t process, thread; /* the sender */
    uint64_t bytes;
};

/* A stretch of the critical path. In a summary the path is there for only part of it. */
struct noted_leg {
    struct period period;
    ticks covered;
};

struct diary {
    ticks resolution; /* of call paths; 0 if everything is kept */
    ticks spacing;    /* of all else */
    ticks begin;
    ARRAY(struct noted_wait) waits;
    ARRAY(struct noted_message) messages;
    ARRAY(struct noted_leg) legs;
    TABLE(struct traffic) traffic; /* by peer */
    uint32_t message_count;
};

/* Whether a summary keeps only one of two things that happen at these times. */
static inline bool are_close(const struct diary *diary, ticks a, ticks b)
{
    return diary->spacing &&
           (a - diary->begin) / diary->spacing == (b - diary->begin) / diary->spacing;
}

/* Gives each timeline a diary. */
void diaries_start(struct analysis *analysis);

/* A wait at the start of a call. It does nothing without a diary. */
void diary_note_wait(struct timeline *timeline, const struct call *call, enum metric metric,
                     ticks length, uint32_t holder);

void diary_note_leg(struct timeline *timeline, struct period period);

/* Packs the lengths and paths of what a location did, up to a length of 0. `cumulative` has the
 * running sums of each pool's shares, if it has several. */
void slices_pack(struct analysis *analysis, const struct timeline *timeline,
                 double *const *cumulative, packet *out);

/* Only the leading worker's has contents. */
struct chronicle *chronicle_gather(struct analysis *analysis);

/* Spreads the numbers 0, 1, 2... evenly over [0, 1), and keeps time with no loop of a program. */
static inline double scattered(uint32_t number)
{
    return (uint32_t)(number * 0x9e3779b9U + 0x80000000U) / 4294967296.0;
}
