/* Where the run's file system cannot be trusted with shared mappings, the log is written to a file
 * in memory with the same layout. A courier process (src/courier) holds that file, copies it to the
 * run with plain writes, and frees what it has copied. The file has no name, so nothing is left on
 * the node however the two end. This is the writer's side, and what the two agree on. */
#pragma once

#include "format/log_writer.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* The courier starts with the log's path as its argument, and the buffer on this descriptor. The
 * writer's image holds a lock on the buffer for as long as it lives. */
enum { BUFFER_DESCRIPTOR = 211 };

/* Lies in the second half of the header's block, which is not copied. */
struct courier_desk {
    uint32_t asked, served; /* the numbers of the last round asked for, and of the last done */
    int32_t error;          /* why the courier has given up, or 0 */
    uint64_t seen_bytes;    /* how much of the buffer the last round covered */
};

static inline struct courier_desk *courier_desk_of(struct log_header *header)
{
    return (struct courier_desk *)((char *)header + LOG_BLOCK_BYTES / 2);
}

/* Sleeps until woken, unless the word has changed. */
static inline void desk_wait(uint32_t *word, uint32_t seen, long milliseconds)
{
    struct timespec most = {milliseconds / 1000, milliseconds % 1000 * 1000000};
    syscall(SYS_futex, word, FUTEX_WAIT, seen, &most, NULL, 0);
}

static inline void desk_wake(uint32_t *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

/* Returns the number of a round that begins after now. */
static inline uint32_t desk_ask(struct courier_desk *desk)
{
    uint32_t round = __atomic_add_fetch(&desk->asked, 1, __ATOMIC_SEQ_CST);
    desk_wake(&desk->asked);
    return round;
}

/* The rest may change errno, and returns 0 or an errno value where it can fail. */

/* Whether the folder that the path lies in is on a file system that is not known to be local. */
bool log_buffer_is_needed(const char *path);

/* Makes the buffer, starts the courier, and sets the file's header and path. Signals must be
 * blocked. */
int log_buffer_start(struct log_file *file, const char *path, const char *courier);

/* Process ids are used again, so what the file's path opens may be something else by now. */
bool log_buffer_is(const struct log_file *file, int descriptor);

/* Keeps the buffer bounded, by waiting if the courier has fallen behind. */
int log_buffer_make_room(struct log_file *file);

/* Waits until all that is committed is in the run. */
int log_buffer_flush(struct log_file *file);
