/* Records the waits for mutexes, read-write locks, condition variables and barriers. A lock that is
 * free leaves no record. One that is taken makes a call of the wait, and of each release while the
 * wait lasts, which tells the analysis who held it. */
#include "record/blocking.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#if !__GLIBC_PREREQ(2, 30)
int pthread_mutex_clocklock(pthread_mutex_t *, clockid_t, const struct timespec *);
int pthread_rwlock_clockrdlock(pthread_rwlock_t *, clockid_t, const struct timespec *);
int pthread_rwlock_clockwrlock(pthread_rwlock_t *, clockid_t, const struct timespec *);
int pthread_cond_clockwait(pthread_cond_t *, pthread_mutex_t *, clockid_t, const struct timespec *);
#endif

/* dlsym may allocate, and an allocator may lock. So until our constructor has found the next
 * definitions of these, they go to second names that glibc has for them. */
#define EARLY_FUNCTIONS(X)                                                                         \
    X(mutex_lock)                                                                                  \
    X(mutex_trylock)                                                                               \
    X(mutex_unlock)                                                                                \
    X(rwlock_rdlock) X(rwlock_tryrdlock) X(rwlock_wrlock) X(rwlock_trywrlock) X(rwlock_unlock)

#define DECLARE_EARLY(name)                                                                        \
    extern __typeof__(pthread_##name) early_##name;                                                \
    __asm__(".symver early_" #name ", __pthread_" #name "@" PROCESSOR_FIRST_GLIBC);                \
    static __typeof__(pthread_##name) *next_##name = early_##name;
EARLY_FUNCTIONS(DECLARE_EARLY)

#define CONDITION_VERSION "GLIBC_2.3.2"
static __typeof__(pthread_cond_wait) *next_cond_wait;
static __typeof__(pthread_cond_timedwait) *next_cond_timedwait;
static __typeof__(pthread_cond_signal) *next_cond_signal, *next_cond_broadcast;

enum {
    WAITED_BITS = 10,
    /* The kinds of mutex whose trylock does not leave things as they were when it fails: robust
     * ones, and those with priority protocols. */
    DELICATE_KINDS = 0x70,
    TYPE_OF_KIND = 3,
    /* A thread that takes a lock again and again tells no more by saying so more often. */
    RELEASES_APART_TICKS = 10 * ROUGH_TICKS_PER_US,
};

/* The locks that threads wait for, by hash. Races here cost a record, at worst. */
static struct waited {
    uint32_t waiters;
    const void *lock; /* NULL if there may be several */
} waited[1 << WAITED_BITS];

static __thread struct {
    const void *lock;
    uint64_t ticks;
} last_release;

static void forget_waiters(void)
{
    for (struct waited *entry = waited; entry < waited + (1 << WAITED_BITS); entry++)
        if (entry->waiters)
            entry->waiters = 0;
}

/* Once, and early: a later lookup could wait for the loader's lock while the program holds its own.
 */
static void find_next_conditions(void)
{
    next_cond_signal = dlvsym(RTLD_NEXT, "pthread_cond_signal", CONDITION_VERSION);
    next_cond_broadcast = dlvsym(RTLD_NEXT, "pthread_cond_broadcast", CONDITION_VERSION);
    next_cond_wait = dlvsym(RTLD_NEXT, "pthread_cond_wait", CONDITION_VERSION);
    next_cond_timedwait = dlvsym(RTLD_NEXT, "pthread_cond_timedwait", CONDITION_VERSION);
}

__attribute__((constructor)) static void find_next_locks(void)
{
#define FIND_NEXT(name) next_##name = dlsym(RTLD_NEXT, "pthread_" #name);
    EARLY_FUNCTIONS(FIND_NEXT)
    find_next_conditions();
    pthread_atfork(NULL, NULL, forget_waiters);
}

static inline struct waited *waited_entry(const void *lock)
{
    return &waited[hash_spread((uintptr_t)lock) >> (64 - WAITED_BITS)];
}

static inline bool is_awaited(const void *lock)
{
    const struct waited *entry = waited_entry(lock);
    if (__builtin_expect(!__atomic_load_n(&entry->waiters, __ATOMIC_RELAXED), 1))
        return false;
    const void *known = __atomic_load_n(&entry->lock, __ATOMIC_RELAXED);
    return !known || known == lock;
}

static struct thread *begin_wait(struct call_type *type, struct unwind_caller caller,
                                 const void *lock)
{
    struct thread *thread = blocking_enter(type, caller);
    struct waited *entry = waited_entry(lock);
    if (!thread)
        return NULL;
    if (__atomic_fetch_add(&entry->waiters, 1, __ATOMIC_RELAXED) == 0)
        __atomic_store_n(&entry->lock, lock, __ATOMIC_RELAXED);
    else if (__atomic_load_n(&entry->lock, __ATOMIC_RELAXED) != lock)
        __atomic_store_n(&entry->lock, NULL, __ATOMIC_RELAXED);
    return thread;
}

static int end_wait(struct thread *thread, const void *lock, int error)
{
    if (!thread)
        return error;
    __atomic_fetch_sub(&waited_entry(lock)->waiters, 1, __ATOMIC_RELAXED);
    if (!error || error == EOWNERDEAD)
        blocking_mark(thread, MARK_LOCK_ACQUIRE, (uintptr_t)lock);
    blocking_leave(thread);
    return error;
}

/* The call ends before the lock is let go, since the waiter may then take over this core. */
static void note_release(struct call_type *type, struct unwind_caller caller, const void *lock)
{
    uint64_t ticks = clock_ticks();
    if (last_release.lock == lock && ticks - last_release.ticks < RELEASES_APART_TICKS)
        return;
    last_release.lock = lock;
    last_release.ticks = ticks;
    struct thread *thread = blocking_enter(type, caller);
    blocking_mark(thread, MARK_LOCK_RELEASE, (uintptr_t)lock);
    blocking_leave(thread);
}

#define WAIT_FOR(lock, function, real_call)                                                        \
    ({                                                                                             \
        struct thread *thread_ = begin_wait(CALL_TYPE(function, PTHREAD), UNWIND_CALLER(), lock);  \
        end_wait(thread_, lock, real_call);                                                        \
    })

__attribute__((noinline)) static bool can_take_again(const pthread_mutex_t *mutex)
{
    return (mutex->__data.__kind & TYPE_OF_KIND) == PTHREAD_MUTEX_RECURSIVE &&
           __atomic_load_n(&mutex->__data.__owner, __ATOMIC_RELAXED) == syscall(SYS_gettid);
}

static inline bool looks_taken(const pthread_mutex_t *mutex)
{
    return __builtin_expect(__atomic_load_n(&mutex->__data.__lock, __ATOMIC_RELAXED) != 0, 0) &&
           !can_take_again(mutex);
}

/* Only a try tells for sure that there will be no wait. A look is cheaper while the process has one
 * thread, since glibc then locks without an atomic instruction, but does not try so. */
EXPORTED int pthread_mutex_lock(pthread_mutex_t *mutex)
{
    if (threads_are_several && !(mutex->__data.__kind & DELICATE_KINDS)) {
        if (__builtin_expect(next_mutex_trylock(mutex) == 0, 1))
            return 0;
    } else if (!looks_taken(mutex)) {
        return next_mutex_lock(mutex);
    }
    return WAIT_FOR(mutex, pthread_mutex_lock, next_mutex_lock(mutex));
}

EXPORTED int pthread_mutex_unlock(pthread_mutex_t *mutex)
{
    /* A recursive mutex counts how often it is held. */
    if (is_awaited(mutex) && mutex->__data.__count <= 1)
        note_release(CALL_TYPE(pthread_mutex_unlock, PTHREAD), UNWIND_CALLER(), mutex);
    return next_mutex_unlock(mutex);
}

EXPORTED int pthread_rwlock_rdlock(pthread_rwlock_t *lock)
{
    if (next_rwlock_tryrdlock(lock) == 0)
        return 0;
    return WAIT_FOR(lock, pthread_rwlock_rdlock, next_rwlock_rdlock(lock));
}

EXPORTED int pthread_rwlock_wrlock(pthread_rwlock_t *lock)
{
    if (next_rwlock_trywrlock(lock) == 0)
        return 0;
    return WAIT_FOR(lock, pthread_rwlock_wrlock, next_rwlock_wrlock(lock));
}

EXPORTED int pthread_rwlock_unlock(pthread_rwlock_t *lock)
{
    if (is_awaited(lock))
        note_release(CALL_TYPE(pthread_rwlock_unlock, PTHREAD), UNWIND_CALLER(), lock);
    return next_rwlock_unlock(lock);
}

#define TIMED_LOCK(function, is_free, lock, ...)                                                   \
    if (is_free)                                                                                   \
        return NEXT(function)(lock, __VA_ARGS__);                                                  \
    return WAIT_FOR(lock, function, NEXT(function)(lock, __VA_ARGS__))

EXPORTED int pthread_mutex_timedlock(pthread_mutex_t *mutex, const struct timespec *until)
{
    TIMED_LOCK(pthread_mutex_timedlock, !looks_taken(mutex), mutex, until);
}

SINCE_GLIBC("2.30", pthread_mutex_clocklock);
int versioned_pthread_mutex_clocklock(pthread_mutex_t *mutex, clockid_t clock,
                                      const struct timespec *until)
{
    TIMED_LOCK(pthread_mutex_clocklock, !looks_taken(mutex), mutex, clock, until);
}

/* glibc refuses a bad time or clock even when the lock is free, so those calls get no try. Its
 * header rules out a null time, which it accepts. */
static bool is_valid(clockid_t clock, const struct timespec *volatile until)
{
    return (clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC) && until && until->tv_nsec >= 0 &&
           until->tv_nsec < 1000000000;
}

#define TIMED_RWLOCK(function, try, clock, lock, ...)                                              \
    if (is_valid(clock, until) && next_rwlock_##try(lock) == 0)                                    \
        return 0;                                                                                  \
    TIMED_LOCK(function, false, lock, __VA_ARGS__)

EXPORTED int pthread_rwlock_timedrdlock(pthread_rwlock_t *lock, const struct timespec *until)
{
    TIMED_RWLOCK(pthread_rwlock_timedrdlock, tryrdlock, CLOCK_REALTIME, lock, until);
}

EXPORTED int pthread_rwlock_timedwrlock(pthread_rwlock_t *lock, const struct timespec *until)
{
    TIMED_RWLOCK(pthread_rwlock_timedwrlock, trywrlock, CLOCK_REALTIME, lock, until);
}

SINCE_GLIBC("2.30", pthread_rwlock_clockrdlock);
int versioned_pthread_rwlock_clockrdlock(pthread_rwlock_t *lock, clockid_t clock,
                                         const struct timespec *until)
{
    TIMED_RWLOCK(pthread_rwlock_clockrdlock, tryrdlock, clock, lock, clock, until);
}

SINCE_GLIBC("2.30", pthread_rwlock_clockwrlock);
int versioned_pthread_rwlock_clockwrlock(pthread_rwlock_t *lock, clockid_t clock,
                                         const struct timespec *until)
{
    TIMED_RWLOCK(pthread_rwlock_clockwrlock, trywrlock, clock, lock, clock, until);
}

struct condition_wait {
    struct thread *thread;
    const void *lock; /* the condition, if an agent says that it stands for one */
};

/* A wait on a condition lets go of its mutex. */
static struct condition_wait begin_condition_wait(struct call_type *type,
                                                  struct unwind_caller caller,
                                                  const void *condition, const void *mutex)
{
    struct thread *thread = current_thread;
    const char *name = thread && agents_are_at_work() ? agents_name_lock(condition) : NULL;
    struct condition_wait wait = {.lock = name ? condition : NULL};
    if (name) {
        thread->awaited_lock = name;
        wait.thread = begin_wait(type, caller, condition);
        thread->awaited_lock = NULL;
    } else {
        wait.thread = blocking_enter(type, caller);
    }
    if (is_awaited(mutex))
        blocking_mark(wait.thread, MARK_LOCK_RELEASE, (uintptr_t)mutex);
    return wait;
}

static int end_condition_wait(struct condition_wait wait, int error)
{
    if (!wait.lock) {
        blocking_leave(wait.thread);
        return error;
    }
    if (error == ETIMEDOUT)
        blocking_mark(wait.thread, MARK_LOCK_TIMEOUT, (uintptr_t)wait.lock);
    return end_wait(wait.thread, wait.lock, error);
}

#define RECORD_CONDITION_WAIT(function, real_function, condition, mutex, ...)                      \
    struct condition_wait wait =                                                                   \
        begin_condition_wait(CALL_TYPE(function, PTHREAD), UNWIND_CALLER(), condition, mutex);     \
    return end_condition_wait(wait, real_function(condition, mutex, ##__VA_ARGS__))

/* glibc also has an older kind of condition variable, with another layout, under the same names.
 * These wrappers carry the newer version, so the loader binds none of the older calls to them. */
EXPORTED __typeof__(pthread_cond_wait) versioned_cond_wait;
__asm__(".symver versioned_cond_wait, pthread_cond_wait@" CONDITION_VERSION);
int versioned_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex)
{
    if (!next_cond_wait)
        find_next_conditions();
    RECORD_CONDITION_WAIT(pthread_cond_wait, next_cond_wait, condition, mutex);
}

EXPORTED __typeof__(pthread_cond_timedwait) versioned_cond_timedwait;
__asm__(".symver versioned_cond_timedwait, pthread_cond_timedwait@" CONDITION_VERSION);
int versioned_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                             const struct timespec *until)
{
    if (!next_cond_timedwait)
        find_next_conditions();
    RECORD_CONDITION_WAIT(pthread_cond_timedwait, next_cond_timedwait, condition, mutex, until);
}

/* These are recorded only where they release a runtime's lock for which a thread waits. */
#define WRAP_SIGNAL(name)                                                                          \
    EXPORTED __typeof__(pthread_##name) versioned_##name;                                          \
    __asm__(".symver versioned_" #name ", pthread_" #name "@" CONDITION_VERSION);                  \
    int versioned_##name(pthread_cond_t *condition)                                                \
    {                                                                                              \
        if (!next_##name)                                                                          \
            find_next_conditions();                                                                \
        if (agents_are_at_work() && is_awaited(condition) && agents_name_lock(condition))          \
            note_release(CALL_TYPE(pthread_##name, PTHREAD), UNWIND_CALLER(), condition);          \
        return next_##name(condition);                                                             \
    }
WRAP_SIGNAL(cond_signal)
WRAP_SIGNAL(cond_broadcast)

SINCE_GLIBC("2.30", pthread_cond_clockwait);
int versioned_pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                     clockid_t clock, const struct timespec *until)
{
    RECORD_CONDITION_WAIT(pthread_cond_clockwait, NEXT(pthread_cond_clockwait), condition, mutex,
                          clock, until);
}

/* glibc gives the special result to the thread that arrives last. */
EXPORTED int pthread_barrier_wait(pthread_barrier_t *barrier)
{
    struct thread *thread = BLOCKING_ENTER(pthread_barrier_wait, PTHREAD);
    int result = NEXT(pthread_barrier_wait)(barrier);
    blocking_mark(thread, result ? MARK_LOCK_RELEASE : MARK_LOCK_ACQUIRE, (uintptr_t)barrier);
    blocking_leave(thread);
    return result;
}
