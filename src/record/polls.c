#include "record/polls.h"

#include "format/mpi_marks.h"
#include "record/calls.h"

enum {
    /* Longer work between two polls is a burst of computation in its own right. */
    GAP_MOST_TICKS = 50 * ROUGH_TICKS_PER_US,
    /* So many polls without such a gap are a loop. */
    LOOP_LEAST_POLLS = 8,
    /* A loop that gets this far can afford a first reading of the CPU clock. */
    LONG_LOOP_POLLS = 1024,
    /* Bounds what is lost if the process is killed. */
    RUN_MOST_TICKS = 100000 * ROUGH_TICKS_PER_US,
    STRIDE_TICKS = ROUGH_TICKS_PER_US,
    /* A stride that takes longer has held a long step, in a poll or between two. It is taken to be
     * like the last that was timed. */
    LONG_STEP_TICKS = 3 * STRIDE_TICKS,
    /* After one as long as a gap, all polls are timed until it is a small part of the time. */
    TIMED_TICKS_PER_TICK = 64,
    GUESSES_A_LOOK = 64,
};

void polls_write_sum(struct log_writer *writer, struct poll_sum sum)
{
    if (sum.mark)
        log_write_mark(writer, 0, sum.mark, 2, (uint64_t[]){sum.key, sum.amount});
}

static void write_site(struct log_writer *writer, const struct polled_site *polled,
                       uint64_t begin_ticks, uint64_t end_ticks, uint64_t work_thousandths)
{
    if (!log_write_enter(writer, begin_ticks, polled->site->number)) {
        recorder_drop_call();
        return;
    }
    if (!log_write_polls(writer, polled->count, polled->inside_ticks))
        recorder_drop_call();
    polls_write_sum(writer, polled->sum);
    if (work_thousandths && polled->site->family == CALL_FAMILY_MPI)
        log_write_mark(writer, 0, MARK_POLL_WORK, 1, &work_thousandths);
    log_write_leave(writer, end_ticks);
}

/* Returns how many polls it has had. */
static uint32_t count_stride(struct poll_stride *stride)
{
    uint32_t taken = stride->length - stride->left;
    if (taken)
        stride->site->count += taken;
    stride->length = stride->left = 0;
    return taken;
}

/* Calls never overlap, so sites that took turns are written one after another. Each gets its own
 * time, and a share of the time between the polls. */
void polls_flush(struct thread *thread)
{
    struct poll_run *run = &thread->polls;
    if (run->site_count == 0)
        return;
    count_stride(&run->stride);
    uint64_t count = 0, inside_ticks = 0, span_ticks = run->end_ticks - run->begin_ticks;
    for (uint32_t i = 0; i < run->site_count; i++) {
        count += run->sites[i].count;
        inside_ticks += run->sites[i].inside_ticks;
    }
    uint64_t between_ticks = span_ticks > inside_ticks ? span_ticks - inside_ticks : 0;
    uint64_t begin_ticks = run->begin_ticks;
    for (uint32_t i = 0; i < run->site_count; i++) {
        const struct polled_site *polled = &run->sites[i];
        uint64_t ticks = polled->inside_ticks + between_ticks * polled->count / count;
        write_site(&thread->writer, polled, begin_ticks, begin_ticks + ticks,
                   1000 * run->work_ticks / (span_ticks + 1));
        begin_ticks += ticks;
    }
    run->site_count = 0;
    run->work_ticks = 0;
    run->stride.site = NULL;
    clock_keep_anchored(run->end_ticks);
}

/* A gap in a loop of polls is computation, unless the thread was off the CPU. Its CPU clock tells
 * the reader which. */
static void write_cpu_clock(struct thread *thread)
{
    polls_flush(thread);
    log_write_mark(&thread->writer, thread->enter_ticks, MARK_POLL_CPU, 1,
                   (uint64_t[]){clock_ns(CLOCK_THREAD_CPUTIME_ID)});
}

static inline void mind_gap(struct thread *thread)
{
    struct poll_run *run = &thread->polls;
    if (__builtin_expect(thread->enter_ticks - run->end_ticks <= GAP_MOST_TICKS, 1))
        return;
    polls_flush(thread);
    if (run->since_gap >= LOOP_LEAST_POLLS)
        write_cpu_clock(thread);
    run->since_gap = 0;
}

/* Steps may keep time with the strides, so now and then some must be made to show themselves. */
static void judge_stride(struct poll_run *run, uint64_t ticks)
{
    if (ticks > GAP_MOST_TICKS ||
        (ticks > LONG_STEP_TICKS && run->guess_count++ % GUESSES_A_LOOK == 0))
        run->timed_until_ticks = run->end_ticks + TIMED_TICKS_PER_TICK * ticks;
}

