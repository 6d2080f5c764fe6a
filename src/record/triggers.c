#include "record/triggers.h"

#include "launch/task_clock.h"
#include "record/calls.h"
#include "record/processor.h"
#include "record/signals.h"
#include "record/warning.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    /* The kernel looks at CPU timers on its tick, so this gives one sample a tick. */
    DEFAULT_PERIOD_NS = 1000000,
    NS_A_SECOND = 1000000000,
    NO_TIMER = -1,
    /* The task clock's signals queue up while they are blocked, and a full queue ends the program
     * with SIGIO. So a clock sends no more than this, and is renewed by those that arrive. */
    TASK_CLOCK_SIGNALS = 512,
    /* Stolen time and brief turns on the CPU make the ticks drift from a count of signals. */
    SIGNALS_BETWEEN_CHECKS = 64,
};

/* The calling thread's CPU time by the ticks that have met it: the kernel's CPUCLOCK_PROF. A timer
 * on this clock would skip every other tick on a core with `nohz_full`. CPUCLOCK_VIRT is the part
 * outside the kernel. */
static const clockid_t ticked_clock = -4, ticked_user_clock = -3;

static uint64_t asked_period_ns;
static uint64_t timer_gap_ns; /* from one of its signals to the next */
static bool wants_task_clock;

/* Its address tells our timers' signals from the program's. */
static char timer_mark;

bool triggers_choose(uint64_t period_ns)
{
    asked_period_ns = period_ns;
    timer_gap_ns = kernel_tick_ns();
    wants_task_clock = period_ns && period_ns < timer_gap_ns;
    if (period_ns > timer_gap_ns)
        timer_gap_ns = period_ns;
    return wants_task_clock;
}

bool trigger_has_sent(const siginfo_t *info)
{
    if (info->si_code == SI_TIMER)
        return info->si_value.sival_ptr == &timer_mark;
    return wants_task_clock && (info->si_code == POLL_IN || info->si_code == POLL_HUP);
}

static uint64_t system_ns_now(void)
{
    uint64_t user_ns = clock_ns(ticked_user_clock);
    return clock_ns(ticked_clock) - user_ns;
}

/* A tick that met the taking of a sample is delivered before the program has got any further. */
static bool has_met_sampler(const struct trigger *trigger, const ucontext_t *context)
{
    return processor_fingerprint(context) == trigger->fingerprint &&
           clock_ns(CLOCK_THREAD_CPUTIME_ID) - trigger->cpu_ns < asked_period_ns;
}

bool trigger_is_for_sample(struct thread *thread, const siginfo_t *info, const ucontext_t *context)
{
    struct trigger *trigger = &thread->trigger;
    if (!trigger->task_clock)
        return true;
    if (info->si_code != SI_TIMER) {
        trigger->fingerprint = processor_fingerprint(context);
        return true;
    }
    uint64_t before_ns = trigger->system_ns;
    trigger->system_ns = system_ns_now();
    if (thread->busy || trigger->system_ns <= before_ns || has_met_sampler(trigger, context))
        return false;
    trigger->kernel_ns += trigger->system_ns - before_ns;
    return trigger->kernel_ns >= asked_period_ns;
}

/* These are system calls because an older glibc keeps its timer functions in another library. */
static void set_timer(const struct trigger *trigger, long first_ns)
{
    long period_ns = asked_period_ns ? (long)asked_period_ns : DEFAULT_PERIOD_NS;
    struct itimerspec times = {{period_ns / NS_A_SECOND, period_ns % NS_A_SECOND}, {0, first_ns}};
    if (trigger->timer != NO_TIMER)
        syscall(SYS_timer_settime, trigger->timer, 0, &times, NULL);
}

static void start_timer(struct trigger *trigger)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = SAMPLING_SIGNAL,
                             .sigev_value.sival_ptr = &timer_mark};
    event._sigev_un._tid = (pid_t)syscall(SYS_gettid);
    if (trigger->timer == NO_TIMER &&
        syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &trigger->timer) != 0) {
        trigger->timer = NO_TIMER;
        warn_of_error("sample a thread", errno);
    }
    trigger->ticked_ns = clock_ns(ticked_clock);
    trigger->system_ns = system_ns_now();
    /* The first expiry is at once, or a short thread would never be hit. */
    set_timer(trigger, 1);
}

/* A thread that has once been refused the task clock keeps to its timer. */
static void start_task_clock(struct trigger *trigger)
{
    void *old = trigger->task_clock;
    trigger->task_clock = NULL;
    if (wants_task_clock && !trigger->is_refused)
        trigger->task_clock =
            task_clock_start(asked_period_ns, SAMPLING_SIGNAL, TASK_CLOCK_SIGNALS);
    task_clock_stop(old);
    trigger->signals_left = TASK_CLOCK_SIGNALS / 2;
    trigger->is_refused = wants_task_clock && !trigger->task_clock;
}

