/* Simulated runs whose truth is known: ranks run functions and make calls, while a clock samples
 * them. */
#pragma once

#include "trace/model.h"

enum { MOST_FUNCTIONS = 40, LINES = 8, CULPRIT = 0 };

struct program {
    int functions;
    double each_ns;         /* of every function but the culprit */
    double culprit_ns[2];   /* by rank */
    double slowdown;        /* of all that rank 1 does */
    int culprit_every;      /* steps */
    int steps;              /* in place of the seconds */
    int culprit_after;      /* so many of the other functions */
    bool culprit_is_kernel; /* a system call, whose samples come when it returns */
    ticks sample_cost_ns;
    long late_every;       /* of so many samples, the host holds one up */
    long samples_a_tick;   /* at a high rate; the kernel is then seen by the tick alone */
    ticks blocked_ns;      /* after the culprit, off the CPU and in no recorded call */
    ticks write_ns[2];     /* on the CPU, in a call that ends each step: on rank 0, and on rank 1 */
    ticks blocked_late_ns; /* as blocked_ns, but after that call */
    double jitter, seconds; /* each function's time varies by this share */
};

extern unsigned short seed[3];

/* Two ranks meet at a barrier after each step. Runs under a heap's guard, like the next. */
struct trace *simulate(const struct program *program);

enum { ACTORS = 3 };

/* What a rank does next: an MPI call if it is so named, and else a function that is sampled. */
struct act {
    int rank;
    const char *name;
    int until_ms;
    enum detail_kind detail; /* as the call ends, if any: on rank 0's window, and exclusive */
    bool meets;              /* it is a part in a collective of all ranks */
    enum collective_phase phase;
    int megabytes;
};

/* The ranks leave a barrier at time 0. The last act has no name. */
struct trace *simulate_acts(const struct act *acts);
