/* Interposes the ways in which a descriptor comes to mean another file. */
#include "record/files.h"
#include "record/next.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#if !__GLIBC_PREREQ(2, 34)
int close_range(unsigned first, unsigned last, int flags);
void closefrom(int first);
#endif

/* Before, because another thread may get the number before the call returns. After, because the
 * call may still write to the old file. */
#define REPLACING(first, last, real_call)                                                          \
    unsigned first_ = (first), last_ = (last);                                                     \
    files_forget(first_, last_);                                                                   \
    __auto_type result = real_call;                                                                \
    files_forget(first_, last_);                                                                   \
    return result

#define REPLACING_ONE(descriptor, real_call) REPLACING(descriptor, first_, real_call)

EXPORTED int close(int descriptor)
{
    REPLACING_ONE(descriptor, NEXT(close)(descriptor));
}

EXPORTED int dup2(int from, int to)
{
    REPLACING_ONE(to, NEXT(dup2)(from, to));
}

EXPORTED int dup3(int from, int to, int flags)
{
    REPLACING_ONE(to, NEXT(dup3)(from, to, flags));
}

EXPORTED int close_range(unsigned first, unsigned last, int flags)
{
    if (!NEXT(close_range)) {
        errno = ENOSYS;
        return -1;
    }
    REPLACING(first, last, NEXT(close_range)(first, last, flags));
}

SINCE_GLIBC_2_34(closefrom);
void versioned_closefrom(int first)
{
    NEXT(closefrom)(first);
    files_forget(0, UINT_MAX);
}

/* fileno would set errno for a stream that has no descriptor. */
EXPORTED int fclose(FILE *stream)
{
    REPLACING_ONE(stream->_fileno, NEXT(fclose)(stream));
}

EXPORTED int pclose(FILE *stream)
{
    REPLACING_ONE(stream->_fileno, NEXT(pclose)(stream));
}

EXPORTED FILE *freopen(const char *path, const char *mode, FILE *stream)
{
    REPLACING_ONE(stream->_fileno, NEXT(freopen)(path, mode, stream));
}

EXPORTED FILE *freopen64(const char *path, const char *mode, FILE *stream)
{
    REPLACING_ONE(stream->_fileno, NEXT(freopen64)(path, mode, stream));
}

/* Programs do pass NULL, which glibc refuses politely though its header rules it out. */
EXPORTED int closedir(DIR *folder)
{
    DIR *volatile unchecked = folder;
    REPLACING_ONE(unchecked ? dirfd(folder) : -1, NEXT(closedir)(folder));
}
