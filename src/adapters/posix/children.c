/* Records the waits for child processes and for threads to end. */
#include "record/blocking.h"

#include <pthread.h>
#include <sys/resource.h>
#include <sys/wait.h>

#if !__GLIBC_PREREQ(2, 31)
int pthread_clockjoin_np(pthread_t, void **, clockid_t, const struct timespec *);
#endif

/* A call that only asks is left to the samples: programs make those in tight loops. */
#define RECORD_WAIT(function, options, ...)                                                        \
    struct thread *thread = (options)&WNOHANG ? NULL : BLOCKING_ENTER(function, IO);               \
    __auto_type result = NEXT(function)(__VA_ARGS__);                                              \
    blocking_leave(thread);                                                                        \
    return result

EXPORTED pid_t wait(int *status)
{
    RECORD_WAIT(wait, 0, status);
}

EXPORTED pid_t waitpid(pid_t pid, int *status, int options)
{
    RECORD_WAIT(waitpid, options, pid, status, options);
}

EXPORTED int waitid(idtype_t kind, id_t id, siginfo_t *info, int options)
{
    RECORD_WAIT(waitid, options, kind, id, info, options);
}

EXPORTED pid_t wait3(int *status, int options, struct rusage *usage)
{
    RECORD_WAIT(wait3, options, status, options, usage);
}

EXPORTED pid_t wait4(pid_t pid, int *status, int options, struct rusage *usage)
{
    RECORD_WAIT(wait4, options, pid, status, options, usage);
}

#define RECORD_JOIN(function, handle, ...)                                                         \
    struct thread *thread = BLOCKING_ENTER(function, PTHREAD);                                     \
    int error = NEXT(function)(handle, __VA_ARGS__);                                               \
    if (!error)                                                                                    \
        blocking_mark(thread, MARK_THREAD_JOINED, handle);                                         \
    blocking_leave(thread);                                                                        \
    return error

EXPORTED int pthread_join(pthread_t handle, void **result)
{
    RECORD_JOIN(pthread_join, handle, result);
}

EXPORTED int pthread_timedjoin_np(pthread_t handle, void **result, const struct timespec *until)
{
    RECORD_JOIN(pthread_timedjoin_np, handle, result, until);
}

SINCE_GLIBC("2.31", pthread_clockjoin_np);
int versioned_pthread_clockjoin_np(pthread_t handle, void **result, clockid_t clock,
                                   const struct timespec *until)
{
    RECORD_JOIN(pthread_clockjoin_np, handle, result, clock, until);
}