/* At a timed poll, entered so long after the last. Returns how many came between the two. */
static uint32_t end_stride(struct poll_run *run, uint64_t ticks)
{
    uint32_t taken = count_stride(&run->stride);
    if (!run->stride.site)
        return 0;
    bool is_long = ticks > LONG_STEP_TICKS, is_gap = ticks > GAP_MOST_TICKS;
    run->works_between |= is_long && taken == 0;
    if (is_long && !is_gap && run->works_between)
        run->work_ticks += ticks;
    if (taken == 0)
        return 0;
    struct polled_site *polled = run->stride.site;
    uint64_t usual_ticks = polled->inside_ticks * taken / (polled->count - taken);
    bool held_long_poll = is_long && !is_gap && !run->works_between;
    polled->inside_ticks += held_long_poll || usual_ticks > ticks ? ticks : usual_ticks;
    judge_stride(run, ticks);
    return taken;
}

/* The last `count` polls, up to this one, have taken `ticks`. */
static void begin_stride(struct thread *thread, uint32_t count, uint64_t ticks)
{
    struct poll_run *run = &thread->polls;
    if (ticks >= count * STRIDE_TICKS / 2 || run->end_ticks <= run->timed_until_ticks)
        return;
    run->stride.length = run->stride.left = count * STRIDE_TICKS / ((uint32_t)ticks + count);
    thread->enter_ticks = run->end_ticks; /* of each of its polls, should one be entered */
}

void polls_end(struct thread *thread)
{
    struct poll_run *run = &thread->polls;
    if (thread->call_state == CALL_TENTATIVE && polls_are_in_stride(thread)) {
        uint64_t now_ticks = thread->enter_ticks;
        judge_stride(run, log_step(&now_ticks, clock_ticks()));
        if (run->works_between)
            thread->enter_ticks = now_ticks;
    }
    if (thread->call_state == CALL_TENTATIVE)
        mind_gap(thread);
    thread->polls.since_gap = 0;
}

static struct polled_site *place_in_run(struct thread *thread, uint64_t now_ticks, uint32_t count,
                                        uint32_t key)
{
    struct poll_run *run = &thread->polls;
    mind_gap(thread);
    run->since_gap += count;
    if (run->since_gap - LONG_LOOP_POLLS < count)
        write_cpu_clock(thread);
    if (now_ticks - run->begin_ticks > RUN_MOST_TICKS)
        polls_flush(thread);
    for (uint32_t i = 0; i < run->site_count; i++)
        if (run->sites[i].site == thread->site && run->sites[i].sum.key == key)
            return &run->sites[i];
    if (run->site_count == RUN_MOST_SITES)
        polls_flush(thread);
    if (run->site_count == 0)
        run->begin_ticks = thread->enter_ticks;
    run->sites[run->site_count] = (struct polled_site){.site = thread->site, .sum.key = key};
    return &run->sites[run->site_count++];
}

static inline void fold(struct thread *thread, struct poll_sum sum)
{
    if (thread->call_state == CALL_UNTRACED) {
        call_leave(thread);
        return;
    }
    uint64_t now_ticks = thread->enter_ticks;
    uint64_t inside_ticks = log_step(&now_ticks, clock_ticks());
    if (thread->call_state == CALL_ENTERED) {
        /* A sample hit this one, so it is a run of its own. */
        log_write_polls(&thread->writer, 1, inside_ticks);
        call_leave(thread);
        return;
    }
    struct poll_run *run = &thread->polls;
    uint64_t last_ticks = run->end_ticks;
    uint32_t count = end_stride(run, log_step(&last_ticks, thread->enter_ticks)) + 1;
    run->works_between &= inside_ticks <= LONG_STEP_TICKS;
    struct polled_site *polled = place_in_run(thread, now_ticks, count, sum.key);
    polled->sum.mark |= sum.mark;
    polled->sum.amount += sum.amount;
    polled->count++;
    polled->inside_ticks += inside_ticks;
    uint64_t ticks = now_ticks - run->end_ticks;
    run->end_ticks = now_ticks;
    if (polled == run->stride.site)
        begin_stride(thread, count, ticks);
    run->stride.site = polled;
    thread->call_state = CALL_NONE;
}

void polls_fold(struct thread *thread)
{
    fold(thread, (struct poll_sum){0});
}

void polls_fold_sum(struct thread *thread, struct poll_sum sum)
{
    fold(thread, sum);
}
