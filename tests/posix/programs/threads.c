/* Threads that wait for each other in known ways, and locks that must behave as ever. */
#include "cases.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ROUNDS = 5, HOLD_US = 40000 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;
static sem_t held, served;
static int is_done;

static pthread_t start(void *(*routine)(void *), void *argument)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, routine, argument) == 0);
    return thread;
}

static void finish(pthread_t thread)
{
    CHECK(pthread_join(thread, NULL) == 0);
}

APART static void innocent(void)
{
    compute(2e-6 * HOLD_US);
}

APART static void culprit(void)
{
    compute(1e-6 * HOLD_US);
}

static void *queue_for_mutex(void *unused)
{
    double waited = 0;
    for (int i = 0; i < ROUNDS; i++) {
        sem_wait(&held);
        double begin = seconds_on(CLOCK_MONOTONIC);
        pthread_mutex_lock(&mutex);
        waited += seconds_on(CLOCK_MONOTONIC) - begin;
        pthread_mutex_unlock(&mutex);
        sem_post(&served);
    }
    printf("%f\n", waited);
    return unused;
}

static void busy_holder(void)
{
    pthread_t waiter = start(queue_for_mutex, NULL);
    for (int i = 0; i < ROUNDS; i++) {
        innocent();
        pthread_mutex_lock(&mutex);
        sem_post(&held);
        culprit();
        pthread_mutex_unlock(&mutex);
        sem_wait(&served);
    }
    finish(waiter);
}

static void *read_locked(void *unused)
{
    pthread_rwlock_rdlock(&rwlock);
    pthread_rwlock_unlock(&rwlock);
    return unused;
}

static void sleeping_writer(void)
{
    pthread_rwlock_wrlock(&rwlock);
    pthread_t readers[] = {start(read_locked, NULL), start(read_locked, NULL)};
    usleep(300000);
    pthread_rwlock_unlock(&rwlock);
    finish(readers[0]);
    finish(readers[1]);
}

static void *meet(void *is_late)
{
    for (int i = 0; i < ROUNDS; i++) {
        if (is_late)
            culprit();
        pthread_barrier_wait(&barrier);
    }
    return NULL;
}

static void late_at_barrier(void)
{
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_t late = start(meet, &barrier);
    meet(NULL);
    finish(late);
}

static void unlock(void *lock)
{
    CHECK(pthread_mutex_unlock(lock) == 0);
}

static void *idle(void *unused)
{
    pthread_mutex_lock(&mutex);
    pthread_cleanup_push(unlock, &mutex);
    sem_post(&held);
    while (!is_done)
        pthread_cond_wait(&condition, &mutex);
    pthread_cleanup_pop(1);
    return unused;
}

/* It has the name of a function of libc, and is still computation. */
APART static void poll(void)
{
    compute(0.16);
}

static void *work(void *unused)
{
    poll();
    return unused;
}

static void idle_pool(void)
{
    pthread_t idler = start(idle, NULL);
    sem_wait(&held);
    finish(start(work, NULL));
    pthread_mutex_lock(&mutex);
    is_done = 1;
    pthread_cond_broadcast(&condition);
    pthread_mutex_unlock(&mutex);
    finish(idler);
}

static void *lock_alone(void *unused)
{
    pthread_mutex_t own = PTHREAD_MUTEX_INITIALIZER;
    for (int i = 0; i < 100000; i++) {
        pthread_mutex_lock(&own);
        read_locked(NULL);
        pthread_mutex_unlock(&own);
    }
    return unused;
}

static void uncontended(void)
{
    lock_alone(NULL);
    finish(start(lock_alone, NULL));
}

