/* Finds the time that a sampled thread spent off its CPU outside recorded calls. */
#pragma once

#include "trace/call_tree.h"
#include "trace/events.h"

struct absence {
    uint32_t burst; /* counted from 0 along the location */
    ticks length;
    bool is_forced; /* the thread was preempted about then */
};

typedef ARRAY(struct absence) absence_array;

/* In order. One burst may have several. The average sample is one of `grain` at the same instant.
 */
absence_array off_cpu_find(const struct call_tree *tree, const struct location *location,
                           double grain);
