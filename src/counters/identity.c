#include "counters/identity.h"

#include <pthread.h>

static uint64_t last_identity, last_before_fork;
static __thread uint64_t identity_here;

static void forget_parent(void)
{
    last_before_fork = last_identity;
    identity_here = 0;
}

static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, forget_parent);
}

uint64_t thread_identity(void)
{
    if (__builtin_expect(!identity_here, 0)) {
        static pthread_once_t once = PTHREAD_ONCE_INIT;
        pthread_once(&once, watch_forks);
        identity_here = __atomic_add_fetch(&last_identity, 1, __ATOMIC_RELAXED);
    }
    return identity_here;
}

bool identity_is_of_this_process(uint64_t identity)
{
    return identity > last_before_fork;
}
