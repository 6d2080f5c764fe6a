#include "launch/daemons.h"

#include "launch/job.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* "env NAME=VALUE ... ", for a shell; empty unless this process is a launcher. */
static char prefix[INJECTION_MOST_VARIABLES * (PATH_MAX + 32)];

void daemons_prepare(const struct injection *injection, const char *program)
{
    for (size_t i = 0; i < injection->count; i++)
        if (!is_plain_word(injection->variables[i].value))
            return;
    char *end = stpcpy(prefix, "env ");
    for (size_t i = 0; i < injection->count; i++)
        end += sprintf(end, "%s=%s ", injection->variables[i].name, injection->variables[i].value);

    /* Open MPI 4 has a parameter for this. Version 5 has one too, but cuts it short at the first
     * '=' when one daemon starts another. */
    if (strcmp(basename(program), "orterun") == 0) {
        stpcpy(end, "orted");
        setenv("OMPI_MCA_orte_launch_agent", prefix, false);
        *end = 0;
    }
}

/* Where the daemon's path starts in a word of a command for ssh, or NULL. Hydra puts it in quotes,
 * and Open MPI 5 after some settings for the remote shell. */
static const char *daemon_in(const char *word)
{
    const char *path = word + strlen(word);
    while (path > word && !strchr("; ", path[-1]))
        path--;
    const char *name = basename(path);
    return strcmp(name, "hydra_pmi_proxy\"") == 0 || strcmp(name, "prted") == 0 ? path : NULL;
}

/* Returns that word's place, or 0. Batch systems forward the environment themselves. */
static size_t find_daemon(char *const command[])
{
    if (!*prefix || !command || !command[0] || job_is_launcher(command[0]))
        return 0;
    for (size_t i = 1; command[i]; i++)
        if (daemon_in(command[i]))
            return i;
    return 0;
}

static size_t count_words(char *const command[])
{
    size_t count = 0;
    while (command[count])
        count++;
    return count;
}

size_t daemons_room(char *const command[])
{
    size_t place = find_daemon(command);
    if (!place)
        return 0;
    return count_words(command) + 2 + (strlen(command[place]) + strlen(prefix)) / sizeof(char *);
}

char **daemons_rewrite(char *const command[], char **room)
{
    size_t place = find_daemon(command), count = count_words(command);
    memcpy(room, command, (count + 1) * sizeof *room);
    const char *word = command[place], *daemon = daemon_in(word);
    room[place] = (char *)(room + count + 1);
    stpcpy(stpcpy(mempcpy(room[place], word, daemon - word), prefix), daemon);
    return room;
}
