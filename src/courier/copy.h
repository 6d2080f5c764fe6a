/* Copies a growing log from its buffer to the run, in an order that leaves the copy a valid log at
 * every instant, and frees the chunks that are complete. */
#pragma once

#include "format/encoding.h"

#include <stdbool.h>
#include <stddef.h>

/* Starts as zeros but for `buffer`. */
struct copy {
    int buffer;
    uint64_t seen_bytes;     /* of the buffer */
    uint64_t written_bytes;  /* the length of the copy */
    struct open_chunk *open; /* those that may still grow, in order of their offsets */
    size_t open_count;
    uint64_t *gaps; /* blocks that a thread has claimed, and that held no chunk yet */
    size_t gap_count;
    bool has_totals; /* as the header says: what is copied of an open chunk may change */
};

/* Writes what is new in the chunks. Returns 0 or an errno value, as the next does. */
int copy_chunks(struct copy *copy, int target);

int copy_header(const struct copy *copy, int target, struct log_header header);
