/* What `nacre predict` asks, and its answer. */
#pragma once

#include "analysis/profile.h"

#include <stdio.h>

/* A function or a line, with all that it calls, and the part of its time that goes. */
struct change {
    const char *code; /* a name, or file:line */
    double share;     /* 1 removes it */
};

struct question {
    const struct change *changes;
    size_t count;
    bool has_ideal_network;
};

/* By path: whether it lies in that code. Fails, with the nearest names, if none does. */
bool *code_paths(const struct trace *trace, const char *code);

/* A planner's function, whose context is the question. */
scenario_array prediction_plan(const struct profile *profile, void *question);

void prediction_print(FILE *out, const struct profile *profile, const struct question *question);
void prediction_print_json(FILE *out, const struct profile *profile,
                           const struct question *question);
