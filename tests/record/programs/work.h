/* For the test programs: work that can be found by name in a report, and a choice of cases. */
#pragma once

#include "../../cpu_time.h"

#include <string.h>

/* In main: calls the function if the first argument is its name. */
#define CASE(name) (argc > 1 && strcmp(argv[1], #name) == 0 ? name() : (void)0)

/* Defines a function that uses that much of its thread's CPU time. */
#define DEFINE_WORK(name, milliseconds)                                                            \
    __attribute__((noinline)) static void name(void)                                               \
    {                                                                                              \
        static const char *volatile distinct;                                                      \
        FOR_CPU_SECONDS ((milliseconds) / 1e3)                                                     \
            for (int i = 0; i < 20000; i++)                                                        \
                distinct = #name;                                                                  \
        (void)distinct;                                                                            \
    }
