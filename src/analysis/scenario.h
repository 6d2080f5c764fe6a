/* Changes to a run whose effect on its length is to be predicted. */
#pragma once

#include "base/memory.h"

/* How much of a scenario applies to one thread, or to all of a process. */
struct dose {
    uint32_t process, thread; /* the latter may be NONE */
    double share;
    bool trims; /* the saving comes off the longest steps, and not off all alike */
};

struct scenario {
    float *shares; /* by path: the part of its own time that goes, waiting apart; or NULL */
    ARRAY(struct dose) doses; /* in order. With none, it applies in full everywhere */
    bool removes;             /* calls with a share of 1 are not made, and so wait for nobody */
    bool has_ideal_network;
    bool has_progress; /* MPI moves data whatever the ranks do */
};

typedef ARRAY(struct scenario) scenario_array;

struct profile;

/* Is asked on the leading worker, when the profile lacks only its gains and its ideal time. */
struct planner {
    scenario_array (*plan)(const struct profile *profile, void *context);
    void *context;
};
