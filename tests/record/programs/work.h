/* For the test programs: work that can be found by name in a report, and a choice of cases. */
#pragma once

#include <string.h>
#include <time.h>

/* In main: calls the function if the first argument is its name. */
#define CASE(name) (argc > 1 && strcmp(argv[1], #name) == 0 ? name() : (void)0)

/* Each look at the CPU clock lets the scheduler end a turn. On a crowded core, a thread that looks
 * often may then hardly ever run at a tick. A program that needs no exact time takes larger steps.
 */
#ifndef WORK_STEP
#define WORK_STEP 20000
#endif

/* Defines a function that uses that much of its thread's CPU time. */
#define DEFINE_WORK(name, milliseconds)                                                            \
    __attribute__((noinline)) static void name(void)                                               \
    {                                                                                              \
        static const char *volatile distinct;                                                      \
        for (double end = cpu_ms() + (milliseconds); cpu_ms() < end;)                              \
            for (int i = 0; i < work_step(milliseconds); i++)                                      \
                distinct = #name;                                                                  \
        (void)distinct;                                                                            \
    }

static inline double cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static inline int work_step(double milliseconds)
{
    if (milliseconds < 60)
        return 20000;
    return WORK_STEP;
}
