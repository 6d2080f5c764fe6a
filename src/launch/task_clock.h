/* perf's task clock, which alone can sample faster than the kernel's tick. The command tries it to
 * learn whether it is allowed. Safe in a signal handler. */
#pragma once

#include <stdint.h>

/* The shortest period that a CPU timer can have. */
uint64_t kernel_tick_ns(void);

/* Has the calling thread signalled after each period of its CPU time that ends in user mode, at
 * most `count` times. A mapping keeps the event alive, so no descriptor stays open. Returns NULL
 * and sets errno if it fails. */
void *task_clock_start(uint64_t period_ns, int signal_number, int count);

/* Accepts NULL. */
void task_clock_stop(void *clock);
