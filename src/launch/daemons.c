#include "launch/daemons.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* "env NAME=VALUE ...", as the words of a command; none unless this process is a launcher. */
static struct {
    char words[1 + INJECTION_MOST_VARIABLES][PATH_MAX + 32];
    size_t count;
} prefix;

/* Open MPI takes the whole command from a parameter, which the user may have set instead. */
static void set_agent(const char *parameter, const char *daemon)
{
    static char agent[sizeof prefix.words + 16];
    char *end = agent;
    for (size_t i = 0; i < prefix.count; i++)
        end = stpcpy(stpcpy(end, prefix.words[i]), " ");
    stpcpy(end, daemon);
    setenv(parameter, agent, false);
}

void daemons_prepare(const struct injection *injection, const char *program)
{
    stpcpy(prefix.words[0], "env");
    for (size_t i = 0; i < injection->count; i++) {
        const struct injected_variable *variable = &injection->variables[i];
        if (!is_plain_word(variable->value))
            return;
        snprintf(prefix.words[1 + i], sizeof *prefix.words, "%s=%s", variable->name,
                 variable->value);
    }
    prefix.count = 1 + injection->count;
    const char *name = basename(program);
    if (strcmp(name, "orterun") == 0)
        set_agent("OMPI_MCA_orte_launch_agent", "orted");
    else if (strcmp(name, "prte") == 0 || strcmp(name, "prterun") == 0)
        set_agent("PRTE_MCA_prte_launch_agent", "prted");
}

/* Hydra has no such parameter. Its proxy is a word of the command for ssh, in quotes; batch systems
 * get it without, and forward the environment themselves. Returns the word's place, or 0. */
static size_t find_proxy(char *const command[])
{
    for (size_t i = 1; prefix.count && command && command[0] && command[i]; i++)
        if (strcmp(basename(command[i]), "hydra_pmi_proxy\"") == 0)
            return i;
    return 0;
}

size_t daemons_room(char *const command[])
{
    size_t count = find_proxy(command);
    if (!count)
        return 0;
    while (command[count])
        count++;
    return prefix.count + count + 1;
}

char **daemons_rewrite(char *const command[], char **room)
{
    size_t proxy = find_proxy(command);
    char **end = room;
    for (size_t i = 0; command[i]; i++) {
        for (size_t word = 0; i == proxy && word < prefix.count; word++)
            *end++ = prefix.words[word];
        *end++ = command[i];
    }
    *end = NULL;
    return room;
}
