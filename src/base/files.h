/* Files that someone else has named, and that may be devices, pipes or not there. */
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <sys/stat.h>

/* Opens a regular file to read, and refuses anything else without blocking. -1 on failure. */
int regular_file_open(const char *path, struct stat *status, struct error *error);

/* 0 for anything but a regular file. */
static inline uint64_t file_bytes(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0;
}
