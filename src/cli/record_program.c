#include "cli/record.h"

#include "cli/commands.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* As a shell has them. */
enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

/* Some launchers also look in the working directory. */
bool program_is_named_by(const char *word)
{
    char path[PATH_MAX], here[PATH_MAX];
    snprintf(here, sizeof here, "./%s", word);
    return *word != '-' && (program_find(word, path) == 0 || program_find(here, path) == 0);
}

/* Launchers have too many options to parse, but few of their values name an executable. */
const char *program_measured(char *const command[])
{
    if (!job_is_launcher(command[0]))
        return command[0];
    for (char *const *word = command + 1; *word; word++)
        if (program_is_named_by(*word))
            return *word;
    return command[0];
}

int cannot_run(const char *program, int error)
{
    return complain(
        error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, "cannot run %s: %s", program,
        error == ENOENT && !strchr(program, '/') ? "command not found" : strerror(error));
}
