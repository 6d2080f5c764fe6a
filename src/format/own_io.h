/* A tally of what Nacre itself reads and writes on each thread of a program, to be taken off that
 * thread's I/O counters. */
#pragma once

#include <stdint.h>

enum own_io { OWN_NOTHING, OWN_BYTES_READ, OWN_READS, OWN_BYTES_WRITTEN, OWN_WRITES, OWN_KINDS };

/* Weak, so that each library that includes this has one. */
__thread uint64_t own_io[OWN_KINDS]
    __attribute__((weak, tls_model("initial-exec"), visibility("hidden")));

/* Each takes and returns the result of the system call. */
static inline long own_read(long result)
{
    own_io[OWN_BYTES_READ] += result > 0 ? result : 0;
    own_io[OWN_READS]++;
    return result;
}

static inline long own_write(long result)
{
    own_io[OWN_BYTES_WRITTEN] += result > 0 ? result : 0;
    own_io[OWN_WRITES]++;
    return result;
}
