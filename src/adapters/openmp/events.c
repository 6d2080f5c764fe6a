#include "adapters/openmp/events.h"

#include "format/openmp_marks.h"
#include "record/calls.h"

#include <limits.h>

/* Enough of an address to tell locks apart, in four bytes of the log. */
enum { LOCK_SHIFT = 2, LOCK_MASK = (1 << 28) - 1 };

static struct call_type types[] = {
    [OPENMP_BARRIER] = {"!$omp barrier", CALL_FAMILY_OPENMP, 0},
    [OPENMP_IMPLICIT_BARRIER] = {"!$omp implicit barrier", CALL_FAMILY_OPENMP, 0},
    [OPENMP_TASKWAIT] = {"!$omp taskwait", CALL_FAMILY_OPENMP, 0},
    [OPENMP_TASKGROUP] = {"!$omp taskgroup", CALL_FAMILY_OPENMP, 0},
    [OPENMP_TASKLOOP] = {"!$omp taskloop", CALL_FAMILY_OPENMP, 0},
    [OPENMP_ORDERED] = {"!$omp ordered", CALL_FAMILY_OPENMP, 0},
    [OPENMP_CRITICAL] = {"!$omp critical", CALL_FAMILY_OPENMP, 0},
    [OPENMP_SET_LOCK] = {"omp_set_lock", CALL_FAMILY_OPENMP, 0},
    [OPENMP_SET_NEST_LOCK] = {"omp_set_nest_lock", CALL_FAMILY_OPENMP, 0},
    [OPENMP_FORK] = {NAME_OMP_FORK, CALL_FAMILY_OPENMP, 0},
    [OPENMP_IDLE] = {NAME_IDLE, CALL_FAMILY_OPENMP, 0},
};

/* It says nothing unless the thread is in a call of OpenMP's. */
static __thread bool is_last_barrier;

/* Tasks that make tasks can give each call a path of its own, at a cost far above theirs. So a call
 * that lies this deep in tasks takes the last path that its directive had. */
enum { DEEP_IN_TASKS = 2, DIRECTIVES = 32 };

static __thread unsigned task_depth;
static __thread struct directive {
    uintptr_t code;
    uint32_t epoch, site;
} directives[DIRECTIVES];

static struct thread *hold(void)
{
    struct thread *thread = current_thread;
    if (!thread || thread->busy)
        return NULL;
    thread_hold(thread);
    return thread;
}

static bool is_in_runtime(const struct thread *thread)
{
    return (thread->call_state == CALL_ENTERED || thread->call_state == CALL_UNTRACED) &&
           thread->site->family == CALL_FAMILY_OPENMP;
}

static void mark(struct thread *thread, enum openmp_mark kind)
{
    log_write_mark(&thread->writer, 0, kind, 0, NULL);
}

static void mark_between_calls(struct thread *thread, enum openmp_mark kind, uint64_t number)
{
    if (thread->call_state != CALL_NONE || !thread_traces(thread))
        return;
    polls_flush(thread);
    log_write_mark(&thread->writer, clock_ticks(), kind, 1, &number);
}

static void note(enum openmp_mark kind, uint64_t number)
{
    struct thread *thread = hold();
    if (!thread)
        return;
    mark_between_calls(thread, kind, number);
    thread_release(thread);
}

/* For a held thread whose call has begun. Releases it if that cannot be written. */
static bool enter_begun(struct thread *thread, bool is_last)
{
    /* These calls outlast the frame that begins them, so the stack cannot tell that one is over. */
    thread->caller = (struct unwind_caller){0};
    if (!call_enter(thread)) {
        thread_release(thread);
        return false;
    }
    is_last_barrier = is_last;
    return true;
}

/* Returns the thread, held, or NULL. */
static struct thread *enter(enum openmp_call call, struct unwind_caller caller, bool is_last)
{
    struct thread *thread = call_begin(&types[call], caller);
    return thread && enter_begun(thread, is_last) ? thread : NULL;
}

/* Enters a call at a site that the thread has used, with no look at the stack. Returns the thread,
 * held, or NULL. */
static struct thread *enter_again(uint32_t site, bool is_last)
{
    struct thread *thread = hold();
    if (!thread)
        return NULL;
    /* A task may have forked, and a child has none of its parent's sites. */
    if (thread->call_state != CALL_NONE || site >= thread->writer.site_count ||
        !thread_traces(thread)) {
        thread_release(thread);
        return NULL;
    }
    thread->site = thread->sites.sites[site];
    thread->enter_ticks = clock_ticks();
    thread->call_state = CALL_TENTATIVE;
    return enter_begun(thread, is_last) ? thread : NULL;
}

