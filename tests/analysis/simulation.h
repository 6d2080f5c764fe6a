/* Simulated runs whose truth is known: two ranks run some functions and meet at a barrier, while a
 * clock samples them. */
#pragma once

#include "trace/model.h"

enum { MOST_FUNCTIONS = 40, LINES = 8, CULPRIT = 0 };

struct program {
    int functions;
    double each_ns;       /* of every function but the culprit */
    double culprit_ns[2]; /* by rank */
    double slowdown;      /* of all that rank 1 does */
    int culprit_every;    /* steps */
    int steps;            /* in place of the seconds */
    ticks sample_cost_ns;
    double jitter, seconds; /* each function's time varies by this share */
};

extern unsigned short seed[3];

/* Runs under a heap's guard. */
struct trace *simulate(const struct program *program);