static void write_rate(struct thread *thread)
{
    bool is_refused = thread->trigger.is_refused;
    log_write_mark(&thread->writer, 0, MARK_RATE, 2,
                   (uint64_t[]){is_refused ? timer_gap_ns : asked_period_ns, is_refused});
}

void trigger_begin_thread(struct thread *thread)
{
    thread->trigger = (struct trigger){.timer = NO_TIMER, .cpu_ns = thread->writer.cpu_ns};
    thread_hold(thread);
    trigger_resume(thread);
    if (asked_period_ns)
        write_rate(thread);
    thread_release_unsampled(thread);
}

void trigger_pause(struct thread *thread)
{
    /* A signal must not renew the clock in between. */
    void *clock = __atomic_exchange_n(&thread->trigger.task_clock, NULL, __ATOMIC_SEQ_CST);
    task_clock_stop(clock);
    set_timer(&thread->trigger, 0);
}

void trigger_resume(struct thread *thread)
{
    start_task_clock(&thread->trigger);
    start_timer(&thread->trigger);
}

void trigger_end_thread(struct thread *thread)
{
    task_clock_stop(thread->trigger.task_clock);
    thread->trigger.task_clock = NULL;
    if (thread->trigger.timer != NO_TIMER)
        syscall(SYS_timer_delete, thread->trigger.timer);
}

static void renew(struct thread *thread)
{
    int saved_errno = errno;
    start_task_clock(&thread->trigger);
    if (thread->trigger.is_refused) {
        start_timer(&thread->trigger);
        write_rate(thread);
    }
    errno = saved_errno;
}

/* One signal follows a system call, however many ticks it lasted. The CPU time since the last
 * signal is only a hint of that, as it also grows in a thread that runs between the ticks. */
static uint64_t count_timer_periods(struct thread *thread, uint64_t cpu_ns)
{
    struct trigger *trigger = &thread->trigger;
    uint64_t gap_ns = cpu_ns - trigger->cpu_ns;
    trigger->cpu_ns = cpu_ns;
    trigger->ticked_ns += timer_gap_ns;
    /* Signals that were put off while the thread was busy each have a turn of their own. */
    bool is_late = !thread->busy && gap_ns > timer_gap_ns + timer_gap_ns / 8;
    if (!is_late && --trigger->signals_left > 0)
        return 1;
    trigger->signals_left = SIGNALS_BETWEEN_CHECKS;
    uint64_t expected_ns = trigger->ticked_ns, system_before_ns = trigger->system_ns;
    trigger->system_ns = system_ns_now();
    trigger->ticked_ns = clock_ns(ticked_clock);
    if (!is_late || trigger->ticked_ns < expected_ns || trigger->system_ns < system_before_ns)
        return 1;
    /* Ticks outside the kernel were missed because a handler of the program blocked the signal. */
    uint64_t missed_ns = trigger->ticked_ns - expected_ns;
    if (missed_ns > trigger->system_ns - system_before_ns)
        missed_ns = trigger->system_ns - system_before_ns;
    missed_ns += timer_gap_ns / 2;
    return 1 + (missed_ns < gap_ns ? missed_ns : gap_ns) / timer_gap_ns;
}

struct periods trigger_count_periods(struct thread *thread, uint64_t cpu_ns)
{
    struct trigger *trigger = &thread->trigger;
    if (!trigger->task_clock)
        return (struct periods){count_timer_periods(thread, cpu_ns),
                                .place = KERNEL_TICKS_BEFORE_IT};
    uint64_t gap_ns = cpu_ns - trigger->cpu_ns, in_kernel = trigger->kernel_ns / asked_period_ns;
    trigger->kernel_ns %= asked_period_ns;
    if (in_kernel)
        return (struct periods){in_kernel, KERNEL_TICKS_WITH_IT,
                                (in_kernel * asked_period_ns + timer_gap_ns / 2) / timer_gap_ns};
    if (--trigger->signals_left <= 0)
        renew(thread);
    if (gap_ns < asked_period_ns / 4)
        return (struct periods){0};
    trigger->cpu_ns = cpu_ns;
    return (struct periods){.count = 1};
}

void trigger_pace(struct thread *thread, void (*sample)(void *), void *context)
{
    struct trigger *trigger = &thread->trigger;
    uint64_t start_ns = trigger->task_clock ? clock_ns(CLOCK_THREAD_CPUTIME_ID) : UINT64_MAX;
    if (start_ns < trigger->rest_until_ns) {
        trigger_count_periods(thread, start_ns);
        return;
    }
    sample(context);
    if (trigger->cpu_ns > start_ns && trigger->cpu_ns - start_ns > asked_period_ns / 2)
        trigger->rest_until_ns = trigger->cpu_ns + (trigger->cpu_ns - start_ns);
}
