/* The marks of OpenMP. A team has a number from 1 within its image. Stored in logs: never renumber.
 */
#pragma once

#include "format/marks.h"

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
};

#define NAME_IDLE "[idle]"
#define NAME_OMP_FORK "!$omp fork"
