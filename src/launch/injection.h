/* The environment variables that load the recorder into a program and tell it where to write. The
 * command sets them, and the recorder puts them back wherever a program drops them. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

#define RUN_VARIABLE "NACRE_RUN"
#define SETTINGS_VARIABLE "NACRE_SETTINGS"

enum { INJECTION_MOST_VARIABLES = 6 };

struct injection {
    struct injected_variable {
        const char *name;
        char value[PATH_MAX];
        bool is_list; /* the value joins the user's own; otherwise any value that is set will do */
    } variables[INJECTION_MOST_VARIABLES];
    size_t count;
};

/* The paths are absolute. The settings may be NULL. */
void injection_init(struct injection *injection, const char *library, const char *run,
                    const char *settings);

/* One more variable, unless its value is NULL or empty. */
void injection_add(struct injection *injection, const char *name, const char *value);

/* Whether a shell takes the text as one word, unchanged. */
bool is_plain_word(const char *text);

/* The next two are safe in a signal handler and after vfork. */

/* How many pointers' worth of room injection_apply needs: 0 if the environment lacks nothing. */
size_t injection_room(const struct injection *injection, char *const environment[]);

/* Builds the completed environment in `room`, and returns it. */
char **injection_apply(const struct injection *injection, char *const environment[], char **room);
