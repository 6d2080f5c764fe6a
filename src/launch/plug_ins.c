#include "launch/plug_ins.h"

#include <ctype.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

/* Each path ends with a comma. An unusual byte is a plus sign and two hexadecimal digits. */
bool plug_ins_add(char list[PATH_MAX], const char *path)
{
    size_t length = strlen(list);
    for (const unsigned char *c = (const unsigned char *)path; *c; c++) {
        if (length + sizeof "+ff," > PATH_MAX)
            return false;
        bool is_plain = (*c < 0x80 && isalnum(*c)) || strchr("/._-", *c);
        length += snprintf(list + length, PATH_MAX - length, is_plain ? "%c" : "+%02x", *c);
    }
    snprintf(list + length, PATH_MAX - length, ",");
    return true;
}

bool plug_ins_next(const char **list, char path[PATH_MAX])
{
    const char *at = *list, *end = at ? strchr(at, ',') : NULL;
    if (!end || end - at >= PATH_MAX)
        return false;
    for (; at < end; path++) {
        bool is_escaped = *at == '+' && end - at >= 3;
        *path = (char)(is_escaped ? strtol((char[]){at[1], at[2], 0}, NULL, 16) : *at);
        at += is_escaped ? 3 : 1;
    }
    *path = 0;
    *list = end + 1;
    return true;
}

static const char *fault_of(const struct nacre_agent *agent)
{
    if (!agent)
        return "it exports no nacre_agent";
    if (agent->size < sizeof *agent)
        return "its nacre_agent does not give its size";
    if (!agent->name || !*agent->name)
        return "its nacre_agent has no name";
    if (!agent->meet || !agent->claim || !agent->step || !agent->describe)
        return "its nacre_agent lacks one of meet, claim, step and describe";
    return NULL;
}

const struct nacre_agent *plug_in_open(const char *path, const char **why)
{
    /* Lazy binding is not safe in a signal handler. */
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        *why = dlerror();
        size_t length = strlen(path);
        if (strncmp(*why, path, length) == 0 && strncmp(*why + length, ": ", 2) == 0)
            *why += length + 2;
        return NULL;
    }
    const struct nacre_agent *agent = dlsym(library, "nacre_agent");
    dlerror(); /* the program must not find ours */
    *why = fault_of(agent);
    return *why ? NULL : agent;
}
