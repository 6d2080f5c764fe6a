#include "record/sampler.h"

#include "record/calls.h"
#include "record/signals.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernel looks at CPU timers on its tick, so this gives one sample a tick. */
enum { PERIOD_NS = 1000000, NO_TIMER = -1 };

enum { LONG_CALL_TICKS = 2000 * ROUGH_TICKS_PER_US };

/* Its address tells our timers' signals from the program's. */
static char timer_mark;

void sampler_write(struct thread *thread, uint32_t path)
{
    if (call_enter(thread)) {
        path = LOG_NONE;
    } else if (path == LOG_NONE) {
        recorder_drop_sample();
        return;
    }
    polls_flush(thread);
    uint64_t ticks = clock_ticks();
    if (!log_write_sample(&thread->writer, ticks, clock_ns(CLOCK_THREAD_CPUTIME_ID), path))
        recorder_drop_sample();
    placement_watch(thread, ticks);
    clock_keep_anchored(ticks);
}

static void note_what_is_awaited(struct thread *thread)
{
    struct awaiting *awaiting = &thread->awaiting;
    if (thread->call_state != CALL_ENTERED || awaiting->enter_ticks != thread->enter_ticks ||
        clock_ticks() - thread->enter_ticks < LONG_CALL_TICKS)
        return;
    awaiting->enter_ticks = 0;
    awaiting->write(thread, awaiting->call);
}

static bool walk_passes(const struct unwind_walk *walk, uintptr_t return_address)
{
    for (uint32_t i = 0; i < walk->depth; i++)
        if (walk->addresses[i] == return_address - 1)
            return true;
    return false;
}

static void take_sample(void *context)
{
    struct thread *thread = current_thread;
    if (thread->call_state != CALL_NONE && call_was_left(thread, processor_sp(context)))
        call_abandon(thread);
    if (thread->call_state != CALL_NONE && thread->site->family != CALL_FAMILY_SLEEP) {
        sampler_write(thread, LOG_NONE);
        note_what_is_awaited(thread);
        return;
    }
    struct unwind_walk walk = paths_new_walk(&thread->paths);
    unwind_from_signal(&walk, &thread->stack, context);
    /* Programs do jump out of sleeps, and few samples hit one, so those get the surer test. */
    if (thread->call_state != CALL_NONE && walk.complete && !walk_passes(&walk, thread->caller.pc))
        call_abandon(thread);
    sampler_write(thread, thread->call_state == CALL_NONE
                              ? paths_number(&thread->paths, &thread->writer, &walk)
                              : LOG_NONE);
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    if (info->si_code != SI_TIMER || info->si_value.sival_ptr != &timer_mark) {
        signals_deliver_to_program(number, info, context);
        return;
    }
    struct thread *thread = current_thread;
    if (!thread)
        return;
    if (thread->busy) {
        thread->deferred_samples++;
        return;
    }
    /* If the program has an alternate stack of its own we are on that, and it may be small. */
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    if (here - (uintptr_t)thread->signal_stack < SIGNAL_STACK_BYTES)
        take_sample(context);
    else
        processor_call_on_stack(context, take_sample, thread->signal_stack + SIGNAL_STACK_BYTES);
}

bool sampler_install(void)
{
    return signals_take_over(on_signal);
}

/* These are system calls because an older glibc keeps its timer functions in another library. */
static void set_timer(const struct thread *thread, long first_ns)
{
    struct itimerspec times = {.it_interval.tv_nsec = PERIOD_NS, .it_value.tv_nsec = first_ns};
    if (thread->timer != NO_TIMER)
        syscall(SYS_timer_settime, thread->timer, 0, &times, NULL);
}

void sampler_pause(struct thread *thread)
{
    set_timer(thread, 0);
}

/* The first expiry is at once, or a short thread would never be hit. */
void sampler_resume(struct thread *thread)
{
    set_timer(thread, 1);
}

void sampler_begin_thread(struct thread *thread)
{
    signals_begin_thread(thread->signal_stack, SIGNAL_STACK_BYTES);
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = SAMPLING_SIGNAL,
                             .sigev_value.sival_ptr = &timer_mark};
    event._sigev_un._tid = (pid_t)syscall(SYS_gettid);
    if (syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &thread->timer) != 0) {
        thread->timer = NO_TIMER;
        recorder_warn("sample a thread", errno);
    }
    sampler_resume(thread);
}

void sampler_end_thread(struct thread *thread)
{
    if (thread->timer != NO_TIMER)
        syscall(SYS_timer_delete, thread->timer);
    signals_end_thread();
}