static pthread_mutex_t *new_mutex(int (*set)(pthread_mutexattr_t *, int), int value)
{
    pthread_mutex_t *lock =
        mmap(NULL, sizeof *lock, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    CHECK(set(&attributes, value) == 0 && pthread_mutex_init(lock, &attributes) == 0);
    return lock;
}

static void *die_holding(void *lock)
{
    pthread_mutex_lock(lock);
    return NULL;
}

static void robust(void)
{
    pthread_mutex_t *lock = new_mutex(pthread_mutexattr_setrobust, PTHREAD_MUTEX_ROBUST);
    finish(start(die_holding, lock));
    CHECK(pthread_mutex_lock(lock) == EOWNERDEAD);
    unlock(lock);
    CHECK(pthread_mutex_lock(lock) == ENOTRECOVERABLE);
    CHECK(pthread_mutex_lock(lock) == ENOTRECOVERABLE);
}

static void kinds(void)
{
    finish(start(read_locked, NULL));
    pthread_mutex_t *lock = new_mutex(pthread_mutexattr_settype, PTHREAD_MUTEX_ERRORCHECK);
    errno = E2BIG;
    CHECK(pthread_mutex_lock(lock) == 0);
    CHECK(pthread_mutex_lock(lock) == EDEADLK && errno == E2BIG);
    unlock(lock);
    CHECK(pthread_mutex_unlock(lock) == EPERM);

    lock = new_mutex(pthread_mutexattr_settype, PTHREAD_MUTEX_RECURSIVE);
    CHECK(pthread_mutex_lock(lock) == 0 && pthread_mutex_lock(lock) == 0);
    unlock(lock);
    unlock(lock);
    CHECK(pthread_mutex_unlock(lock) == EPERM);
}

static void taken_again(void)
{
    pthread_mutex_t *lock = new_mutex(pthread_mutexattr_settype, PTHREAD_MUTEX_RECURSIVE);
    CHECK(pthread_mutex_lock(lock) == 0 && pthread_mutex_lock(lock) == 0);
    CHECK(pthread_mutex_timedlock(lock, &(struct timespec){1, 0}) == 0);
}

static void timed(void)
{
    const struct timespec past = {1, 0}, bad = {1, -1};
    CHECK(pthread_mutex_timedlock(&mutex, &past) == 0);
    CHECK(pthread_mutex_timedlock(&mutex, &past) == ETIMEDOUT);
    CHECK(pthread_cond_timedwait(&condition, &mutex, &past) == ETIMEDOUT);
    CHECK(pthread_rwlock_timedwrlock(&rwlock, &bad) == EINVAL);
    CHECK(pthread_rwlock_timedrdlock(&rwlock, &past) == 0);
    CHECK(pthread_rwlock_timedwrlock(&rwlock, &past) == ETIMEDOUT);
}

static void shared(void)
{
    pthread_mutex_t *lock = new_mutex(pthread_mutexattr_setpshared, PTHREAD_PROCESS_SHARED);
    pthread_mutex_lock(lock);
    if (fork() == 0)
        _exit(pthread_mutex_lock(lock));
    usleep(HOLD_US);
    unlock(lock);
    int status;
    CHECK(wait(&status) > 0 && status == 0 && pthread_mutex_trylock(lock) == EBUSY);
}

static void cancelled(void)
{
    pthread_t idler = start(idle, NULL);
    sem_wait(&held);
    void *result;
    CHECK(pthread_cancel(idler) == 0 && pthread_join(idler, &result) == 0);
    CHECK(result == PTHREAD_CANCELED && pthread_mutex_trylock(&mutex) == 0);
}

/* A program from before 2003 has these, whose condition is a pointer to one of today's. */
extern __typeof__(pthread_cond_timedwait) old_timedwait;
extern __typeof__(pthread_cond_destroy) old_destroy;
__asm__(".symver old_timedwait, pthread_cond_timedwait@GLIBC_2.2.5");
__asm__(".symver old_destroy, pthread_cond_destroy@GLIBC_2.2.5");

static void old_condition(void)
{
    pthread_mutex_lock(&mutex);
    CHECK(old_timedwait(&condition, &mutex, &(struct timespec){1, 0}) == ETIMEDOUT);
    CHECK(old_destroy(&condition) == 0);
}

static long resident_kb(void)
{
    long pages = 0;
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(file && fscanf(file, "%*d %ld", &pages) == 1);
    fclose(file);
    return 4 * pages;
}

static void *wait_for_all(void *unused)
{
    pthread_barrier_wait(&barrier);
    return unused;
}

static void crowd(void)
{
    enum { THREADS = 1000 };
    static pthread_t threads[THREADS];
    long before = resident_kb();
    pthread_barrier_init(&barrier, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        threads[i] = start(wait_for_all, NULL);
    for (int i = 0; i < THREADS; i++)
        finish(threads[i]);
    printf("%ld\n", resident_kb() - before);
}

int main(int count, char **words)
{
    static const struct test_case cases[] = {
        CASE(busy_holder) CASE(sleeping_writer) CASE(late_at_barrier) CASE(idle_pool)
            CASE(uncontended) CASE(robust) CASE(kinds) CASE(timed) CASE(shared) CASE(cancelled)
                CASE(old_condition) CASE(crowd) CASE(taken_again){0}};
    sem_init(&held, 0, 0);
    sem_init(&served, 0, 0);
    return run_case(words[count > 0], cases);
}
