/* How an adapter turns a call into records:
 *
 *     thread = call_begin(...)        if NULL, just make the real call
 *     call_enter, then operations     unless the call may be folded
 *     thread_release
 *     the real call
 *     call_resume                     if false, there is no more to do
 *     operations, then call_leave     or else polls_fold
 *     thread_release
 */
#pragma once

#include "record/clock.h"
#include "record/recorder.h"
#include "record/thread.h"

/* Whether longjmp or an exception has taken the thread out of its call, now that it is at `sp`. */
bool call_was_left(const struct thread *thread, uintptr_t sp);

/* Ends the held thread's call, if it is in one, whose wrapper will not come back to do so. */
void call_abandon(struct thread *thread);

/* Returns whether a call at `sp` is one to record, though the thread seems to be in another. */
bool call_displaces(struct thread *thread, uintptr_t sp);

static inline bool control_is_idle(void)
{
    return !((int)__atomic_load_n(&recorder_log.trace_stopped, __ATOMIC_RELAXED) |
             __atomic_load_n(&control_is_in_use, __ATOMIC_RELAXED));
}

/* For a held thread that is in no call, and has an event to write. */
static inline bool thread_traces(struct thread *thread)
{
    return __builtin_expect(control_is_idle(), 1) ||
           (control_catch_up(thread) && thread->control.mode == MODE_TRACING);
}

/* Sets the site of a held thread from its `caller`, or counts the call as dropped. */
__attribute__((always_inline)) static inline bool call_find_site(struct thread *thread,
                                                                 struct call_type *type)
{
    struct site *site = sites_recall(&thread->sites, type, thread->caller);
    if (__builtin_expect(!site, 0) && !(site = sites_find(thread, type))) {
        recorder_drop_call();
        return false;
    }
    thread->site = site;
    return true;
}

/* Returns the thread, held, or NULL if this call is not to be recorded. */
__attribute__((always_inline)) static inline struct thread *call_begin(struct call_type *type,
                                                                       struct unwind_caller caller)
{
    struct thread *thread = current_thread;
    if (__builtin_expect(!thread || thread->busy, 0))
        return NULL;
    thread_hold(thread);
    if (__builtin_expect(thread->call_state != CALL_NONE, 0) &&
        !call_displaces(thread, caller.sp)) {
        thread_release(thread);
        return NULL;
    }
    thread->enter_ticks = clock_ticks();
    thread->caller = caller;
    if (__builtin_expect(!control_is_idle(), 0)) {
        if (control_begin_call(thread, type))
            return thread;
    } else if (call_find_site(thread, type)) {
        thread->call_state = CALL_TENTATIVE;
        return thread;
    }
    thread_release(thread);
    return NULL;
}

/* Whether the present call, or else the last, is an untimed poll or the timed one before those. */
static inline bool polls_are_in_stride(const struct thread *thread)
{
    const struct poll_run *run = &thread->polls;
    return run->stride.left && thread->enter_ticks == run->end_ticks &&
           thread->site == run->stride.site->site;
}

/* The same for a poll that can do without the clock. If this returns NULL, try call_begin. The loop
 * may be waiting for memory, and then each store of ours holds up its next miss. So the thread's
 * site, caller and time stay as the last poll has left them. */
__attribute__((always_inline)) static inline struct thread *
call_begin_in_stride(struct call_type *type, struct unwind_caller caller)
{
    struct thread *thread = current_thread;
    if (!thread || !thread->polls.stride.left || thread->busy)
        return NULL;
    thread_hold(thread);
    if (polls_are_in_stride(thread) && thread->call_state == CALL_NONE && control_is_idle() &&
        caller.pc == thread->caller.pc && caller.sp == thread->caller.sp &&
        sites_recall(&thread->sites, type, caller) == thread->site) {
        thread->call_state = CALL_TENTATIVE;
        return thread;
    }
    thread_release(thread);
    return NULL;
}

/* Ends a poll that has failed. */
static inline void call_fold(struct thread *thread)
{
    if (!polls_are_in_stride(thread)) {
        polls_fold(thread);
        return;
    }
    thread->polls.stride.left--;
    thread->call_state = CALL_NONE;
}

/* Writes the enter, unless that is done. If there is no room, the thread is no longer in a call. */
__attribute__((always_inline)) static inline bool call_enter(struct thread *thread)
{
    if (thread->call_state != CALL_TENTATIVE)
        return thread->call_state != CALL_NONE;
    if (__builtin_expect(thread->polls.site_count, 0))
        polls_flush(thread);
    if (!log_write_enter(&thread->writer, thread->enter_ticks, thread->site->number)) {
        recorder_drop_call();
        thread->call_state = CALL_NONE;
        return false;
    }
    thread->call_state = CALL_ENTERED;
    return true;
}

/* Names a function that writes marks on what the present call waits for. The sampler calls it once,
 * from its signal handler, if the call lasts long. */
static inline void call_awaits(struct thread *thread, void (*write)(struct thread *, const void *),
                               const void *call)
{
    thread->awaiting = (struct awaiting){write, call, thread->enter_ticks};
}

/* Holds the thread again, unless the call has been ended in the meantime. */
static inline bool call_resume(struct thread *thread)
{
    thread_hold(thread);
    if (__builtin_expect(thread->call_state != CALL_NONE, 1))
        return true;
    thread_release(thread);
    return false;
}

/* For a call that has been entered. */
static inline void call_leave(struct thread *thread)
{
    if (__builtin_expect(counters_watch_calls, 0))
        counters_leave_call(thread);
    if (__builtin_expect(thread->call_state == CALL_UNTRACED, 0)) {
        control_leave_call(thread);
        return;
    }
    uint64_t ticks = clock_ticks();
    log_write_leave(&thread->writer, ticks);
    thread->call_state = CALL_NONE;
    clock_keep_anchored(ticks);
}
