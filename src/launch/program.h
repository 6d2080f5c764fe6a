/* Finds programs, and those that the recorder cannot be loaded into. Whoever starts one of those
 * leaves the reason in the run, for the command to pass on. Safe after vfork. */
#pragma once

#include <limits.h>

/* Searches PATH as execvp does. Returns 0 or an errno value. */
int program_find(const char *name, char path[PATH_MAX]);

/* Why the loader will not put the recorder into this program, or NULL. */
const char *program_obstacle(const char *path);

/* Leaves the reason, once for each program, if it has an obstacle. */
void program_note_obstacle(const char *run, const char *path);
