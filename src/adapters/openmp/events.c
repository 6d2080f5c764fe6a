#include "adapters/openmp/events.h"

#include "adapters/openmp/origins.h"
#include "format/openmp_marks.h"
#include "record/calls.h"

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
    [OPENMP_COPYPRIVATE] = {"!$omp copyprivate", CALL_FAMILY_OPENMP, 0},
    [OPENMP_ATOMIC] = {NAME_OMP_ATOMIC, CALL_FAMILY_OPENMP, 0},
    [OPENMP_LOOP] = {NAME_OMP_LOOP, CALL_FAMILY_OPENMP, 0},
    [OPENMP_SECTIONS] = {NAME_OMP_SECTIONS, CALL_FAMILY_OPENMP, 0},
    [OPENMP_FORK] = {NAME_OMP_FORK, CALL_FAMILY_OPENMP, 0},
    [OPENMP_IDLE] = {NAME_IDLE, CALL_FAMILY_OPENMP, 0},
};

/* It says nothing unless the thread is in a call of OpenMP's. */
static __thread bool is_last_barrier;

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
    struct thread *thread = thread_hold_current();
    if (!thread)
        return;
    mark_between_calls(thread, kind, number);
    thread_release(thread);
}

static void take_stance(struct thread *thread, enum team_stance stance)
{
    if (thread->teams.stance != STANCE_IN_NO_TEAM)
        __atomic_store_n(&thread->teams.stance, stance, __ATOMIC_RELAXED);
}

static void leave(struct thread *thread)
{
    call_leave(thread);
    take_stance(thread, STANCE_BUSY);
}

/* For a held thread whose call has begun. Releases it if that cannot be written. */
static bool enter_begun(struct thread *thread, bool is_wait, bool is_last)
{
    /* These calls outlast the frame that begins them, so the stack cannot tell that one is over. */
    thread->caller = (struct unwind_caller){0};
    if (!call_enter(thread)) {
        thread_release(thread);
        return false;
    }
    if (is_wait)
        take_stance(thread, STANCE_IDLE);
    is_last_barrier = is_last;
    return true;
}

/* Begins a call of a held thread at a site that it has used, with no look at the stack. Releases
 * the thread if it cannot. */
static bool begin_again(struct thread *thread, uint32_t site)
{
    /* A task may have forked, and a child has none of its parent's sites. */
    if (thread->call_state != CALL_NONE || site >= thread->writer.site_count ||
        !(control_is_idle() ||
          (control_catch_up(thread) && thread->control.mode != MODE_STOPPED))) {
        thread_release(thread);
        return false;
    }
    thread->site = thread->sites.sites[site];
    thread->enter_ticks = clock_ticks();
    if (thread->control.mode == MODE_PROFILING)
        totals_add_outside(thread, thread->enter_ticks, 0);
    thread->call_state = thread->control.mode == MODE_TRACING ? CALL_TENTATIVE : CALL_UNTRACED;
    return true;
}

/* Begins a call at the site that its directive last had in the present region or task. Returns the
 * thread, held, or NULL. */
static struct thread *begin_folded(enum openmp_call call, struct unwind_caller caller,
                                   const void *code)
{
    struct thread *thread = thread_hold_current();
    if (!thread)
        return NULL;
    uint32_t *site = folded_place(thread, code, call);
    if (site && *site && thread->call_state == CALL_NONE)
        return begin_again(thread, *site - 1) ? thread : NULL;
    thread_release(thread);
    thread = call_begin(&types[call], caller);
    if (thread && (site = folded_place(thread, code, call)))
        *site = thread->site->number + 1;
    return thread;
}

/* Recursive tasks could give each call a stack of its own, at a cost far above theirs. */
void openmp_enter(enum openmp_call call, struct unwind_caller caller, const void *code)
{
    struct thread *thread = current_thread && present_level(current_thread)->is_in_recursion
                                ? begin_folded(call, caller, code)
                                : call_begin(&types[call], caller);
    if (thread && enter_begun(thread, call <= OPENMP_LAST_WAIT, false))
        thread_release(thread);
}

