/* Records a read, a write or a sync as a call, with its file and its bytes. */
#pragma once

#include "record/blocking.h"

struct transfer {
    struct thread *thread; /* NULL if it is not recorded */
    bool moves_bytes;
    bool is_marked;
    struct poll_sum sum;
};

/* `kind` is that for a stored file. A negative descriptor gives a call with no file. */
struct transfer transfer_begin(struct call_type *type, struct unwind_caller caller,
                               enum io_mark kind, bool moves_bytes, int descriptor);

/* Bytes below zero are a failure. */
void transfer_end(struct transfer transfer, ssize_t bytes);

/* What a call does to its file, as the kind of its mark and whether its bytes count. */
#define TRANSFER_READ MARK_IO_READ, true
#define TRANSFER_WRITE MARK_IO_WRITE, true
#define TRANSFER_SYNC MARK_IO_SYNC, false

/* The body of a wrapper that returns the bytes moved, 0 or -1. */
#define RECORD_TRANSFER(function, kind, descriptor, real_call)                                     \
    struct transfer transfer =                                                                     \
        transfer_begin(CALL_TYPE(function, IO), UNWIND_CALLER(), TRANSFER_##kind, descriptor);     \
    __auto_type result = real_call;                                                                \
    transfer_end(transfer, result);                                                                \
    return result
