/* The marks of OpenMP. A team has a number from 1 within its image. Stored in logs: never renumber.
 */
#pragma once

#include "format/marks.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum openmp_mark {
    MARK_OMP_FORK = MARKS_OF_OPENMP, /* team, threads requested; in the master's fork */
    MARK_OMP_WORKER,                 /* team; this thread starts on its part */
    /* This call is the region's last barrier. Nothing tells a worker when that is over, so its call
     * goes on until it next has work. */
    MARK_OMP_LAST_BARRIER,
    MARK_OMP_JOIN,        /* ends the master's last barrier */
    MARK_OMP_RESUMED,     /* this call is the rest of one that was left for a task */
    MARK_OMP_TASK_CREATE, /* construct, here and in the next two */
    MARK_OMP_TASK_BEGIN,  /* in a call, it is why the call is left */
    MARK_OMP_TASK_END,
    MARK_OMP_ACQUIRE, /* lock, here and in the next */
    MARK_OMP_RELEASE,
    /* In a profile: a path or a site, 1 for a site, the ticks that other threads idled for it, and
     * 1 if it lies in a region. */
    MARK_OMP_IDLED,
};

/* The modules of the agent's logical pointers. */
enum { OPENMP_FRAME_RUNTIME = 2, OPENMP_FRAME_DOACROSS };

/* By its name, since a library that has a runtime linked in is mostly code of its own. */
static inline bool openmp_is_runtime_file(const char *file)
{
    static const char *const starts[] = {"libgomp", "libomp.", "libomp-", "libiomp5"};
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++)
        if (strncmp(file, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

#define NAME_OPENMP_AGENT "openmp"
#define NAME_IDLE "[idle]"
#define NAME_OMP_OVERHEAD "[OpenMP overhead]"
#define NAME_OMP_DOACROSS "!$omp ordered depend"
#define NAME_OMP_ATOMIC "!$omp atomic wait"
#define NAME_OMP_LOOP "!$omp for"
#define NAME_OMP_SECTIONS "!$omp sections"
#define NAME_OMP_FORK "!$omp fork"
