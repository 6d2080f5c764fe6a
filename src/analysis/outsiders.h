/* Outsiders are the threads of a recorded process that compute, but are in no team and call no MPI.
 * While they run, the cores of a team's idle workers are not going to waste. */
#pragma once

#include "analysis/analysis.h"

/* How many of them are computing from `time` on. */
struct crowd_step {
    ticks time;
    int threads;
};

typedef ARRAY(struct crowd_step) crowd_steps;

/* In order of time; empty if there are no outsiders. The caller releases it. */
crowd_steps outsiders_find(const struct analysis *analysis, const struct process *process);

/* Their time within a period, counting at most so many of them at once. */
ticks outsiders_time(const crowd_steps *crowd, struct period period, int most);
