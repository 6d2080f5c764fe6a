/* The profile of a thread that does not trace: visits, time and samples, by scope and site. Each
 * total is a mark whose numbers are raised where they stand in the log, so nothing is lost when the
 * process dies or the log is full. The thread is held throughout. */
#pragma once

#include <stdint.h>

enum { TOTAL_SLOT_BITS = 11 };

struct totals {
    uint32_t round, chunk_count; /* a slot of another round is free */
    struct total {
        uint64_t key, visits, ticks, samples;
        uint8_t *numbers; /* in the log */
        uint32_t round;
    } slots[1 << TOTAL_SLOT_BITS];
};

struct thread;

/* From here on, totals get new marks. */
static inline void totals_forget(struct totals *totals)
{
    totals->round++;
}

/* Each charges the time since the thread's last event: to its scope, or to its call. */
void totals_add_outside(struct thread *thread, uint64_t now_ticks, uint64_t visits);
void totals_add_call(struct thread *thread, uint64_t now_ticks, uint64_t visits, uint64_t samples);

/* From any thread, at the image's end: what the call that this one is in has not added yet. It
 * leaves the numbers alone if there is none. */
void totals_peek_open_call(const struct thread *thread, uint64_t *key, uint64_t *ticks);
