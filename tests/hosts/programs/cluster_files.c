/* Preloaded, this makes the folders named "run" behave like a cluster's file system. FILES=nfs
 * accepts shared mappings, but what is stored in them never shows in the file. FILES=bare looks
 * local, and refuses every mapping. Both refuse fallocate and flock. */
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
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

void *mmap(void *address, size_t size, int protection, int flags, int descriptor, off_t offset)
{
    if (descriptor >= 0 && is_in_run(descriptor)) {
        if (!is_nfs()) {
            errno = ENODEV;
            return MAP_FAILED;
        }
        flags = (flags & ~MAP_SHARED) | MAP_PRIVATE;
    }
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
