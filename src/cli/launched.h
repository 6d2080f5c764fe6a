/* Tells whether a launcher has started this very command on several processes. The environment
 * alone does not say so: whatever a rank runs inherits it. */
#pragma once

#include "trace/model.h"

/* Call this first. All but the first process of such a job lose their standard output. */
void launched_find(void);

/* Whether it is such a job. */
bool launched_together(void);

/* Whether this process is one of those others. */
bool launched_follows(void);

/* Sets `team`, to NULL for a command that runs on its own. */
bool launched_join(const struct team **team, struct error *error);

/* Has a failure to join told once. Returns the exit status. */
int launched_refuse(const struct error *error);
