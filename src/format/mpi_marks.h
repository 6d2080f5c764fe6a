/* What the MPI adapter writes beyond operations. A window is named by the communicator that was
 * defined for it, and so is a group. A target is a rank in the window plus 1, or 0 for all of them.
 * Stored in logs: never renumber. */
#pragma once

#include "format/marks.h"

enum mpi_mark {
    MARK_POLL_CPU =
        MARKS_OF_MPI,  /* the thread's CPU clock, early in a loop of polls and after gaps */
    MARK_WINDOW_BEGIN, /* of a collective on a window */
    MARK_WINDOW_END,   /* window */
    MARK_PUT,          /* window, target, bytes, and a request plus 1 if it has one */
    MARK_GET,
    MARK_TRANSFER_DONE, /* request */
    MARK_FLUSH,         /* window, target */
    MARK_EPOCH_OPEN,    /* window, group: a post or a start */
    MARK_EPOCH_CLOSE,   /* the same: a complete */
    MARK_EXPOSURE_END,  /* the same: a wait, or a test that succeeded */
    MARK_LOCK,          /* window, target, whether it is exclusive */
    MARK_UNLOCK,        /* window, target */
    MARK_NEIGHBOUR,     /* communicator, a rank that its neighbourhood collectives receive from */
    MARK_CALL_FAILED,   /* what the call was to start did not start */
    MARK_POLL_WORK, /* in a run of polls: the thousandths of its time in long steps between them */
};

/* Added to the tag of a partitioned message, which matches no ordinary one. */
#define TAG_OF_PARTITIONS (UINT32_C(1) << 31)

/* A non-blocking collective is followed at once by a post, which gives it a request. The post's tag
 * says who waits for whom. */
enum collective_shape {
    SHAPE_NEIGHBOURS,
    SHAPE_BARRIER,
    SHAPE_N_TO_N,
    SHAPE_ONE_TO_N,
    SHAPE_N_TO_ONE,
    SHAPE_SCAN,
    SHAPE_COUNT,
};
