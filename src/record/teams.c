#include "record/teams.h"

#include "format/openmp_marks.h"
#include "record/calls.h"

/* A call that blocks gets no samples, so a long one is blamed when it ends. */
enum { LONG_CALL_TICKS = 1000 * ROUGH_TICKS_PER_US };

struct census {
    uint64_t ticks; /* the time to account for */
    uint64_t now;   /* 0 to take the present for all of that time */
    uint64_t idle_ticks, busy;
};

static void count(const struct thread *thread, void *context)
{
    struct census *census = context;
    enum team_stance stance = __atomic_load_n(&thread->teams.stance, __ATOMIC_RELAXED);
    uint64_t since = __atomic_load_n(&thread->enter_ticks, __ATOMIC_RELAXED);
    uint64_t idle = census->now ? log_step(&since, census->now) : census->ticks;
    census->busy += stance == STANCE_BUSY;
    if (stance == STANCE_IDLE)
        census->idle_ticks += idle < census->ticks ? idle : census->ticks;
}

static void blame(struct thread *thread, uint32_t number, bool is_site, struct census census)
{
    /* A thread that waits for pthreads leaves the work to them. */
    if (is_site && thread->site->family == CALL_FAMILY_PTHREAD)
        return;
    threads_visit(count, &census);
    struct log_writer *writer = &thread->writer;
    if (!census.idle_ticks || !census.busy || !log_has_room(writer))
        return;
    uint8_t *at = log_put_mark_head(writer, 0, MARK_OMP_IDLED, 4);
    at = put_number(put_number(at, number), is_site);
    at = put_number(put_number(at, census.idle_ticks / census.busy), thread->teams.depth > 0);
    log_writer_commit(writer, at);
}

void teams_pass_time(struct thread *thread, bool is_in_call, uint64_t ticks)
{
    if (is_in_call && ticks >= LONG_CALL_TICKS)
        blame(thread, thread->site->number, true,
              (struct census){.ticks = ticks, .now = thread->control.event_ticks});
    else
        thread->teams.unblamed_ticks += ticks;
}

void teams_sample(struct thread *thread, uint32_t number, bool is_site)
{
    blame(thread, number, is_site, (struct census){.ticks = thread->teams.unblamed_ticks});
    thread->teams.unblamed_ticks = 0;
}
