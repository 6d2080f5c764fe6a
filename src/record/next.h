/* The functions of libc that the recorder interposes, and the way to their next definitions. */
#pragma once

#include "adapters/posix/functions.h"

#define EXPORTED __attribute__((visibility("default")))

/* For a function that calls the program's code. That may end in a jump to a wrapper, which then
 * seems to have been called by the recorder. */
#define CALLS_PROGRAM __attribute__((noinline, section("calls_program")))

/* clang-format off */
#define NEXT_FUNCTIONS(X) \
    X(pthread_create) X(thrd_create) X(dlclose) X(fpathconf) X(_exit) X(quick_exit) \
    X(execve) X(execvpe) X(fexecve) X(execveat) X(posix_spawn) X(posix_spawnp) X(system) X(popen) \
    X(sigaction) X(signal) X(__sysv_signal) X(sigset) X(sigignore) X(sigaltstack) \
    X(sigprocmask) X(pthread_sigmask) X(sigwait) X(sigwaitinfo) X(sigtimedwait) X(signalfd) \
    X(sleep) X(usleep) X(nanosleep) X(clock_nanosleep) POSIX_FUNCTIONS(X)
/* clang-format on */

#define NEXT_INDEX(name) NEXT_##name,
enum next_function { NEXT_FUNCTIONS(NEXT_INDEX) NEXT_COUNT };

/* At the recorder's start, so that later uses are safe in a signal handler and after vfork. */
void next_find_all(void);

/* Before that it looks up this one alone: a failed lookup allocates, and the caller may be an
 * allocator. */
void *next_function(enum next_function function);

#define NEXT(name) ((__typeof__(&(name)))next_function(NEXT_##name))
