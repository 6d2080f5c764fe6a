/* The functions of libc that the recorder interposes, and the way to their next definitions. */
#pragma once

#define EXPORTED __attribute__((visibility("default")))

/* Exports versioned_NAME as a function that an older glibc lacks. It gets glibc's versions, none as
 * its default, so a program that looks for it with dlsym or a weak symbol finds only a real one. */
#define SINCE_GLIBC_2_34(name)                                                                     \
    EXPORTED __typeof__(name) versioned_##name;                                                    \
    __asm__(".symver versioned_" #name ", " #name "@GLIBC_2.34")

/* The same for one that began in libpthread or librt, and got a second version when that joined
 * libc. */
#define SINCE_GLIBC(version, name)                                                                 \
    SINCE_GLIBC_2_34(name);                                                                        \
    EXPORTED __typeof__(name) versioned_first_##name __attribute__((alias("versioned_" #name)));   \
    __asm__(".symver versioned_first_" #name ", " #name "@GLIBC_" version)

/* For a function that calls the program's code. That may end in a jump to a wrapper, which then
 * seems to have been called by the recorder. */
#define CALLS_PROGRAM __attribute__((noinline, section("calls_program")))

/* clang-format off */
#define NEXT_FUNCTIONS(X) \
    X(pthread_create) X(thrd_create) X(fpathconf) X(_exit) X(quick_exit) \
    X(dlopen) X(dlmopen) X(dlclose) \
    X(execve) X(execvpe) X(fexecve) X(execveat) X(posix_spawn) X(posix_spawnp) X(system) X(popen) \
    X(sigaction) X(signal) X(__sysv_signal) X(sigset) X(sigignore) X(sigaltstack) \
    X(sigprocmask) X(pthread_sigmask) X(sigwait) X(sigwaitinfo) X(sigtimedwait) X(signalfd) \
    X(sleep) X(usleep) X(nanosleep) X(clock_nanosleep) \
    X(pthread_join) X(pthread_timedjoin_np) X(pthread_clockjoin_np) X(pthread_barrier_wait) \
    X(pthread_mutex_timedlock) X(pthread_mutex_clocklock) X(pthread_cond_clockwait) \
    X(pthread_rwlock_timedrdlock) X(pthread_rwlock_timedwrlock) \
    X(pthread_rwlock_clockrdlock) X(pthread_rwlock_clockwrlock) \
    X(sem_wait) X(sem_timedwait) X(sem_clockwait) \
    X(poll) X(__poll_chk) X(ppoll) X(__ppoll_chk) X(select) X(pselect) X(epoll_wait) X(epoll_pwait) \
    X(wait) X(waitpid) X(waitid) X(wait3) X(wait4) \
    X(read) X(__read_chk) X(pread) X(__pread_chk) X(pread64) X(__pread64_chk) \
    X(readv) X(preadv) X(preadv64) X(preadv2) X(preadv64v2) \
    X(write) X(pwrite) X(pwrite64) X(writev) X(pwritev) X(pwritev64) X(pwritev2) X(pwritev64v2) \
    X(recv) X(__recv_chk) X(recvfrom) X(__recvfrom_chk) X(recvmsg) X(send) X(sendto) X(sendmsg) \
    X(sendfile) X(sendfile64) X(copy_file_range) \
    X(fsync) X(fdatasync) X(syncfs) X(sync_file_range) X(sync) X(msync) \
    X(close) X(close_range) X(closefrom) X(dup2) X(dup3) \
    X(fclose) X(pclose) X(freopen) X(freopen64) X(closedir)
/* clang-format on */

#define NEXT_INDEX(name) NEXT_##name,
enum next_function { NEXT_FUNCTIONS(NEXT_INDEX) NEXT_COUNT };

/* At the recorder's start, so that later uses are safe in a signal handler and after vfork. */
void next_find_all(void);

/* Before that it looks up this one alone: a failed lookup allocates, and the caller may be an
 * allocator. */
void *next_function(enum next_function function);

#define NEXT(name) ((__typeof__(&(name)))next_function(NEXT_##name))
