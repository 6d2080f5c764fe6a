/* Takes the recorder to other hosts, where ranks start from an empty environment. A launcher's own
 * ways to forward variables clash with the user's, so its daemons are started under the recorder,
 * which passes itself on to their ranks. */
#pragma once

#include "launch/injection.h"

/* In a launcher, which `program` is, before it starts anything. */
void daemons_prepare(const struct injection *injection, const char *program);

/* The next two are safe after vfork. */

/* How many pointers' worth of room daemons_rewrite needs: 0 unless the command starts a daemon. */
size_t daemons_room(char *const command[]);

/* Builds the command that starts the daemon under the recorder in `room`, and returns it. */
char **daemons_rewrite(char *const command[], char **room);
