#include "record/warning.h"

#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static const char *run_directory = "";
static struct stat standard_error; /* as it was at the start */

void warning_start(const char *run)
{
    run_directory = run;
    fstat(STDERR_FILENO, &standard_error);
}

void warn_because(const char *what, const char *why)
{
    static bool warned;
    static char line[PATH_MAX + 256];
    if (__atomic_test_and_set(&warned, __ATOMIC_RELAXED))
        return;
    const char *parts[] = {"nacre: cannot ",         what, " for ", run_directory, ": ", why,
                           "; the program runs on\n"};
    char *end = line;
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        end = stpcpy(end, parts[i]);
    int saved_errno = errno;
    /* The program may have closed it, and have got its number for a file of data. */
    struct stat file;
    if (fstat(STDERR_FILENO, &file) == 0 && file.st_dev == standard_error.st_dev &&
        file.st_ino == standard_error.st_ino)
        syscall(SYS_write, STDERR_FILENO, line, end - line);
    errno = saved_errno;
}

/* strerror may allocate and translate, which a signal handler must not. */
static const char *describe(int error)
{
    switch (error) {
    case EMFILE:
    case ENFILE:
        return "no file descriptor is free";
    case EACCES:
    case EPERM:
    case EROFS:
        return "permission is denied";
    case ENOMEM:
    case EAGAIN:
        return "memory or another resource has run out";
    default:
        return "the system refused";
    }
}

/* Other calls, such as perf_event_open, mean other things by these. */
static const char *describe_for_file(int error)
{
    switch (error) {
    case ENOSPC:
        return "the disk is full";
    case EDQUOT:
        return "the disk quota is used up";
    case EFBIG:
        return "the limit on a file's size is reached";
    case ENOENT:
        return "the run directory is not there";
    case ESRCH:
        return "nacre-courier, which copies it there, was ended";
    case ETIMEDOUT:
        return "the file system does not answer";
    case ENODEV:
        return "the file system does not support shared mappings";
    default:
        return describe(error);
    }
}

void warn_of_error(const char *what, int error)
{
    warn_because(what, describe(error));
}

void warn_of_file_error(const char *what, int error)
{
    warn_because(what, describe_for_file(error));
}
