/* What /proc says about a process. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct process_status {
    char name[16];
    bool is_dead; /* but not yet waited for */
    pid_t parent;
    uint64_t birth; /* in clock ticks since boot; exec keeps it */
};

/* A pid of 0 is the caller. */
bool process_status(pid_t pid, struct process_status *status);

/* Reads the start of /proc/PID/`name` and adds a zero. Returns its length, which is 0 on failure.
 */
size_t process_read(pid_t pid, const char *name, char *text, size_t size);
