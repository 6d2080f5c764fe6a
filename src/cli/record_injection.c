/* Starts a command with the recorder in it. */
#include "cli/installation.h"
#include "cli/record.h"
#include "launch/plug_ins.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool recorder_find(char library[PATH_MAX], struct error *error)
{
    if (!installation_find(NACRE_RECORDER, library, error))
        return false;
    if (strpbrk(library, strchr(library, ' ') ? ":;" : ":"))
        return error_set(error, "the loader cannot use %s, because of the ':' or ';' in its path",
                         library);
    return true;
}

int child_start_recorded(struct child *child, char *const command[],
                         const struct injection *injection)
{
    /* Those of an enclosing recording must not win. */
    unsetenv(AGENTS_VARIABLE);
    unsetenv(RUN_VARIABLE);
    unsetenv(SETTINGS_VARIABLE);
    char **room = calloc(injection_room(injection, environ), sizeof *room);
    if (!room)
        return ENOMEM;
    int error = child_start(child, command, injection_apply(injection, environ, room));
    free(room);
    return error;
}
