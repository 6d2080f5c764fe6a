/* Preloaded, this makes the folders named "run" behave like a cluster's file system. FILES=nfs
 * accepts shared mappings, but what is stored in them never shows in the file. FILES=bare looks
 * local, and refuses every mapping. Both refuse fallocate and flock. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

static bool is_nfs(void)
{
    const char *kind = getenv("FILES");
    return kind && strcmp(kind, "nfs") == 0;
}

static bool is_in_run(int descriptor)
{
    char link[32], path[4096] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    return readlink(link, path, sizeof path - 1) > 0 && strstr(path, "/run/");
}

static int refuse(int error)
{
    errno = error;
    return -1;
}

int statfs(const char *path, struct statfs *system)
{
    int result = (int)syscall(SYS_statfs, path, system);
    if (result == 0 && strstr(path, "/run/") && is_nfs())
        system->f_type = NFS_SUPER_MAGIC;
    return result;
}

/* The recorder maps its log by this way. */
long syscall(long number, ...)
{
    enum { FLAGS = 3, DESCRIPTOR, WORDS = 6 };
    static long (*next)(long, ...);
    if (!next)
        next = dlsym(RTLD_NEXT, "syscall");
    long words[WORDS];
    va_list arguments;
    va_start(arguments, number);
    for (int i = 0; i < WORDS; i++)
        words[i] = va_arg(arguments, long);
    va_end(arguments);
    if (number == SYS_mmap && (int)words[DESCRIPTOR] >= 0 && is_in_run((int)words[DESCRIPTOR])) {
        if (!is_nfs())
            return refuse(ENODEV);
        words[FLAGS] = (words[FLAGS] & ~MAP_SHARED) | MAP_PRIVATE;
    }
    return next(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

void *mmap(void *address, size_t size, int protection, int flags, int descriptor, off_t offset)
{
    return (void *)syscall(SYS_mmap, address, size, protection, flags, descriptor, offset);
}

int fallocate(int descriptor, int mode, off_t offset, off_t size)
{
    return is_in_run(descriptor) ? refuse(EOPNOTSUPP)
                                 : (int)syscall(SYS_fallocate, descriptor, mode, offset, size);
}

int flock(int descriptor, int operation)
{
    return is_in_run(descriptor) ? refuse(ENOSYS) : (int)syscall(SYS_flock, descriptor, operation);
}
