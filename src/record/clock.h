/* The clock of the records. A tick is a few nanoseconds: of the processor's counter where the
 * kernel trusts it, else of CLOCK_MONOTONIC. Anchors in the log tie ticks to CLOCK_MONOTONIC. */
#pragma once

#include "record/processor.h"

#include <stdbool.h>
#include <time.h>

/* Finer ticks would only make the log larger. */
enum { CYCLES_SHIFT = 4, NS_SHIFT = 2 };

/* Within a factor of two, which is enough for thresholds. */
enum { ROUGH_TICKS_PER_US = 200 };

extern struct clock_state {
    bool uses_cycles;
    uint64_t first_ticks, anchor_due_ticks;
} clock_state __attribute__((visibility("hidden")));

/* Returns 0 if the clock cannot be read. */
uint64_t clock_ns(clockid_t clock);

static inline uint64_t clock_ticks(void)
{
    if (__builtin_expect(clock_state.uses_cycles, 1))
        return processor_cycles() >> CYCLES_SHIFT;
    return clock_ns(CLOCK_MONOTONIC) >> NS_SHIFT;
}

/* Once, before any tick is read. */
void clock_choose(void);

/* Writes a new log's first anchor. */
void clock_start(void);
void clock_anchor(void);

/* Call it with the time of each record, so that a killed run has an anchor near its end. */
static inline void clock_keep_anchored(uint64_t ticks)
{
    if (__builtin_expect(ticks > __atomic_load_n(&clock_state.anchor_due_ticks, __ATOMIC_RELAXED),
                         0))
        clock_anchor();
}
