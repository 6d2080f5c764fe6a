/* Makes the processes of an MPI job the workers of one analysis. A process can join only once. */
#pragma once

#include "trace/model.h"

/* Loads a transport's module, and waits for all `size` workers. Its MPI must be loaded. */
const struct team *team_join(const char *module, uint32_t size, struct error *error);

/* Every worker calls this, with its failure or NULL. A failure makes the others' next exchange
 * fail. One worker alone has `tell` called, with the failure of the first that has one.
 *
 * Returns whether all succeeded. If the others are too busy to hear of a failure, it does not
 * return, but has the launcher end the job with EXIT_FAILURE. */
bool team_leave(const struct error *failure, void (*tell)(const struct error *failure));
