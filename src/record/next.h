/* The functions of libc that the recorder interposes, and the way to their next definitions. */
#pragma once

#include "adapters/posix/functions.h"

#define EXPORTED __attribute__((visibility("default")))

/* Exports versioned_NAME as a function that an older glibc lacks. It gets glibc's versions, none as
 * its default, so a program that looks for it with dlsym or a weak symbol finds only a real one. */
#define SINCE_GLIBC_2_34(name)                                                                     \
    EXPORTED __typeof__(name) versioned_##name;                                                    \
    __asm__(".symver versioned_" #name ", " #name "@GLIBC_2.34")

/* The same for one that began in libpthread, and got a second version when that joined libc. */
#define SINCE_GLIBC(version, name)                                                                 \
    SINCE_GLIBC_2_34(name);                                                                        \
    EXPORTED __typeof__(name) versioned_first_##name __attribute__((alias("versioned_" #name)));   \
    __asm__(".symver versioned_first_" #name ", " #name "@GLIBC_" version)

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
