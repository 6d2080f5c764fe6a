/* Brings all workers' scripts to the leader, a window at a time, and takes the results back.
 * Runners move in lock step, so playing each where it lives would take a round between workers a
 * message. */
#pragma once

#include "trace/scripts.h"

/* The leader's view of one runner. */
struct tap {
    struct runner *runner; /* a copy, if another worker owns it */
    uint32_t process, number;
    struct script_reader reader;
    size_t fetched, unfetched;
};

typedef ARRAY(struct tap) tap_array;

/* Every worker calls this. The leader gets all runners, in order, each before its first visit. The
 * others get none, and return only when the leader has closed the feed. */
tap_array feed_open(const struct trace *trace, runner_array *runners);

/* Whether the next visit of its script may not be here yet. */
static inline bool tap_is_low(const struct tap *tap)
{
    return tap->unfetched && tap->reader.in.end - tap->reader.in.at < VISIT_MOST_BYTES;
}

/* After this, no tap is low. */
void feed_refill(const struct trace *trace, tap_array taps);

void feed_close(const struct trace *trace, tap_array taps);
