#include "launch/process.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FIELD_NAME = 2, FIELD_STATE = 3, FIELD_PARENT = 4, FIELD_BIRTH = 22 };

size_t process_read(pid_t pid, const char *name, char *text, size_t size)
{
    char path[64];
    if (pid)
        snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    else
        snprintf(path, sizeof path, "/proc/self/%s", name);
    ssize_t length = 0;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0) {
        length = read(descriptor, text, size - 1);
        close(descriptor);
    }
    if (length < 0)
        length = 0;
    text[length] = 0;
    return length;
}

bool process_status(pid_t pid, struct process_status *status)
{
    char text[512];
    *status = (struct process_status){0};
    process_read(pid, "stat", text, sizeof text);
    /* The name may hold spaces and parentheses of its own. */
    const char *name = strchr(text, '('), *at = strrchr(text, ')');
    if (!name || !at)
        return false;
    snprintf(status->name, sizeof status->name, "%.*s", (int)(at - name - 1), name + 1);
    for (int field = FIELD_NAME + 1; (at = strchr(at, ' ')); field++) {
        at++;
        if (field == FIELD_STATE)
            status->is_dead = *at == 'Z' || *at == 'X';
        if (field == FIELD_PARENT)
            status->parent = (pid_t)strtol(at, NULL, 10);
        if (field == FIELD_BIRTH) {
            status->birth = strtoull(at, NULL, 10);
            return true;
        }
    }
    return false;
}
