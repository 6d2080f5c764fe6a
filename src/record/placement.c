#include "record/placement.h"

#include "format/own_io.h"
#include "format/placement_marks.h"
#include "record/clock.h"
#include "record/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A look at /proc takes microseconds, so looks come at doubling intervals between these. */
enum {
    LOOK_LEAST_TICKS = 5000 * ROUGH_TICKS_PER_US,
    LOOK_MOST_TICKS = 250000 * ROUGH_TICKS_PER_US,
};

/* A thread whose CPU clock has kept up with the wall clock was not switched out. */
enum { LEAST_ABSENCE_NS = 3000 };

static void write_cpus(struct thread *thread)
{
    uint64_t words[CPU_MASK_WORDS];
    long bytes = syscall(SYS_sched_getaffinity, 0, sizeof words, words);
    for (long i = 0; i < bytes / (long)sizeof *words; i++)
        if (i == 0 || words[i])
            log_write_mark(&thread->writer, 0, MARK_CPUS, 2, (uint64_t[]){i, words[i]});
}

static void write_switches(struct thread *thread)
{
    struct rusage usage;
    if (syscall(SYS_getrusage, RUSAGE_THREAD, &usage) != 0 ||
        usage.ru_nivcsw == thread->placement.switches)
        return;
    thread->placement.switches = usage.ru_nivcsw;
    log_write_mark(&thread->writer, 0, MARK_SWITCHES, 1, (uint64_t[]){usage.ru_nivcsw});
}

/* Threads that block in turn can share a core without one involuntary switch. The scheduler's own
 * account, the second number in this file, shows that too. */
static void write_core_wait(struct thread *thread)
{
    char text[80] = "";
    long descriptor =
        syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return;
    own_read(syscall(SYS_read, descriptor, text, sizeof text - 1));
    syscall(SYS_close, descriptor);
    const char *at = text;
    while (*at && *at++ != ' ')
        continue;
    uint64_t wait_ns = 0;
    for (; *at >= '0' && *at <= '9'; at++)
        wait_ns = 10 * wait_ns + (*at - '0');
    log_write_mark(&thread->writer, 0, MARK_CORE_WAIT, 1, &wait_ns);
}

void placement_begin(struct thread *thread)
{
    uint64_t ticks = clock_ticks();
    thread->placement = (struct placement_watch){ticks, .due_ticks = ticks + LOOK_LEAST_TICKS};
    write_cpus(thread);
}

static void look(struct thread *thread)
{
    /* Runtimes bind a thread after it has started. */
    write_cpus(thread);
    if (thread->placement.was_absent)
        write_core_wait(thread);
    thread->placement.was_absent = false;
}

void placement_watch(struct thread *thread, uint64_t ticks, uint64_t cpu_ns)
{
    struct placement_watch *watch = &thread->placement;
    int saved_errno = errno;
    int64_t absent_ns = (int64_t)(clock_ns(CLOCK_MONOTONIC) - cpu_ns);
    if (absent_ns - watch->absent_ns > LEAST_ABSENCE_NS) {
        watch->was_absent = true;
        write_switches(thread);
    }
    watch->absent_ns = absent_ns;
    if (ticks >= watch->due_ticks) {
        uint64_t age = ticks - watch->begin_ticks;
        watch->due_ticks = ticks + (age < LOOK_MOST_TICKS ? age : LOOK_MOST_TICKS);
        look(thread);
    }
    errno = saved_errno;
}

void placement_end(struct thread *thread)
{
    if (clock_ticks() - thread->placement.begin_ticks < LOOK_LEAST_TICKS)
        return;
    int saved_errno = errno;
    write_switches(thread);
    thread->placement.was_absent = true;
    look(thread);
    errno = saved_errno;
}
