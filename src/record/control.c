#include "record/control.h"

#include "record/calls.h"
#include "record/hooks.h"

enum {
    EDGES_KEPT = 64,
    /* A window of time sees a profile this finely. */
    PROFILE_PIECE_TICKS = 500000 * ROUGH_TICKS_PER_US,
};

bool control_is_in_use;

/* An edge is a stop or a start. After an odd number the process is stopped. */
static struct {
    uint32_t edges;
    uint64_t edge_ticks[EDGES_KEPT];
    uint64_t start_realtime_ns; /* 0 once the delay is over */
    bool program_has_stopped, profile_only;
} control;

static void add_edge_if_due(void)
{
    __atomic_store_n(&control_is_in_use, true, __ATOMIC_RELAXED);
    for (;;) {
        uint32_t edges = __atomic_load_n(&control.edges, __ATOMIC_SEQ_CST);
        bool stopped = __atomic_load_n(&control.program_has_stopped, __ATOMIC_SEQ_CST) ||
                       __atomic_load_n(&control.start_realtime_ns, __ATOMIC_SEQ_CST);
        if (edges % 2 == stopped)
            return;
        __atomic_store_n(&control.edge_ticks[edges % EDGES_KEPT], clock_ticks(), __ATOMIC_RELAXED);
        __atomic_compare_exchange_n(&control.edges, &edges, edges + 1, false, __ATOMIC_SEQ_CST,
                                    __ATOMIC_SEQ_CST);
    }
}

void control_start(const struct settings *settings)
{
    control_is_in_use = control.profile_only = settings->profile_only;
    if (settings->start_realtime_ns > clock_ns(CLOCK_REALTIME)) {
        control.start_realtime_ns = settings->start_realtime_ns;
        add_edge_if_due();
    }
}

void control_set_stopped(bool stopped)
{
    __atomic_store_n(&control.program_has_stopped, stopped, __ATOMIC_SEQ_CST);
    add_edge_if_due();
}

static void end_delay_if_due(void)
{
    uint64_t start_ns = __atomic_load_n(&control.start_realtime_ns, __ATOMIC_RELAXED);
    if (start_ns && clock_ns(CLOCK_REALTIME) >= start_ns) {
        __atomic_store_n(&control.start_realtime_ns, 0, __ATOMIC_SEQ_CST);
        add_edge_if_due();
    }
}

static bool traces(void)
{
    return !control.profile_only && !__atomic_load_n(&recorder_log.trace_stopped, __ATOMIC_RELAXED);
}

/* Only a trace has messages to match. */
static void divert(struct log_writer *writer, const struct diverted_operation *operation)
{
    struct thread *thread = (struct thread *)((char *)writer - offsetof(struct thread, writer));
    if (thread->control.mode == MODE_STOPPED && traces())
        missed_count(thread, operation);
}

static bool set_mode(struct thread *thread, enum thread_mode mode, uint64_t ticks)
{
    struct thread_control *own = &thread->control;
    if ((mode == MODE_STOPPED) != (own->mode == MODE_STOPPED))
        counters_settle(thread);
    polls_flush(thread);
    missed_flush(thread);
    log_step(&ticks, own->event_ticks);
    log_step(&ticks, thread->writer.ticks);
    if (own->mode == MODE_PROFILING)
        totals_add_outside(thread, ticks, 0);
    uint64_t numbers[] = {mode, ticks, clock_ns(CLOCK_THREAD_CPUTIME_ID)};
    if (!log_write_mark(&thread->writer, ticks, MARK_MODE, 3, numbers))
        return false;
    clock_keep_anchored(ticks);
    if (mode == MODE_PROFILING)
        recorder_log.header->has_totals = true;
    own->mode = mode;
    own->mode_ticks = own->event_ticks = ticks;
    thread->writer.divert = mode == MODE_TRACING ? NULL : divert;
    totals_forget(&thread->totals);
    return true;
}

static enum thread_mode mode_after(uint32_t edges)
{
    return edges % 2 ? MODE_STOPPED : traces() ? MODE_TRACING : MODE_PROFILING;
}

bool control_catch_up(struct thread *thread)
{
    struct thread_control *own = &thread->control;
    end_delay_if_due();
    uint32_t edges = __atomic_load_n(&control.edges, __ATOMIC_ACQUIRE);
    if (edges - own->edges_seen > EDGES_KEPT)
        own->edges_seen += (edges - own->edges_seen - EDGES_KEPT + 1) & ~1U;
    for (; own->edges_seen != edges; own->edges_seen++) {
        const uint64_t *ticks = &control.edge_ticks[own->edges_seen % EDGES_KEPT];
        if (!set_mode(thread, mode_after(own->edges_seen + 1),
                      __atomic_load_n(ticks, __ATOMIC_RELAXED)))
            return false;
    }
    if (own->mode != mode_after(edges) && !set_mode(thread, mode_after(edges), 0))
        return false;
    /* In a full log the last piece goes on for ever. */
    if (own->mode == MODE_PROFILING && own->event_ticks - own->mode_ticks > PROFILE_PIECE_TICKS)
        set_mode(thread, MODE_PROFILING, 0);
    if (own->mode == MODE_TRACING)
        regions_write_scope(thread, 0, false);
    return true;
}

void control_begin_thread(struct thread *thread)
{
    thread->control = (struct thread_control){
        .edges_seen = __atomic_load_n(&control.edges, __ATOMIC_ACQUIRE) & ~1U};
    thread->writer.divert = NULL;
    regions_begin_thread(&thread->regions);
    /* One that is born stopped has been so from its start. */
    if (__atomic_load_n(&control.edges, __ATOMIC_ACQUIRE) - thread->control.edges_seen == 1 &&
        set_mode(thread, MODE_STOPPED, 0))
        thread->control.edges_seen++;
    control_catch_up(thread);
}

void control_end_thread(struct thread *thread)
{
    if (thread->call_state == CALL_NONE && control_catch_up(thread) &&
        thread->control.mode == MODE_PROFILING)
        totals_add_outside(thread, clock_ticks(), 0);
    missed_flush(thread);
}

bool control_begin_call(struct thread *thread, struct call_type *type)
{
    if (!control_catch_up(thread)) {
        recorder_drop_call();
        return false;
    }
    enum thread_mode mode = thread->control.mode;
    if (mode != MODE_STOPPED) {
        if (!call_find_site(thread, type))
            return false;
        if (sde_is_in_use)
            sde_before_call(thread);
        if (mode == MODE_PROFILING)
            totals_add_outside(thread, thread->enter_ticks, 0);
    } else if (type->family == CALL_FAMILY_MPI) {
        /* The adapter must go on following communicators and requests. */
        thread->site = missed_begin_call(thread, type);
    } else {
        return false;
    }
    thread->call_state = mode == MODE_TRACING ? CALL_TENTATIVE : CALL_UNTRACED;
    return true;
}

void control_leave_call(struct thread *thread)
{
    struct thread_control *own = &thread->control;
    if (own->mode == MODE_PROFILING)
        totals_add_call(thread, clock_ticks(), 1, 0);
    else if (own->edges_seen != __atomic_load_n(&control.edges, __ATOMIC_RELAXED))
        own->event_ticks = clock_ticks();
    thread->call_state = CALL_NONE;
}

void control_sample_call(struct thread *thread, uint64_t samples)
{
    uint64_t ticks = clock_ticks();
    if (thread->control.mode == MODE_PROFILING)
        totals_add_call(thread, ticks, 0, samples);
    clock_keep_anchored(ticks);
}
