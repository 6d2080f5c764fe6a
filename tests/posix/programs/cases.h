/* What the programs here share. Each runs the case that its first argument names. */
#pragma once

#include "../../cpu_time.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))

#define CHECK(condition)                                                                           \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))

/* Inlined, so that the time is its caller's. */
__attribute__((always_inline)) static inline void compute(double seconds)
{
    FOR_CPU_SECONDS (seconds)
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
