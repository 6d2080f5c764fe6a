/* Recognises MPI launchers, and the job that one has made this process part of. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct job {
    char key[256];       /* equal for all ranks of the job; empty outside a launcher */
    uint32_t rank, size; /* UINT32_MAX if unknown */
};

void job_find(struct job *job);

/* Whether the last part of the path names a launcher or one of its daemons. */
bool job_is_launcher(const char *path);

/* Whether this process, which runs that program, is no rank but works for a launcher, as its
 * connection to another host does. */
bool job_is_errand(const char *path, const struct job *job);