void openmp_leave(void)
{
    struct thread *thread = thread_hold_current();
    if (!thread)
        return;
    if (is_in_runtime(thread) && !is_last_barrier)
        leave(thread);
    thread_release(thread);
}

void openmp_visit(enum openmp_call call, struct unwind_caller caller, const void *code)
{
    if (!current_thread || current_thread->call_state != CALL_NONE)
        return;
    openmp_enter(call, caller, code);
    openmp_leave();
}

static void push_level(struct thread *thread, uint32_t origin, uintptr_t base, bool is_task)
{
    struct team_level level = *present_level(thread);
    if (origin != NO_ORIGIN && base)
        level.anchor = (struct openmp_anchor){origins[origin].place, base};
    level.is_in_recursion =
        is_task && origin != NO_ORIGIN &&
        (level.is_in_recursion || __atomic_load_n(&origins[origin].recurs, __ATOMIC_RELAXED));
    level.origin = origin;
    if (++thread->teams.depth < TEAM_MOST_LEVELS) {
        *present_level(thread) = level;
        openmp_anchor_set(level.anchor);
    }
}

static void pop_level(struct thread *thread)
{
    thread->teams.depth -= thread->teams.depth > 0;
    openmp_anchor_set(present_level(thread)->anchor);
}

/* Numbers are taken by the batch, since a locked instruction would hold up each fork. */
static uint64_t next_team_number(void)
{
    enum { BATCH = 64 };
    static uint64_t taken;
    static __thread uint64_t last;
    if (last % BATCH == 0)
        last = __atomic_fetch_add(&taken, BATCH, __ATOMIC_RELAXED);
    return ++last;
}

uint64_t openmp_fork(unsigned requested_threads, const struct directive *directive)
{
    /* The runtime may run code from inside a wait without a word, such as a deferred target's. */
    struct thread *thread =
        current_thread && is_in_runtime(current_thread) ? thread_hold_current() : NULL;
    if (thread) {
        leave(thread);
        thread_release(thread);
    }
    if (!(thread = call_begin(&types[OPENMP_FORK], directive->caller)))
        return 0;
    uint32_t origin = origin_of_region(thread, &types[OPENMP_FORK], directive);
    if (!enter_begun(thread, false, false))
        return 0;
    uint64_t numbers[] = {next_team_number(), requested_threads};
    bool is_written = log_write_mark(&thread->writer, 0, MARK_OMP_FORK, 2, numbers) &&
                      thread->control.mode == MODE_TRACING;
    thread_release(thread);
    return (is_written ? numbers[0] << ORIGIN_BITS : 0) | origin;
}

void openmp_begin_part(uint64_t team, bool is_master, uintptr_t base)
{
    struct thread *thread = thread_hold_current();
    if (!thread)
        return;
    bool was_in_runtime = is_in_runtime(thread);
    if (was_in_runtime)
        call_leave(thread);
    uint64_t number = is_master ? 0 : team >> ORIGIN_BITS;
    if (number && was_in_runtime && thread_traces(thread))
        log_write_mark(&thread->writer, 0, MARK_OMP_WORKER, 1, &number);
    else if (number)
        mark_between_calls(thread, MARK_OMP_WORKER, number);
    if (!is_master)
        thread->teams.depth = 0;
    push_level(thread, openmp_origin_of(team), base, false);
    __atomic_store_n(&thread->teams.stance, STANCE_BUSY, __ATOMIC_RELAXED);
    thread_release(thread);
}

/* The origin settles the last barrier's path, which spares a look at the stack. */
void openmp_end_part(bool is_master, struct unwind_caller caller)
{
    struct thread *thread = current_thread;
    if (!thread)
        return;
    /* Without a trace, nothing will tell a worker's barrier from the idleness after it. */
    enum openmp_call call =
        !is_master && thread->control.mode != MODE_TRACING ? OPENMP_IDLE : OPENMP_IMPLICIT_BARRIER;
    thread = present_level(thread)->origin != NO_ORIGIN ? begin_folded(call, caller, NULL)
                                                        : call_begin(&types[call], caller);
    if (!thread || !enter_begun(thread, true, true))
        return;
    mark(thread, MARK_OMP_LAST_BARRIER);
    thread_release(thread);
}

