/* Runs the program's callbacks in a short-lived copy of the process. A callback may take a lock
 * that its thread holds, follow a pointer that has gone, or reset what it reads; in the copy, which
 * has no descriptors and which the program cannot see, none of that matters. Safe in a signal
 * handler.
 */
#pragma once

#include "adapters/sde/events.h"

struct callback_reading {
    struct published *event;
    bool is_read;
    uint64_t bits;
};

/* Room for so many, which the copy shares. NULL for want of memory. */
struct callback_reading *snapshot_prepare(size_t count);
void snapshot_release(struct callback_reading *readings, size_t count);

/* Reads those that it can. It gives up on the rest when one takes longer than that. */
void snapshot_take(struct callback_reading *readings, size_t count, long patience_us);

/* About how long a copy holds up the program, with the page faults that come after it. */
uint64_t snapshot_cost_us(void);

/* Older kernels let a network card or a GPU write to the wrong one of two copies of a page. */
bool snapshot_is_safe_while_communicating(void);
