/* What both OpenMP runtimes' adapters report, and how it becomes records. The calls are the times
 * that a thread spends in the runtime; the bodies of regions and tasks lie between them. */
#pragma once

#include "unwind/unwind.h"

enum openmp_call {
    OPENMP_BARRIER,
    OPENMP_IMPLICIT_BARRIER,
    OPENMP_TASKWAIT,
    OPENMP_TASKGROUP,
    OPENMP_TASKLOOP,
    OPENMP_ORDERED,
    OPENMP_CRITICAL,
    OPENMP_SET_LOCK,
    OPENMP_SET_NEST_LOCK,
    OPENMP_FORK,
    OPENMP_IDLE,
};

/* `code` is the program's return address from the runtime. */
void openmp_enter(enum openmp_call call, struct unwind_caller caller, const void *code);

/* Does nothing unless the thread is in a call of OpenMP's, other than a region's last barrier. */
void openmp_leave(void);

/* A region is, on its master: fork, begin_part, end_part, join. A worker has only the middle two.
 * The team is 0 if the fork was not recorded. */
uint64_t openmp_fork(unsigned requested_threads, struct unwind_caller caller);
void openmp_begin_part(uint64_t team, bool is_master);
void openmp_end_part(bool is_master, struct unwind_caller caller);
void openmp_join(struct unwind_caller caller);

/* Also leaves the call that waited for the lock, if there is one. */
void openmp_acquire(uintptr_t lock);
void openmp_release(uintptr_t lock);

/* The call that a thread has left to run a task; 0 for none. */
typedef uint32_t openmp_suspension;

/* `construct` tells the task directives of a program apart. */
void openmp_create_task(uint32_t construct);
openmp_suspension openmp_begin_task(uint32_t construct);
void openmp_end_task(uint32_t construct);
void openmp_resume(openmp_suspension call);