void openmp_enter(enum openmp_call call, struct unwind_caller caller, const void *code)
{
    uintptr_t key = (uintptr_t)code << CHAR_BIT | call;
    struct directive *last = &directives[(hash_spread(key) >> 32) % DIRECTIVES];
    bool is_folded =
        task_depth >= DEEP_IN_TASKS && last->code == key && last->epoch == recorder_epoch;
    struct thread *thread = is_folded ? enter_again(last->site, false) : enter(call, caller, false);
    if (!thread)
        return;
    *last = (struct directive){key, recorder_epoch, thread->site->number};
    thread_release(thread);
}

void openmp_leave(void)
{
    struct thread *thread = hold();
    if (!thread)
        return;
    if (is_in_runtime(thread) && !is_last_barrier)
        call_leave(thread);
    thread_release(thread);
}

uint64_t openmp_fork(unsigned requested_threads, struct unwind_caller caller)
{
    static struct {
        _Alignas(64) uint64_t count; /* alone in its cache line, which workers then never need */
    } teams;
    /* The runtime may run code from inside a wait without a word, such as a deferred target's. */
    if (current_thread && is_in_runtime(current_thread))
        openmp_begin_part(0, true);
    struct thread *thread = enter(OPENMP_FORK, caller, false);
    if (!thread)
        return 0;
    uint64_t numbers[] = {__atomic_add_fetch(&teams.count, 1, __ATOMIC_RELAXED), requested_threads};
    bool is_written = log_write_mark(&thread->writer, 0, MARK_OMP_FORK, 2, numbers);
    thread_release(thread);
    return is_written && thread->control.mode == MODE_TRACING ? numbers[0] : 0;
}

void openmp_begin_part(uint64_t team, bool is_master)
{
    struct thread *thread = hold();
    if (!thread)
        return;
    task_depth = 0;
    bool was_in_runtime = is_in_runtime(thread);
    if (was_in_runtime)
        call_leave(thread);
    if (team && !is_master && was_in_runtime && thread_traces(thread))
        log_write_mark(&thread->writer, 0, MARK_OMP_WORKER, 1, &team);
    else if (team && !is_master)
        mark_between_calls(thread, MARK_OMP_WORKER, team);
    thread_release(thread);
}

void openmp_end_part(bool is_master, struct unwind_caller caller)
{
    /* Without a trace, nothing will tell a worker's barrier from the idleness after it. */
    bool is_idle = !is_master && current_thread && current_thread->control.mode != MODE_TRACING;
    struct thread *thread = enter(is_idle ? OPENMP_IDLE : OPENMP_IMPLICIT_BARRIER, caller, true);
    if (!thread)
        return;
    mark(thread, MARK_OMP_LAST_BARRIER);
    thread_release(thread);
}

void openmp_join(struct unwind_caller caller)
{
    /* A runtime may skip the last barrier of a team of one. */
    if (current_thread && current_thread->call_state == CALL_NONE)
        openmp_end_part(true, caller);
    struct thread *thread = hold();
    if (!thread)
        return;
    if (is_in_runtime(thread)) {
        mark(thread, MARK_OMP_JOIN);
        call_leave(thread);
    }
    thread_release(thread);
}

static uint64_t lock_number(uintptr_t lock)
{
    return lock >> LOCK_SHIFT & LOCK_MASK;
}

void openmp_acquire(uintptr_t lock)
{
    struct thread *thread = hold();
    if (!thread)
        return;
    uint64_t number = lock_number(lock);
    if (is_in_runtime(thread) && !is_last_barrier) {
        log_write_mark(&thread->writer, 0, MARK_OMP_ACQUIRE, 1, &number);
        call_leave(thread);
    } else {
        mark_between_calls(thread, MARK_OMP_ACQUIRE, number);
    }
    thread_release(thread);
}

void openmp_release(uintptr_t lock)
{
    note(MARK_OMP_RELEASE, lock_number(lock));
}

void openmp_create_task(uint32_t construct)
{
    note(MARK_OMP_TASK_CREATE, construct);
}

openmp_suspension openmp_begin_task(uint32_t construct)
{
    struct thread *thread = hold();
    if (!thread)
        return 0;
    openmp_suspension call = 0;
    task_depth++;
    if (is_in_runtime(thread)) {
        call = (thread->site->number + 1) << 1 | is_last_barrier;
        log_write_mark(&thread->writer, 0, MARK_OMP_TASK_BEGIN, 1, &(uint64_t){construct});
        call_leave(thread);
    } else {
        mark_between_calls(thread, MARK_OMP_TASK_BEGIN, construct);
    }
    thread_release(thread);
    return call;
}

void openmp_end_task(uint32_t construct)
{
    task_depth -= task_depth > 0;
    note(MARK_OMP_TASK_END, construct);
}

void openmp_resume(openmp_suspension call)
{
    struct thread *thread = call ? enter_again((call >> 1) - 1, call & 1) : NULL;
    if (!thread)
        return;
    mark(thread, MARK_OMP_RESUMED);
    if (is_last_barrier)
        mark(thread, MARK_OMP_LAST_BARRIER);
    thread_release(thread);
}
