#include "record/sampler.h"

#include "record/calls.h"
#include "record/hooks.h"
#include "record/restart.h"
#include "record/signals.h"

enum { LONG_CALL_TICKS = 2000 * ROUGH_TICKS_PER_US };

/* Returns whether the sample is to have a record of its own. */
static bool prepare_record(struct thread *thread, uint64_t periods)
{
    if (thread->call_state == CALL_UNTRACED) {
        control_sample_call(thread, periods);
        return false;
    }
    if (thread->call_state != CALL_NONE)
        return periods > 0;
    if (!control_catch_up(thread)) {
        recorder_drop_sample();
        return false;
    }
    if (thread->control.mode == MODE_PROFILING) {
        totals_add_outside(thread, clock_ticks(), 0);
        regions_write_scope(thread, 0, false);
    } else if (thread->control.mode == MODE_STOPPED) {
        clock_keep_anchored(clock_ticks());
    }
    return periods > 0 && thread->control.mode != MODE_STOPPED;
}

static void write_sample(struct thread *thread, uint32_t path)
{
    uint64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    struct periods periods = trigger_count_periods(thread, cpu_ns);
    if (!prepare_record(thread, periods.count))
        return;
    if (call_enter(thread)) {
        path = LOG_NONE;
    } else if (path == LOG_NONE) {
        recorder_drop_sample();
        return;
    }
    polls_flush(thread);
    uint64_t ticks = clock_ticks();
    if (periods.count > 1 || periods.place == KERNEL_TICKS_WITH_IT)
        log_write_mark(&thread->writer, 0, MARK_KERNEL_TICKS, 3,
                       (uint64_t[]){periods.count - 1, periods.place, periods.ticks});
    if (!log_write_sample(&thread->writer, ticks, cpu_ns, path))
        recorder_drop_sample();
    if (sde_is_in_use)
        sde_at_sample(thread, path, ticks);
    if (thread->control.mode == MODE_PROFILING && thread->teams.stance == STANCE_BUSY)
        teams_sample(thread, path, false);
    placement_watch(thread, ticks, cpu_ns);
    clock_keep_anchored(ticks);
}

void sampler_write(struct thread *thread, uint32_t path)
{
    if (thread->counters.overflowed) {
        counters_charge_overflow(thread, path);
        return;
    }
    write_sample(thread, path);
    counters_charge_sample(thread, path);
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
    if (thread->call_state == CALL_NONE && control_catch_up(thread) &&
        thread->control.mode == MODE_STOPPED) {
        sampler_write(thread, LOG_NONE);
        return;
    }
    struct unwind_walk walk = paths_new_walk(&thread->paths);
    unwind_from_signal(&walk, &thread->stack, context);
    /* Programs do jump out of sleeps, and few samples hit one, so those get the surer test. */
    if (thread->call_state != CALL_NONE && walk.complete && !walk_passes(&walk, thread->caller.pc))
        call_abandon(thread);
    uint32_t path = thread->call_state == CALL_NONE
                        ? paths_number(&thread->paths, &thread->writer, &walk)
                        : LOG_NONE;
    if (agents_are_at_work())
        path = logical_sample_path(thread, &walk, path, context);
    sampler_write(thread, path);
}

static void take_paced_sample(void *context)
{
    trigger_pace(current_thread, take_sample, context);
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    bool is_overflow = counters_have_sent(info);
    if (!is_overflow && !trigger_has_sent(info)) {
        processor_keep_interruption(context);
        signals_deliver_to_program(number, info, context);
        return;
    }
    restart_if_interrupted(context);
    struct thread *thread = current_thread;
    if (!thread || !(is_overflow ? counters_note_overflow(thread, info, context)
                                 : trigger_is_for_sample(thread, info, context)))
        return;
    if (thread->busy) {
        thread->deferred_samples++;
        return;
    }
    /* If the program has an alternate stack of its own we are on that, and it may be small. */
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    if (here - (uintptr_t)thread->signal_stack < SIGNAL_STACK_BYTES)
        take_paced_sample(context);
    else
        processor_call_on_stack(context, take_paced_sample,
                                thread->signal_stack + SIGNAL_STACK_BYTES);
}

bool sampler_install(const struct settings *settings)
{
    if (!signals_take_over(on_signal))
        return false;
    bool has_overflows = counters_choose(settings->counters);
    restart_start(triggers_choose(settings->period_ns) || has_overflows);
    return true;
}

void sampler_begin_thread(struct thread *thread)
{
    signals_begin_thread(thread->signal_stack, SIGNAL_STACK_BYTES);
    trigger_begin_thread(thread);
}

void sampler_end_thread(struct thread *thread)
{
    trigger_end_thread(thread);
    signals_end_thread();
}
