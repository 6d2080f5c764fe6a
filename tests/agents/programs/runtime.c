#include "runtime.h"

#include <stdatomic.h>
#include <string.h>
#include <time.h>

#define NO_TAIL_CALL() __asm__ volatile("" ::: "memory")

static __thread const struct activation *volatile top __attribute__((tls_model("initial-exec")));

struct lock OWN(lock) = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0};

/* The agent counts here, so that a test can run until it has been sampled. */
volatile unsigned OWN(samples);

const struct activation *OWN(top)(void);
const struct activation *OWN(top)(void)
{
    return top;
}

runner OWN(run), OWN(glued), OWN(hidden), OWN(idle), OWN(broken), OWN(greedy), OWN(shy),
    OWN(in_register), OWN(locked);

/* One physical frame for any number of functions. */
__attribute__((noinline)) void OWN(run)(const char *names, void (*body)(const void *),
                                        const void *argument)
{
    char room[8][16] = {0};
    struct activation self = {top, 0, room};
    for (size_t length; *names; names += length + (names[length] == '.')) {
        length = strcspn(names, ".");
        memcpy(room[self.count++], names, length);
    }
    atomic_signal_fence(memory_order_seq_cst);
    top = &self;
    body(argument);
    top = self.outer;
}

/* Two physical frames for one function. */
void OWN(glued)(const char *names, void (*body)(const void *), const void *argument)
{
    OWN(run)(names, body, argument);
    NO_TAIL_CALL();
}

/* What sets these apart is what the agent says of them. */
#define JUST_RUN(name)                                                                             \
    void OWN(name)(const char *names, void (*body)(const void *), const void *argument)            \
    {                                                                                              \
        (void)names;                                                                               \
        body(argument);                                                                            \
        __asm__ volatile("" ::"r"(#name));                                                         \
    }
JUST_RUN(hidden)
JUST_RUN(idle)
JUST_RUN(broken)
JUST_RUN(greedy)
JUST_RUN(shy)

/* The function's name is nowhere but in rbx. */
void OWN(in_register)(const char *names, void (*body)(const void *), const void *argument)
{
    register const char *name __asm__("rbx") = names;
    __asm__ volatile("" : "+r"(name));
    body(argument);
    __asm__ volatile("" : "+r"(name));
}

/* Like Python's, a waiter wakes up every few milliseconds. */
void OWN(locked)(const char *names, void (*body)(const void *), const void *argument)
{
    enum { PATIENCE_NS = 3000000, NS_A_SECOND = 1000000000 };
    struct lock *lock = &OWN(lock);
    (void)names;
    pthread_mutex_lock(&lock->mutex);
    while (lock->is_taken) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_sec += (until.tv_nsec + PATIENCE_NS) / NS_A_SECOND;
        until.tv_nsec = (until.tv_nsec + PATIENCE_NS) % NS_A_SECOND;
        pthread_cond_timedwait(&lock->condition, &lock->mutex, &until);
    }
    lock->is_taken = 1;
    pthread_mutex_unlock(&lock->mutex);
    body(argument);
    pthread_mutex_lock(&lock->mutex);
    lock->is_taken = 0;
    pthread_cond_signal(&lock->condition);
    pthread_mutex_unlock(&lock->mutex);
}
