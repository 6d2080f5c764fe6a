#include "launch/injection.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void add(struct injection *injection, const char *name, const char *value, size_t length,
                bool is_list)
{
    struct injected_variable *variable = &injection->variables[injection->count++];
    variable->name = name;
    variable->is_list = is_list;
    snprintf(variable->value, sizeof variable->value, "%.*s", (int)length, value);
}

void injection_init(struct injection *injection, const char *library, const char *run,
                    const char *settings)
{
    injection->count = 0;
    add(injection, RUN_VARIABLE, run, strlen(run), false);
    if (settings)
        add(injection, SETTINGS_VARIABLE, settings, strlen(settings), false);
    /* The loader splits LD_PRELOAD at spaces, but not its search path. */
    const char *slash = strrchr(library, '/');
    if (slash && strchr(library, ' ')) {
        add(injection, "LD_LIBRARY_PATH", library, slash - library, true);
        library = slash + 1;
    }
    add(injection, "LD_PRELOAD", library, strlen(library), true);
}

void injection_add(struct injection *injection, const char *name, const char *value)
{
    if (value && *value)
        add(injection, name, value, strlen(value), false);
}

bool is_plain_word(const char *text)
{
    static const char plain[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+./:@%,=";
    return text[strspn(text, plain)] == 0;
}

static size_t count_entries(char *const environment[])
{
    size_t count = 0;
    while (environment && environment[count])
        count++;
    return count;
}

/* Returns the entry that the loader would use, which is the last, or `count`. */
static size_t find_entry(char *const environment[], size_t count, const char *name)
{
    size_t length = strlen(name);
    for (size_t i = count; i-- > 0;)
        if (strncmp(environment[i], name, length) == 0 && environment[i][length] == '=')
            return i;
    return count;
}

static bool satisfies(const char *entry, const struct injected_variable *variable)
{
    if (!variable->is_list)
        return true;
    size_t length = strlen(variable->value);
    for (const char *at = strchr(entry, '='); at && (at = strstr(at + 1, variable->value));)
        if (strchr("=: ", at[-1]) && strchr(": ", at[length]))
            return true;
    return false;
}

size_t injection_room(const struct injection *injection, char *const environment[])
{
    size_t count = count_entries(environment), bytes = 0;
    for (size_t i = 0; i < injection->count; i++) {
        const struct injected_variable *variable = &injection->variables[i];
        size_t index = find_entry(environment, count, variable->name);
        if (index == count || !satisfies(environment[index], variable))
            bytes += strlen(index < count ? environment[index] : variable->name) +
                     strlen(variable->value) + sizeof "=";
    }
    return bytes ? count + INJECTION_MOST_VARIABLES + 1 + bytes / sizeof(char *) + 1 : 0;
}

char **injection_apply(const struct injection *injection, char *const environment[], char **room)
{
    size_t count = count_entries(environment), end = count;
    char *text = (char *)(room + count + INJECTION_MOST_VARIABLES + 1);
    for (size_t i = 0; i < count; i++)
        room[i] = environment[i];
    for (size_t i = 0; i < injection->count; i++) {
        const struct injected_variable *variable = &injection->variables[i];
        size_t index = find_entry(environment, count, variable->name);
        if (index < count && satisfies(environment[index], variable))
            continue;
        /* Ours goes last, so that the user's libraries keep their place in front. */
        const char *own = index < count ? environment[index] + strlen(variable->name) + 1 : "";
        room[index < count ? index : end++] = text;
        text = stpcpy(stpcpy(stpcpy(text, variable->name), "="), own);
        text = stpcpy(stpcpy(text, *own ? ":" : ""), variable->value) + 1;
    }
    room[end] = NULL;
    return room;
}
