/* A lock for a few instructions, which does not depend on the program's threads library. */
#pragma once

#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

static inline void spin_lock(bool *lock)
{
    while (__atomic_test_and_set(lock, __ATOMIC_ACQUIRE))
        sched_yield();
}

static inline void spin_unlock(bool *lock)
{
    __atomic_clear(lock, __ATOMIC_RELEASE);
}

/* A handler of the program's that jumped out, or forked, would leave a lock held or a descriptor
 * open. The system call gets past the recorder's own sigprocmask. */
static inline uint64_t swap_signal_mask(uint64_t mask)
{
    uint64_t old = 0;
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, &old, sizeof mask);
    return old;
}
