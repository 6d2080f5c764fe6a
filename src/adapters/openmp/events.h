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
    OPENMP_COPYPRIVATE,
    OPENMP_ATOMIC,
    OPENMP_IDLE,
    OPENMP_LAST_WAIT = OPENMP_IDLE,
    OPENMP_FORK,
    OPENMP_LOOP,
    OPENMP_SECTIONS,
};

/* See origins.h. */
enum { ORIGIN_BITS = 16, NO_ORIGIN = 0 };

/* What a runtime tells of a region's or a task's directive. */
struct directive {
    struct unwind_caller caller;
    const void *body;    /* the function made of its statements, or NULL if that is unknown */
    const void *returns; /* the program's return address from the runtime, or NULL */
};

/* `code` is the program's return address from the runtime. */
void openmp_enter(enum openmp_call call, struct unwind_caller caller, const void *code);

/* Does nothing unless the thread is in a call of OpenMP's, other than a region's last barrier. */
void openmp_leave(void);

/* For a loop or sections that the thread starts on with no call to time. */
void openmp_visit(enum openmp_call call, struct unwind_caller caller, const void *code);

/* A region is, on its master: fork, begin_part, end_part, join. A worker has only the middle two.
 * A team holds its number and its origin, and is 0 if the fork was not recorded.
 *
 * A `base`, here and for tasks, is an address on the stack that the runtime's frames which start
 * the work reach beyond, and the work's own do not. It is 0 if the program calls the work itself.
 */
uint64_t openmp_fork(unsigned requested_threads, const struct directive *directive);
void openmp_begin_part(uint64_t team, bool is_master, uintptr_t base);
void openmp_end_part(bool is_master, struct unwind_caller caller);
void openmp_join(struct unwind_caller caller);

/* The thread starts on work that is in no team, as in a league. */
void openmp_begin_alone(void);

static inline uint32_t openmp_origin_of(uint64_t team)
{
    return team & ((1 << ORIGIN_BITS) - 1);
}

/* Also leaves the call that waited for the lock, if there is one. */
void openmp_acquire(uintptr_t lock);
void openmp_release(uintptr_t lock);

/* Around the wait for an atomic update that needs a lock, and after the update. */
void openmp_ask_atomic(struct unwind_caller caller, const void *code);
void openmp_begin_atomic(void);
void openmp_end_atomic(void);

/* The call that a thread has left to run a task; 0 for none. */
typedef uint32_t openmp_suspension;

/* `construct` tells the task directives of a program apart. Returns the task's origin. */
uint32_t openmp_create_task(uint32_t construct, const struct directive *directive);
openmp_suspension openmp_begin_task(uint32_t construct, uint32_t origin, uintptr_t base);
void openmp_end_task(uint32_t construct);

/* The thread goes back from a task, which need not have ended, to what it left for it. */
void openmp_resume(openmp_suspension call);
