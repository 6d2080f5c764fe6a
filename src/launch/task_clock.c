/* This makes system calls: libc's functions may be interposed, half patched or cancellation points.
 */
#include "launch/task_clock.h"

#include "counters/perf_open.h"
#include "format/mappings.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

uint64_t kernel_tick_ns(void)
{
    struct timespec tick = {0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    return tick.tv_nsec;
}

void *task_clock_start(uint64_t period_ns, int signal_number, int count)
{
    struct perf_event_attr attributes = {.type = PERF_TYPE_SOFTWARE,
                                         .size = sizeof attributes,
                                         .config = PERF_COUNT_SW_TASK_CLOCK,
                                         .sample_period = period_ns,
                                         .disabled = true,
                                         .exclude_kernel = true,
                                         .exclude_hv = true};
    long descriptor = syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    void *page = kernel_mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, (int)descriptor, 0);
    if (page == MAP_FAILED)
        page = NULL;
    bool works = page && perf_send_signals((int)descriptor, signal_number) &&
                 perf_control((int)descriptor, PERF_EVENT_IOC_REFRESH, count);
    int error = errno;
    if (!works)
        task_clock_stop(page);
    syscall(SYS_close, descriptor);
    errno = error;
    return works ? page : NULL;
}

void task_clock_stop(void *clock)
{
    if (clock)
        kernel_munmap(clock, getpagesize());
}
