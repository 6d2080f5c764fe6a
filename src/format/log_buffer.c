/* It makes system calls directly, because the recorder interposes libc's. */
#include "format/log_buffer.h"

#include "format/mappings.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/wait.h>

enum {
    CALL_COURIER_BYTES = 4 << 20,
    MOST_BACKLOG_BYTES = 16 << 20,
    PATIENCE_STEP_MS = 50,
    PATIENCE_STEPS = 400, /* a file server that takes longer is not to hold up the program */
    START_STACK_BYTES = 16 << 10,
};

bool log_buffer_is_needed(const char *path)
{
    /* ext2 to ext4, XFS, Btrfs, F2FS, ZFS, bcachefs, tmpfs, ramfs and overlays. */
    static const uint32_t local_types[] = {0xef53,     0x58465342, 0x9123683e,
                                           0xf2f52010, 0x2fc12fc1, 0xca451a4e,
                                           0x01021994, 0x858458f6, 0x794c7630};
    const char *slash = strrchr(path, '/');
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s.", slash ? (int)(slash - path + 1) : 0, path);
    struct statfs system;
    if (statfs(folder, &system) != 0)
        return false;
    for (size_t i = 0; i < sizeof local_types / sizeof *local_types; i++)
        if ((uint32_t)system.f_type == local_types[i])
            return false;
    return true;
}

/* The two processes that start the courier share our memory, and run one at a time. */
struct start {
    char *arguments[3];
    int buffer, error;
    pid_t courier;
    _Alignas(16) char stacks[2][START_STACK_BYTES];
};

static int become_courier(void *argument)
{
    struct start *start = argument;
    /* What is sent to the program's process group is not meant for the courier. */
    syscall(SYS_setsid);
    if (syscall(SYS_dup2, start->buffer, BUFFER_DESCRIPTOR) >= 0 &&
        syscall(SYS_fcntl, BUFFER_DESCRIPTOR, F_SETFD, 0) == 0)
        syscall(SYS_execve, start->arguments[0], start->arguments, (char *[]){NULL});
    start->error = errno;
    return 1;
}

/* Ends at once, so that the courier is no child of the program's. */
static int go_between(void *argument)
{
    struct start *start = argument;
    start->courier =
        clone(become_courier, start->stacks[1] + START_STACK_BYTES, CLONE_VM | CLONE_VFORK, start);
    if (start->courier < 0)
        start->error = errno;
    return 0;
}

static int start_courier(struct log_file *file, int buffer, const char *path, const char *courier)
{
    static struct start start;
    start.arguments[0] = (char *)courier;
    start.arguments[1] = (char *)path;
    start.buffer = buffer;
    start.error = 0;
    /* With no signal at its end, neither SIGCHLD nor wait tells the program of it. */
    pid_t between =
        clone(go_between, start.stacks[0] + START_STACK_BYTES, CLONE_VM | CLONE_VFORK, &start);
    if (between < 0)
        return errno;
    syscall(SYS_wait4, between, NULL, __WCLONE, NULL);
    snprintf(file->path, sizeof file->path, "/proc/%d/fd/%d", start.courier, BUFFER_DESCRIPTOR);
    return start.error;
}

/* The lock belongs to an open file that only one mapping keeps open, and that no child inherits.
 * So the kernel lets it go when this image exits, is killed or is replaced. */
static int hold_lock(int buffer)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", buffer);
    int own = (int)syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC);
    if (own < 0)
        return errno;
    void *page = kernel_mmap(NULL, LOG_BLOCK_BYTES, PROT_NONE, MAP_SHARED, own, 0);
    bool is_held = page != MAP_FAILED &&
                   syscall(SYS_madvise, page, LOG_BLOCK_BYTES, MADV_DONTFORK) == 0 &&
                   syscall(SYS_fcntl, own, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0;
    int error = is_held ? 0 : errno;
    syscall(SYS_close, own);
    return error;
}

static int prepare_buffer(struct log_file *file, int buffer)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < LOG_BLOCK_BYTES)
        return EFBIG;
    struct stat status;
    if (syscall(SYS_ftruncate, buffer, LOG_BLOCK_BYTES) != 0 || fstat(buffer, &status) != 0)
        return errno;
    void *header =
        kernel_mmap(NULL, LOG_BLOCK_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, buffer, 0);
    if (header == MAP_FAILED)
        return errno;
    file->header = header;
    file->claimed_bytes = LOG_BLOCK_BYTES;
    file->buffer = (struct log_buffer){true, status.st_dev, status.st_ino};
    return hold_lock(buffer);
}

int log_buffer_start(struct log_file *file, const char *path, const char *courier)
{
    int buffer = (int)syscall(SYS_memfd_create, "nacre-log", MFD_CLOEXEC);
    if (buffer < 0)
        return errno;
    int error = prepare_buffer(file, buffer);
    if (!error)
        error = start_courier(file, buffer, path, courier);
    syscall(SYS_close, buffer);
    if (!error && syscall(SYS_faccessat, AT_FDCWD, file->path, W_OK) != 0)
        error = errno;
    return error;
}

bool log_buffer_is(const struct log_file *file, int descriptor)
{
    struct stat status;
    return fstat(descriptor, &status) == 0 && status.st_dev == file->buffer.device &&
           status.st_ino == file->buffer.inode;
}

int log_buffer_flush(struct log_file *file)
{
    struct courier_desk *desk = courier_desk_of(file->header);
    uint32_t round = desk_ask(desk);
    for (int step = 0; step < PATIENCE_STEPS; step++) {
        uint32_t served = __atomic_load_n(&desk->served, __ATOMIC_ACQUIRE);
        int error = __atomic_load_n(&desk->error, __ATOMIC_RELAXED);
        if (error || (int32_t)(served - round) >= 0)
            return error;
        if (step > 0 && syscall(SYS_faccessat, AT_FDCWD, file->path, F_OK) != 0 && errno == ENOENT)
            return ESRCH;
        desk_wait(&desk->served, served, PATIENCE_STEP_MS);
    }
    __atomic_store_n(&desk->error, ETIMEDOUT, __ATOMIC_RELAXED);
    return ETIMEDOUT;
}

int log_buffer_make_room(struct log_file *file)
{
    struct courier_desk *desk = courier_desk_of(file->header);
    uint64_t seen_bytes = __atomic_load_n(&desk->seen_bytes, __ATOMIC_ACQUIRE);
    uint64_t backlog = __atomic_load_n(&file->claimed_bytes, __ATOMIC_RELAXED) - seen_bytes;
    if (backlog > MOST_BACKLOG_BYTES)
        return log_buffer_flush(file);
    if (backlog > CALL_COURIER_BYTES)
        desk_ask(desk);
    return __atomic_load_n(&desk->error, __ATOMIC_RELAXED);
}
