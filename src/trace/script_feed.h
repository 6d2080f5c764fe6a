/* Brings all workers' scripts to the leader, a window at a time, and takes the results back.
 * Runners move in lock step, so playing each where it lives would take a round between workers a
 * message. */
#pragma once

#include "trace/scripts.h"

/* The leader's view of one runner. */
struct tap {
    struct runner *runner; /* a copy, if another worker owns it */
    uint32_t process, number;
    struct script_reader readers[RUNNER_SCRIPTS];
    size_t fetched[RUNNER_SCRIPTS], unfetched[RUNNER_SCRIPTS];
};

typedef ARRAY(struct tap) tap_array;

/* Every worker calls this. The leader gets all runners, in order, each at its first visits. The
 * others get none, and return only when the leader has closed the feed. */
tap_array feed_open(const struct trace *trace, runner_array *runners);

/* Whether the next visit of a script may not be here yet. */
static inline bool tap_is_low(const struct tap *tap)
{
    for (int i = 0; i < RUNNER_SCRIPTS; i++)
        if (tap->unfetched[i] && tap->readers[i].in.end - tap->readers[i].in.at < VISIT_MOST_BYTES)
            return true;
    return false;
}

/* After this, no tap is low. */
void feed_refill(const struct trace *trace, tap_array taps);

void feed_close(const struct trace *trace, tap_array taps);
