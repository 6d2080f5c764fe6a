/* A lock for a few instructions, which does not depend on the program's threads library. */
#pragma once

#include <sched.h>
#include <stdbool.h>

static inline void spin_lock(bool *lock)
{
    while (__atomic_test_and_set(lock, __ATOMIC_ACQUIRE))
        sched_yield();
}

static inline void spin_unlock(bool *lock)
{
    __atomic_clear(lock, __ATOMIC_RELEASE);
}
