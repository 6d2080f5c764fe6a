/* Records the waits for semaphores that are at zero. Python's locks, queues and joins are those. */
#include "record/blocking.h"

#include <semaphore.h>

#if !__GLIBC_PREREQ(2, 30)
int sem_clockwait(sem_t *, clockid_t, const struct timespec *);
#endif

/* A try would pass over the real call's point of cancellation. */
static bool looks_empty(sem_t *semaphore)
{
    int value;
    return sem_getvalue(semaphore, &value) == 0 && value <= 0;
}

#define RECORD_WAIT(function, semaphore, ...)                                                      \
    struct thread *thread = looks_empty(semaphore) ? BLOCKING_ENTER(function, PTHREAD) : NULL;     \
    int result = NEXT(function)(semaphore, ##__VA_ARGS__);                                         \
    blocking_leave(thread);                                                                        \
    return result

EXPORTED int sem_wait(sem_t *semaphore)
{
    RECORD_WAIT(sem_wait, semaphore);
}

EXPORTED int sem_timedwait(sem_t *semaphore, const struct timespec *until)
{
    RECORD_WAIT(sem_timedwait, semaphore, until);
}

SINCE_GLIBC("2.30", sem_clockwait);
int versioned_sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *until)
{
    RECORD_WAIT(sem_clockwait, semaphore, clock, until);
}
