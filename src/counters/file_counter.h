/* Counters that are numbers in the kernel's text files. The recorder shares this, so it makes bare
 * system calls and allocates nothing: all of it is safe in a signal handler. */
#pragma once

#include "format/own_io.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct file_counter {
    char path[256];
    char key[32];    /* what its line starts with, after spaces; empty for the first line */
    uint64_t column; /* of the numbers that follow the key, from 0 */
    uint64_t wrap;   /* the value after which it starts again, or 0 */
    uint64_t own;    /* the own_io to take off, as it stands before the file is read */
};

/* read, or pread if the offset is not negative, and tallied. */
ssize_t read_own(int descriptor, void *buffer, size_t size, off_t offset);

/* Reads counters of one file in one pass. False, with errno, unless it finds them all. */
bool file_counters_read(int descriptor, const struct file_counter *counters, size_t count,
                        uint64_t *values);

/* Opens the file for one reading. */
bool file_counter_peek(const struct file_counter *counter, uint64_t *value);

/* How much it has grown between two readings. */
uint64_t file_counter_growth(const struct file_counter *counter, uint64_t before, uint64_t now);

/* Without the newline. If it fails, the text is empty and errno says why. */
bool read_first_line(const char *path, char *text, size_t size);