void openmp_join(struct unwind_caller caller)
{
    /* A runtime may skip the last barrier of a team of one. */
    if (current_thread && current_thread->call_state == CALL_NONE)
        openmp_end_part(true, caller);
    struct thread *thread = thread_hold_current();
    if (!thread)
        return;
    if (is_in_runtime(thread)) {
        mark(thread, MARK_OMP_JOIN);
        leave(thread);
    }
    pop_level(thread);
    thread_release(thread);
}

void openmp_begin_alone(void)
{
    struct thread *thread = thread_hold_current();
    if (!thread)
        return;
    if (is_in_runtime(thread))
        leave(thread);
    thread->teams.depth = 0;
    pop_level(thread);
    thread_release(thread);
}

static uint64_t lock_number(uintptr_t lock)
{
    return lock >> LOCK_SHIFT & LOCK_MASK;
}

void openmp_acquire(uintptr_t lock)
{
    struct thread *thread = thread_hold_current();
    if (!thread)
        return;
    uint64_t number = lock_number(lock);
    if (is_in_runtime(thread) && !is_last_barrier) {
        log_write_mark(&thread->writer, 0, MARK_OMP_ACQUIRE, 1, &number);
        leave(thread);
    } else {
        mark_between_calls(thread, MARK_OMP_ACQUIRE, number);
    }
    thread_release(thread);
}

void openmp_release(uintptr_t lock)
{
    note(MARK_OMP_RELEASE, lock_number(lock));
}

/* Most updates are over at once, so one is a call only if another seems to be under way. */
static struct {
    _Alignas(64) bool is_held;
} atomic_hint;

void openmp_ask_atomic(struct unwind_caller caller, const void *code)
{
    if (__atomic_load_n(&atomic_hint.is_held, __ATOMIC_RELAXED))
        openmp_enter(OPENMP_ATOMIC, caller, code);
}

void openmp_begin_atomic(void)
{
    __atomic_store_n(&atomic_hint.is_held, true, __ATOMIC_RELAXED);
    openmp_leave();
}

void openmp_end_atomic(void)
{
    __atomic_store_n(&atomic_hint.is_held, false, __ATOMIC_RELAXED);
}

uint32_t openmp_create_task(uint32_t construct, const struct directive *directive)
{
    struct thread *thread = thread_hold_current();
    if (!thread)
        return NO_ORIGIN;
    mark_between_calls(thread, MARK_OMP_TASK_CREATE, construct);
    uint32_t origin =
        thread->control.mode == MODE_STOPPED ? NO_ORIGIN : origin_of_task(thread, directive);
    thread_release(thread);
    return origin;
}

openmp_suspension openmp_begin_task(uint32_t construct, uint32_t origin, uintptr_t base)
{
    struct thread *thread = thread_hold_current();
    if (!thread)
        return 0;
    openmp_suspension call = 0;
    if (is_in_runtime(thread)) {
        call = (thread->site->number + 1) << 1 | is_last_barrier;
        log_write_mark(&thread->writer, 0, MARK_OMP_TASK_BEGIN, 1, &(uint64_t){construct});
        /* The rest of the call will count its visit. */
        if (thread->control.mode == MODE_PROFILING) {
            totals_add_call(thread, clock_ticks(), 0, 0);
            thread->call_state = CALL_NONE;
        } else {
            call_leave(thread);
        }
        take_stance(thread, STANCE_BUSY);
    } else {
        mark_between_calls(thread, MARK_OMP_TASK_BEGIN, construct);
    }
    push_level(thread, origin, base, true);
    thread_release(thread);
    return call;
}

void openmp_end_task(uint32_t construct)
{
    note(MARK_OMP_TASK_END, construct);
}

void openmp_resume(openmp_suspension call)
{
    struct thread *thread = thread_hold_current();
    if (!thread)
        return;
    pop_level(thread);
    if (!call) {
        thread_release(thread);
        return;
    }
    if (!begin_again(thread, (call >> 1) - 1) || !enter_begun(thread, true, call & 1))
        return;
    mark(thread, MARK_OMP_RESUMED);
    if (is_last_barrier)
        mark(thread, MARK_OMP_LAST_BARRIER);
    thread_release(thread);
}
