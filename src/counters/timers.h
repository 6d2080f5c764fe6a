/* Real and virtual time, in nanoseconds and in cycles. Each starts at an arbitrary point, needs no
 * initialisation, and never goes back. A signal handler may call them. */
#pragma once

#include <stdbool.h>

long long timer_real_ns(void);
long long timer_real_cycles(void);
/* The CPU time of the calling thread. */
long long timer_virtual_ns(void);
long long timer_virtual_cycles(void);

/* The rate of the cycles above. The first call may take a fraction of a millisecond. */
double timer_cycles_per_second(void);
/* Whether real time is read with no system call. */
bool timer_real_is_fast(void);
