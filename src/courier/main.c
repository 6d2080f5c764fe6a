/* nacre-courier: carries one log from its buffer on the node to the run, every few seconds and once
 * more when the program is gone. See format/log_buffer.h. It starts with every signal blocked and
 * leaves them so, which lets it outlive a job that is told to end. */
#include "base/now.h"
#include "courier/copy.h"
#include "format/log_buffer.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

/* The pause grows, so that `record` learns of the program's modules early. */
enum { FIRST_PAUSE_MS = 50, LONGEST_PAUSE_MS = 2000 };

static struct log_header *live_header;
static bool writer_is_gone;

/* A launcher waits until all who hold the program's output have closed it. */
static void close_inherited_descriptors(void)
{
    DIR *folder = opendir("/proc/self/fd");
    if (!folder)
        return;
    for (struct dirent *entry; (entry = readdir(folder));) {
        int descriptor = (int)strtol(entry->d_name, NULL, 10);
        if (*entry->d_name != '.' && descriptor != BUFFER_DESCRIPTOR && descriptor != dirfd(folder))
            close(descriptor);
    }
    closedir(folder);
}

static void *watch_writer(void *unused)
{
    while (fcntl(BUFFER_DESCRIPTOR, F_OFD_SETLKW, &(struct flock){.l_type = F_WRLCK}) != 0 &&
           errno == EINTR)
        continue;
    __atomic_store_n(&writer_is_gone, true, __ATOMIC_RELEASE);
    desk_ask(courier_desk_of(live_header));
    return unused;
}

/* The file is opened for each round, because closing it is what shows it to other hosts. */
static int deliver(struct copy *copy, const char *path, int open_flags, bool is_last)
{
    struct log_header header = *live_header;
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    int target = open(path, O_WRONLY | open_flags, 0666);
    if (target < 0)
        return errno;
    copy->has_totals = header.has_totals;
    int error = copy_chunks(copy, target);
    if (error)
        header.write_errno = error;
    header.seen_realtime_ns = now_ns(CLOCK_REALTIME);
    header.is_gone = is_last;
    int header_error = copy_header(copy, target, header);
    int close_error = close(target) == 0 ? 0 : errno;
    return error ? error : header_error ? header_error : close_error;
}

static int publish(struct copy *copy, const char *path)
{
    char unpublished[PATH_MAX + 1];
    snprintf(unpublished, sizeof unpublished, "%s%c", path, UNPUBLISHED_MARK);
    int error = deliver(copy, unpublished, O_CREAT | O_EXCL, false);
    if (!error && rename(unpublished, path) != 0)
        error = errno;
    if (error)
        unlink(unpublished);
    return error;
}

static int serve(struct courier_desk *desk, const char *path)
{
    /* The first round is asked for once the process is defined. */
    while (!__atomic_load_n(&desk->asked, __ATOMIC_ACQUIRE))
        desk_wait(&desk->asked, 0, LONGEST_PAUSE_MS);
    static struct copy copy = {.buffer = BUFFER_DESCRIPTOR};
    long pause_ms = FIRST_PAUSE_MS;
    for (bool is_first = true;; is_first = false) {
        uint32_t round = __atomic_load_n(&desk->asked, __ATOMIC_ACQUIRE);
        bool is_last = __atomic_load_n(&writer_is_gone, __ATOMIC_ACQUIRE);
        if (is_first && is_last)
            return 0;
        int error = is_first ? publish(&copy, path) : deliver(&copy, path, 0, is_last);
        if (error || is_last)
            return error;
        __atomic_store_n(&desk->seen_bytes, copy.seen_bytes, __ATOMIC_RELEASE);
        __atomic_store_n(&desk->served, round, __ATOMIC_RELEASE);
        desk_wake(&desk->served);
        desk_wait(&desk->asked, round, pause_ms);
        pause_ms = 2 * pause_ms < LONGEST_PAUSE_MS ? 2 * pause_ms : LONGEST_PAUSE_MS;
    }
}

int main(int argc, char **argv)
{
    live_header =
        mmap(NULL, LOG_BLOCK_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, BUFFER_DESCRIPTOR, 0);
    if (argc != 2 || live_header == MAP_FAILED) {
        fputs("nacre-courier is for the recorder to start; try 'nacre record'\n", stderr);
        return 2;
    }
    close_inherited_descriptors();
    struct courier_desk *desk = courier_desk_of(live_header);
    pthread_t watcher;
    int error = pthread_create(&watcher, NULL, watch_writer, NULL);
    if (!error)
        error = serve(desk, argv[1]);
    __atomic_store_n(&desk->error, error, __ATOMIC_RELAXED);
    desk_wake(&desk->served);
    return error != 0;
}
