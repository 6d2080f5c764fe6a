#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

int regular_file_open(const char *path, struct stat *status, struct error *error)
{
    /* Look first, since merely opening a device can have effects; and again, for what we got. */
    int fd = -1;
    bool failed = stat(path, status) != 0;
    if (!failed && S_ISREG(status->st_mode)) {
        fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
        failed = fd < 0 || fstat(fd, status) != 0;
    }
    if (!failed && S_ISREG(status->st_mode))
        return fd;
    error_set(error, "cannot read %s: %s", path, failed ? strerror(errno) : "not a regular file");
    if (fd >= 0)
        close(fd);
    return -1;
}
