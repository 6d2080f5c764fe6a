/* What a function means to the analysis. It is known by the function's name alone. */
#pragma once

#include <stdbool.h>

enum role {
    ROLE_NONE,

    ROLE_MPI, /* any function of MPI that has none of the roles below */
    ROLE_INIT,
    ROLE_FINALIZE,
    ROLE_SEND, /* a send that may block until its receive is posted */
    ROLE_WAIT_ONE,
    ROLE_WAIT_MANY,
    ROLE_TEST,
    ROLE_PROBE,
    ROLE_WINDOW_CREATE,
    ROLE_WINDOW_FREE,
    ROLE_FENCE,
    ROLE_WINDOW_POST,
    ROLE_WINDOW_START,
    ROLE_WINDOW_COMPLETE,
    ROLE_WINDOW_WAIT,
    ROLE_BARRIER,
    ROLE_NEW_COMMUNICATOR,
    ROLE_FILE_COLLECTIVE,
    ROLE_N_TO_N,
    ROLE_NEIGHBOURS,
    ROLE_ONE_TO_N,
    ROLE_N_TO_ONE,
    ROLE_SCAN,
    ROLE_LAST_OF_MPI = ROLE_SCAN,

    ROLE_OMP_BARRIER,
    ROLE_OMP_IMPLICIT_BARRIER,
    ROLE_OMP_CRITICAL,
    ROLE_OMP_LOCK,
    ROLE_OMP_WAIT, /* for tasks, or for its turn in an ordered loop */
    ROLE_OMP_LOOP,
    ROLE_OMP_SAMPLED, /* the runtime's code outside its recorded calls */
    ROLE_OMP_SAMPLED_WAIT,
    ROLE_OMP_FORK,
    ROLE_IDLE, /* a worker between its teams */
    ROLE_MUTEX_LOCK,
    ROLE_RWLOCK,
    ROLE_RUNTIME_LOCK, /* a wait on a condition, under a frame of NAME_LOCKS */
    ROLE_THREAD_BARRIER,
    ROLE_CONDITION_WAIT,
    ROLE_JOIN, /* a wait for a thread or a child process to end */
    ROLE_IO,
    ROLE_SLEEP,
    ROLE_OFF_CPU,
    ROLE_STOPPED,
};

#define NAME_OFF_CPU "[off CPU]"
#define NAME_OUTSIDE "[outside calls]"
#define NAME_PARTIAL "[partial]"
#define NAME_STOPPED "[stopped]"
#define NAME_KERNEL "[kernel]"
#define NAME_LOCKS "[locks]"     /* the module of the frames that name a runtime's lock */
#define NAME_REGIONS "[regions]" /* the module of the frames whose names the program chose */
#define NAME_UNSAMPLED "[unsampled]"

enum role role_of(const char *function);

/* "MPI_Recv", on the heap, for any of its bindings, such as pmpi_recv_ or ompi_recv_f; else NULL.
 */
char *mpi_name_of(const char *function);

static inline bool role_is_openmp(enum role role)
{
    return role >= ROLE_OMP_BARRIER && role <= ROLE_OMP_FORK;
}

static inline bool role_is_sampled_openmp(enum role role)
{
    return role == ROLE_OMP_SAMPLED || role == ROLE_OMP_SAMPLED_WAIT;
}

/* Whether it is a collective that takes a place in its communicator's order. */
static inline bool role_meets(enum role role)
{
    return role >= ROLE_BARRIER && role <= ROLE_SCAN;
}

static inline bool role_is_mpi(enum role role)
{
    return role >= ROLE_MPI && role <= ROLE_LAST_OF_MPI;
}

/* A function of libc in which a thread may leave the CPU. */
static inline bool role_is_blocking(enum role role)
{
    return role >= ROLE_MUTEX_LOCK && role <= ROLE_SLEEP;
}
