/* Interposes the reads, writes and syncs of files and sockets. C++'s file streams and Fortran's
 * units come through these too. */
#include "adapters/posix/transfers.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

/* A peek leaves its bytes for a later call. */
#define TRANSFER_RECEIVE MARK_IO_READ, !(flags & MSG_PEEK)

#define UNPACK(...) __VA_ARGS__

/* Each has a parameter `fd`. Other forms of a function are recorded under the name in the source.
 */
#define DEFINE_FORM(result_type, function, name, kind, parameters, arguments)                      \
    EXPORTED result_type function(UNPACK parameters);                                              \
    result_type function(UNPACK parameters)                                                        \
    {                                                                                              \
        RECORD_TRANSFER(name, kind, fd, NEXT(function)(UNPACK arguments));                         \
    }
#define DEFINE(function, name, ...) DEFINE_FORM(ssize_t, function, name, __VA_ARGS__)
#define DEFINE_SYNC(function, ...) DEFINE_FORM(int, function, function, SYNC, __VA_ARGS__)

#define DEFINE_AT(function, name, kind, data_type)                                                 \
    DEFINE(function, name, kind, (int fd, data_type data, size_t size, off_t at),                  \
           (fd, data, size, at))
#define DEFINE_CHECKED_AT(function)                                                                \
    DEFINE(function, pread, READ, (int fd, void *data, size_t size, off_t at, size_t room),        \
           (fd, data, size, at, room))

#define VECTOR int fd, const struct iovec *parts, int count
#define DEFINE_VECTORS(verb, kind)                                                                 \
    DEFINE(verb##v, verb##v, kind, (VECTOR), (fd, parts, count))                                   \
    DEFINE(p##verb##v, p##verb##v, kind, (VECTOR, off_t at), (fd, parts, count, at))               \
    DEFINE(p##verb##v64, p##verb##v, kind, (VECTOR, off_t at), (fd, parts, count, at))             \
    DEFINE(p##verb##v2, p##verb##v2, kind, (VECTOR, off_t at, int flags),                          \
           (fd, parts, count, at, flags))                                                          \
    DEFINE(p##verb##v64v2, p##verb##v2, kind, (VECTOR, off_t at, int flags),                       \
           (fd, parts, count, at, flags))

/* NOLINTBEGIN(readability-redundant-declaration): libc declares some only when fortified. */
DEFINE(read, read, READ, (int fd, void *data, size_t size), (fd, data, size))
DEFINE(__read_chk, read, READ, (int fd, void *data, size_t size, size_t room),
       (fd, data, size, room))
DEFINE_AT(pread, pread, READ, void *)
DEFINE_AT(pread64, pread, READ, void *)
DEFINE_CHECKED_AT(__pread_chk)
DEFINE_CHECKED_AT(__pread64_chk)
DEFINE_VECTORS(read, READ)

DEFINE(write, write, WRITE, (int fd, const void *data, size_t size), (fd, data, size))
DEFINE_AT(pwrite, pwrite, WRITE, const void *)
DEFINE_AT(pwrite64, pwrite, WRITE, const void *)
DEFINE_VECTORS(write, WRITE)

DEFINE(recv, recv, RECEIVE, (int fd, void *data, size_t size, int flags), (fd, data, size, flags))
DEFINE(__recv_chk, recv, RECEIVE, (int fd, void *data, size_t size, size_t room, int flags),
       (fd, data, size, room, flags))
DEFINE(recvfrom, recvfrom, RECEIVE,
       (int fd, void *data, size_t size, int flags, __SOCKADDR_ARG from, socklen_t *length),
       (fd, data, size, flags, from, length))
DEFINE(__recvfrom_chk, recvfrom, RECEIVE,
       (int fd, void *data, size_t size, size_t room, int flags, __SOCKADDR_ARG from,
        socklen_t *length),
       (fd, data, size, room, flags, from, length))
DEFINE(recvmsg, recvmsg, RECEIVE, (int fd, struct msghdr *message, int flags), (fd, message, flags))

DEFINE(send, send, WRITE, (int fd, const void *data, size_t size, int flags),
       (fd, data, size, flags))
DEFINE(sendto, sendto, WRITE,
       (int fd, const void *data, size_t size, int flags, __CONST_SOCKADDR_ARG to,
        socklen_t length),
       (fd, data, size, flags, to, length))
DEFINE(sendmsg, sendmsg, WRITE, (int fd, const struct msghdr *message, int flags),
       (fd, message, flags))

/* A copy counts as a write of its target. */
DEFINE(sendfile, sendfile, WRITE, (int fd, int from, off_t *at, size_t size), (fd, from, at, size))
DEFINE(sendfile64, sendfile, WRITE, (int fd, int from, off64_t *at, size_t size),
       (fd, from, at, size))
DEFINE(copy_file_range, copy_file_range, WRITE,
       (int from, off64_t *from_at, int fd, off64_t *at, size_t size, unsigned flags),
       (from, from_at, fd, at, size, flags))

DEFINE_SYNC(fsync, (int fd), (fd))
DEFINE_SYNC(fdatasync, (int fd), (fd))
DEFINE_SYNC(syncfs, (int fd), (fd))
DEFINE_SYNC(sync_file_range, (int fd, off64_t at, off64_t size, unsigned flags),
            (fd, at, size, flags))
/* NOLINTEND(readability-redundant-declaration) */

EXPORTED int msync(void *address, size_t size, int flags)
{
    RECORD_TRANSFER(msync, SYNC, -1, NEXT(msync)(address, size, flags));
}

EXPORTED void sync(void)
{
    struct thread *thread = BLOCKING_ENTER(sync, IO);
    NEXT(sync)();
    blocking_leave(thread);
}
