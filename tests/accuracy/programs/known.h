/* For MPI programs whose behaviour is known by construction: work of a set length, a stopwatch, and
 * a way to print what they measured as lines of "fact NAME RANK VALUE". */
#pragma once

#include "../../cpu_time.h"

#include <mpi.h>
#include <stdint.h>
#include <stdio.h>

#define NOINLINE __attribute__((noinline))

/* After a call, this keeps it from becoming a jump. */
#define KEEP_FRAME() __asm__ volatile("" ::: "memory")

/* Computes for a time, however fast the core is. It is a macro that calls nothing, so that all its
 * samples fall on the line that uses it. */
#define WORK(ms)                                                                                   \
    for (uint64_t end = __builtin_ia32_rdtsc() + (uint64_t)((ms)*ticks_per_ms);                    \
         __builtin_ia32_rdtsc() < end;)                                                            \
    KEEP_FRAME()

/* Adds the seconds that a statement takes to `stopwatch`. */
#define TIMED(statement)                                                                           \
    do {                                                                                           \
        stopwatch -= seconds_on(CLOCK_MONOTONIC);                                                  \
        statement;                                                                                 \
        stopwatch += seconds_on(CLOCK_MONOTONIC);                                                  \
    } while (0)

static int rank;
static double ticks_per_ms, stopwatch, start_seconds, start_cpu_seconds;

static inline void print_fact(const char *name, double value)
{
    printf("fact %s %d %.9f\n", name, rank, value);
    fflush(stdout);
}

static inline void print_stopwatch(const char *name)
{
    print_fact(name, stopwatch);
    stopwatch = 0;
}

/* All ranks take one rank's measure of the clock, so that equal work is equal to the tick. */
static inline void begin_program(void)
{
    double seconds = seconds_on(CLOCK_MONOTONIC);
    uint64_t ticks = __builtin_ia32_rdtsc();
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    ticks_per_ms =
        (double)(__builtin_ia32_rdtsc() - ticks) / (1e3 * (seconds_on(CLOCK_MONOTONIC) - seconds));
    MPI_Bcast(&ticks_per_ms, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    start_seconds = seconds_on(CLOCK_MONOTONIC);
    start_cpu_seconds = seconds_on(CLOCK_THREAD_CPUTIME_ID);
}

static inline void end_program(void)
{
    print_fact("share_of_core", (seconds_on(CLOCK_THREAD_CPUTIME_ID) - start_cpu_seconds) /
                                    (seconds_on(CLOCK_MONOTONIC) - start_seconds));
    MPI_Finalize();
}
