/* Finds which waits the critical path goes through. The path may cross between workers at every
 * wait, so the leader follows it alone, on windows of the waits that it fetches from their owners.
 */
#pragma once

#include "analysis/analysis.h"

/* The path comes to a place, and goes back from there to a wait of that location, or to its start
 * if that is NONE. */
typedef void leg_taker(void *context, struct place from, uint32_t wait);

/* Each worker gets the legs on its own processes, from last to first. The path never goes over the
 * same wait twice, even if clocks disagree. */
void scout_path(struct analysis *analysis, struct place end, leg_taker *take, void *context);
