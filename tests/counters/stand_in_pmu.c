/* A stand-in for the PMU, between a program and the kernel. It notes what is asked for, and counts
 * software events instead: cycles are nanoseconds, and all else is page faults. STAND_IN_PMU, in
 * the environment, turns it on:
 *
 *   plain      every event counts all the time
 *   crowded    an event counts only on the CPU that FIRST_CPU names, as if it took turns
 *   hybrid     that CPU is of one kind, and the one in SECOND_CPU of another
 *   denied     as plain, but nothing may be counted in the kernel */
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

enum { COUNTERS = 6, MOST_DESCRIPTORS = 1024, SECOND_PMU = 10 };

__attribute__((visibility("default"))) struct perf_event_attr stand_in_last;
static long (*next)(long number, ...);

static long open_event(const char *mode, const struct perf_event_attr *asked, long thread, long cpu,
                       int leader, long flags)
{
    static int members[MOST_DESCRIPTORS]; /* of each leader */
    struct perf_event_attr attributes = {0};
    memcpy(&attributes, asked, asked->size < sizeof attributes ? asked->size : sizeof attributes);
    attributes.size = sizeof attributes;
    stand_in_last = attributes;
    if (strcmp(mode, "denied") == 0 && !attributes.exclude_kernel) {
        errno = EACCES;
        return -1;
    }
    if (attributes.type != PERF_TYPE_SOFTWARE) {
        if (leader >= 0 && ++members[leader % MOST_DESCRIPTORS] == COUNTERS) {
            errno = EINVAL;
            return -1;
        }
        const char *own =
            getenv(attributes.config >> 32 == SECOND_PMU ? "SECOND_CPU" : "FIRST_CPU");
        if (own && (strcmp(mode, "crowded") == 0 || strcmp(mode, "hybrid") == 0))
            cpu = strtol(own, NULL, 10);
        bool is_cycles = attributes.type == PERF_TYPE_HARDWARE &&
                         (uint32_t)attributes.config == PERF_COUNT_HW_CPU_CYCLES;
        attributes.type = PERF_TYPE_SOFTWARE;
        attributes.config = is_cycles ? PERF_COUNT_SW_TASK_CLOCK : PERF_COUNT_SW_PAGE_FAULTS;
    }
    long descriptor = next(SYS_perf_event_open, &attributes, thread, cpu, leader, flags);
    if (descriptor >= 0)
        members[descriptor % MOST_DESCRIPTORS] = 0;
    return descriptor;
}

static long open_type_of_second_pmu(const char *mode)
{
    errno = ENOENT;
    long file = strcmp(mode, "hybrid") == 0 ? next(SYS_memfd_create, "type", 0) : -1;
    if (file >= 0)
        next(SYS_write, file, "10\n", 3);
    return file;
}

__attribute__((visibility("default"))) long syscall(long number, long a, long b, long c, long d,
                                                    long e, long f);

long syscall(long number, long a, long b, long c, long d, long e, long f)
{
    if (!next)
        next = dlsym(RTLD_NEXT, "syscall");
    const char *mode = getenv("STAND_IN_PMU");
    if (mode && number == SYS_perf_event_open)
        return open_event(mode, (void *)a, b, c, (int)d, e);
    if (mode && number == SYS_openat && strstr((char *)b, "/cpu_atom/type"))
        return open_type_of_second_pmu(mode);
    return next(number, a, b, c, d, e, f);
}
