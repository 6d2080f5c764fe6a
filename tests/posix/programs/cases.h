/* What the programs here share. Each runs the case that its first argument names. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define APART __attribute__((noinline))

#define CHECK(condition)                                                                           \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))

static inline double seconds_on(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* Inlined, so that the time is its caller's. */
__attribute__((always_inline)) static inline void compute(double seconds)
{
    for (double end = seconds_on(CLOCK_THREAD_CPUTIME_ID) + seconds;
         seconds_on(CLOCK_THREAD_CPUTIME_ID) < end;)
        for (volatile int i = 0; i < 20000; i++) {
        }
}

struct test_case {
    const char *name;
    void (*run)(void);
};

#define CASE(function) {#function, function},

static inline int run_case(const char *name, const struct test_case *cases)
{
    for (; name && cases->name; cases++)
        if (strcmp(name, cases->name) == 0) {
            cases->run();
            return 0;
        }
    return 2;
}
