/* What the readers ask about a file before they open it. */
#pragma once

#include <stdint.h>
#include <sys/stat.h>

/* 0 for anything but a regular file. */
static inline uint64_t file_bytes(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0;
}
