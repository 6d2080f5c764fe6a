/* The functions of libc that this folder interposes, for record/next.h. */
#pragma once

/* clang-format off */
#define POSIX_FUNCTIONS(X) \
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
