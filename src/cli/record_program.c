#include "cli/record.h"

#include <stdio.h>

/* Some launchers also look in the working directory. */
static bool is_program(const char *word)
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
        if (is_program(*word))
            return *word;
    return command[0];
}
