/* The marks of pthreads and of I/O, each with its numbers. Stored in logs: never renumber. */
#pragma once

#include "format/marks.h"

/* A lock is known by its address. A barrier counts as one, which the last to arrive releases. */
#define NAME_PIPE "[pipe]" /* the file of every unnamed pipe */

enum pthread_mark {
    MARK_THREAD_CREATE = MARKS_OF_PTHREADS, /* the new thread's number */
    MARK_THREAD_BEGIN,                      /* its own number, its pthread_t */
    MARK_THREAD_JOINED,                     /* the pthread_t of the thread that has ended */
    MARK_LOCK_ACQUIRE,                      /* the lock, which was taken when the call began */
    MARK_LOCK_RELEASE,                      /* the lock, for which another thread waits */
    MARK_LOCK_TIMEOUT, /* a runtime's lock, which was still taken when the call ended */
};

/* Each has the text that names the file, and the bytes moved: in a folded run, by all its calls. */
enum io_mark {
    MARK_IO_READ = MARKS_OF_IO,
    MARK_IO_INPUT, /* a read of what another must first write: a pipe, a socket or a terminal */
    MARK_IO_WRITE,
    MARK_IO_SYNC,
    MARK_IO_BYTES, /* only the bytes, for a mark that was written as its call began */
};
