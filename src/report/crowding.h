/* The two searches behind placement.h. Each marks the locations that it finds, in an array like the
 * profile's, and adds its troubles to the overview. */
#pragma once

#include "report/overview.h"

/* Computing time, and the samples that it is known from. */
struct work {
    double seconds, samples;
};

/* By a function's name and a location. A name of NONE sums the functions, and a location of NONE
 * the participants. */
typedef TABLE(struct work) work_table;

void crowding_find(struct overview *overview, const struct profile *profile,
                   enum finding_kind *kinds);

void slow_hosts_find(struct overview *overview, const struct profile *profile,
                     const work_table *work, enum finding_kind *kinds);
