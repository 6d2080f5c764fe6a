/* Works out how long a thread takes from each visit of its course to the next, in each of several
 * scenarios. Its waiting is left out, for the replay to find anew. */
#pragma once

#include "analysis/course.h"

/* What is played at once. The first lane is the run as it was. */
struct lanes {
    unsigned count;
    const struct scenario *scenarios[MOST_LANES];
    const bool *is_network; /* by path: an ideal network would take no time for it */
    ticks first_start;      /* of any rank; on an ideal network all start then */
};

/* Writes the runner's script. `ends` gets its time at its end in each lane, if it is never held up.
 */
void pace_write(struct analysis *analysis, const struct timeline *timeline, struct period span,
                const struct lanes *lanes, struct script *script, ticks *ends);
