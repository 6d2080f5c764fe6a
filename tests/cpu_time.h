/* For test programs that compute for a given time, and need samples there. */
#pragma once

#include <stdbool.h>
#include <time.h>

/* Repeats the statement after it until the thread has used that much CPU time. */
#define FOR_CPU_SECONDS(seconds)                                                                   \
    for (struct cpu_budget budget = {seconds_on(CLOCK_THREAD_CPUTIME_ID) + (seconds), 0};          \
         cpu_budget_lasts(&budget);)

struct cpu_budget {
    double end;       /* on the thread's CPU clock */
    double next_look; /* on the wall clock */
};

static inline double seconds_on(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* Each look at the CPU clock lets the scheduler end a turn, so on a crowded core a thread that
 * looks often hardly ever runs at a tick. This looks only when the budget could be spent. */
static inline bool cpu_budget_lasts(struct cpu_budget *budget)
{
    double now = seconds_on(CLOCK_MONOTONIC);
    if (now < budget->next_look)
        return true;
    double left = budget->end - seconds_on(CLOCK_THREAD_CPUTIME_ID);
    budget->next_look = now + left;
    return left > 0;
}
