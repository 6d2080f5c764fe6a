/* The agents that `nacre record --agent` names: how their paths reach every recorded process, as
 * one word that any shell or launcher passes on unchanged, and how they are opened. */
#pragma once

#include <limits.h>
#include <nacre/agent.h>

#define AGENTS_VARIABLE "NACRE_AGENTS"

/* The rest of the pool is for those that are built in. */
enum { MOST_PLUG_INS = NACRE_MOST_AGENTS - 2 };

/* Appends to a list that starts empty. False if there is no room. */
bool plug_ins_add(char list[PATH_MAX], const char *path);

/* Takes the first path off a list, which may be NULL. False at its end. */
bool plug_ins_next(const char **list, char path[PATH_MAX]);

/* Returns NULL with a reason, which is valid until the next call. */
const struct nacre_agent *plug_in_open(const char *path, const char **why);
