/* Opens a perf event from its encoding. The recorder shares this, so it makes bare system calls,
 * which are safe in a signal handler and which no wrapper sees. */
#pragma once

#include "counters/perf_encoding.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Disabled, and in `domain` unless the encoding has its own. */
static inline struct perf_event_attr perf_attributes(const struct perf_encoding *encoding,
                                                     uint64_t domain)
{
    if (encoding->domain)
        domain = encoding->domain;
    return (struct perf_event_attr){.size = sizeof(struct perf_event_attr),
                                    .type = encoding->type,
                                    .config = encoding->config,
                                    .config1 = encoding->config1,
                                    .config2 = encoding->config2,
                                    .disabled = true,
                                    .exclude_user = !(domain & DOMAIN_USER),
                                    .exclude_kernel = !(domain & DOMAIN_KERNEL),
                                    .exclude_hv = !(domain & DOMAIN_SUPERVISOR),
                                    .exclude_guest = encoding->exclude_guest,
                                    .exclude_host = encoding->exclude_host};
}

/* The descriptor, or -1 and errno. */
static inline int perf_open(struct perf_event_attr *attributes, pid_t thread, int cpu, int leader)
{
    return (int)syscall(SYS_perf_event_open, attributes, thread, cpu, leader, PERF_FLAG_FD_CLOEXEC);
}

static inline bool perf_can_open(struct perf_event_attr *attributes, pid_t thread, int cpu)
{
    int descriptor = perf_open(attributes, thread, cpu, -1);
    return descriptor >= 0 && syscall(SYS_close, descriptor) == 0;
}

static inline bool perf_control(int descriptor, unsigned long request, uintptr_t argument)
{
    return syscall(SYS_ioctl, descriptor, request, argument) == 0;
}

/* Has the calling thread signalled at each overflow. */
static inline bool perf_send_signals(int descriptor, int signal_number)
{
    struct f_owner_ex owner = {F_OWNER_TID, (pid_t)syscall(SYS_gettid)};
    return syscall(SYS_fcntl, descriptor, F_SETOWN_EX, &owner) == 0 &&
           syscall(SYS_fcntl, descriptor, F_SETSIG, signal_number) == 0 &&
           syscall(SYS_fcntl, descriptor, F_SETFL, O_ASYNC) == 0;
}

/* Whether it competes for the processor's few counters. */
static inline bool perf_needs_hardware(const struct perf_encoding *encoding)
{
    return encoding->type != PERF_TYPE_SOFTWARE && encoding->type != PERF_TYPE_TRACEPOINT;
}
