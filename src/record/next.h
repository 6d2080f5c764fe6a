/* The functions of libc that the recorder interposes, and the way to their next definitions. */
#pragma once

#define EXPORTED __attribute__((visibility("default")))

/* clang-format off */
#define NEXT_FUNCTIONS(X) \
    X(pthread_create) X(thrd_create) X(dlclose) X(_exit) X(quick_exit) \
    X(execve) X(execvpe) X(fexecve) X(execveat) X(posix_spawn) X(posix_spawnp) X(system) X(popen) \
    X(sigaction) X(signal) X(__sysv_signal) X(sigset) X(sigignore) X(sigaltstack) \
    X(sigprocmask) X(pthread_sigmask) X(sigwait) X(sigwaitinfo) X(sigtimedwait) X(signalfd) \
    X(sleep) X(usleep) X(nanosleep) X(clock_nanosleep)
/* clang-format on */

#define NEXT_INDEX(name) NEXT_##name,
enum next_function { NEXT_FUNCTIONS(NEXT_INDEX) NEXT_COUNT };

/* The first use finds them all, so that later ones are safe in a signal handler and after vfork. */
void *next_function(enum next_function function);

#define NEXT(name) ((__typeof__(&(name)))next_function(NEXT_##name))
