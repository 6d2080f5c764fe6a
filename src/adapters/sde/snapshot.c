#include "adapters/sde/snapshot.h"

#include "format/mappings.h"
#include "format/spin_lock.h"
#include "record/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SYSTEM_CALL_CLOSE_RANGE = 436, /* from Linux 5.9 */
    DESCRIPTORS_TO_CLOSE = 4096,   /* before that */
    MOST_COPIES = 4,
    LEAST_COST_US = 500,
    KILOBYTES_A_MICROSECOND = 4,
};

struct callback_reading *snapshot_prepare(size_t count)
{
    void *pages = kernel_mmap(NULL, count * sizeof(struct callback_reading), PROT_READ | PROT_WRITE,
                              MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

void snapshot_release(struct callback_reading *readings, size_t count)
{
    kernel_munmap(readings, count * sizeof *readings);
}

/* All signals are blocked, so a fault ends the copy without the program's handler or a core. */
_Noreturn static void run_callbacks(struct callback_reading *readings, size_t count,
                                    long patience_us)
{
    current_thread = NULL;
    prctl(PR_SET_DUMPABLE, 0);
    if (syscall(SYSTEM_CALL_CLOSE_RANGE, 0, ~0U, 0) != 0)
        for (int descriptor = 0; descriptor < DESCRIPTORS_TO_CLOSE; descriptor++)
            syscall(SYS_close, descriptor);
    uint64_t default_action[4] = {0};
    syscall(SYS_rt_sigaction, SIGALRM, default_action, NULL, sizeof(uint64_t));
    swap_signal_mask(~(UINT64_C(1) << (SIGALRM - 1)));
    syscall(SYS_setitimer, ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = patience_us}, NULL);
    for (size_t i = 0; i < count; i++) {
        readings[i].bits = readings[i].event->callback(readings[i].event->argument);
        __atomic_store_n(&readings[i].is_read, true, __ATOMIC_RELEASE);
    }
    for (;;)
        syscall(SYS_exit_group, 0);
}

/* Returns whether another copy is worth making. This child sends no SIGCHLD, runs no handler of
 * fork, and is not one that wait() reports. */
static bool copy_and_wait(struct callback_reading *readings, size_t count, long patience_us)
{
    uint64_t mask = swap_signal_mask(UINT64_MAX);
    long child = syscall(SYS_clone, 0, NULL, NULL, NULL, 0);
    if (child == 0)
        run_callbacks(readings, count, patience_us);
    int status = 0;
    while (child > 0 && syscall(SYS_wait4, child, &status, __WCLONE, NULL) < 0 && errno == EINTR)
        continue;
    swap_signal_mask(mask);
    return child > 0 && !(WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM);
}

void snapshot_take(struct callback_reading *readings, size_t count, long patience_us)
{
    size_t next = 0;
    for (int copies = 0; copies < MOST_COPIES && next < count &&
                         copy_and_wait(readings + next, count - next, patience_us);
         copies++, next++)
        while (next < count && readings[next].is_read)
            next++;
}

uint64_t snapshot_cost_us(void)
{
    struct rusage usage = {0};
    syscall(SYS_getrusage, RUSAGE_SELF, &usage);
    return LEAST_COST_US + usage.ru_maxrss / KILOBYTES_A_MICROSECOND;
}

bool snapshot_is_safe_while_communicating(void)
{
    static const char *const pinning_devices[] = {
        "/dev/infiniband", "/dev/cxi0", "/dev/hfi1_0", "/dev/kgni0", "/dev/nvidiactl", "/dev/kfd"};
    for (size_t i = 0; i < sizeof pinning_devices / sizeof *pinning_devices; i++)
        if (syscall(SYS_faccessat, AT_FDCWD, pinning_devices[i], F_OK) == 0)
            return false;
    return true;
}
