/* Counters that are numbers in the kernel's text files. The recorder shares this, so it makes bare
 * system calls and allocates nothing: all of it is safe in a signal handler. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* The library's own reads would show in the calling thread's I/O counters, unless taken off. */
enum own_reads { OWN_NOTHING, OWN_BYTES, OWN_CALLS, OWN_KINDS };

struct file_counter {
    char path[256];
    char key[32];    /* what its line starts with, after spaces; empty for the first line */
    uint64_t column; /* of the numbers that follow the key, from 0 */
    uint64_t wrap;   /* the value after which it starts again, or 0 */
    uint64_t own;    /* an own_reads */
};

/* read, or pread if the offset is not negative, with a tally for each thread. */
ssize_t read_own(int descriptor, void *buffer, size_t size, off_t offset);
/* Ask before reading the I/O counters: the kernel counts a read after it has written the text. */
void own_reads_so_far(uint64_t tally[OWN_KINDS]);

/* Reads counters of one file in one pass. False, with errno, unless it finds them all. */
bool file_counters_read(int descriptor, const struct file_counter *counters, size_t count,
                        uint64_t *values);

/* Opens the file for one reading. */
bool file_counter_peek(const struct file_counter *counter, uint64_t *value);

/* How much it has grown between two readings. */
uint64_t file_counter_growth(const struct file_counter *counter, uint64_t before, uint64_t now);

/* Without the newline. If it fails, the text is empty and errno says why. */
bool read_first_line(const char *path, char *text, size_t size);
