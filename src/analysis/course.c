/* Messages, collectives and windows are in each course's scripts already. The other dependencies
 * are known from the waits and the ties, and make up one more script. */
#include "analysis/course.h"

typedef ARRAY(struct visit) visit_array;

struct completing {
    struct analysis *analysis;
    struct mailbox *causes;
};

struct period course_span(const struct analysis *analysis, const struct process *process)
{
    struct period span = process_period(process);
    EACH_TIMELINE (timeline, analysis, process) {
        if (timeline->course->start.is_known)
            span.begin = timeline->course->start.time;
        if (timeline->course->finish.is_known)
            span.end = timeline->course->finish.time;
    }
    return span;
}

void course_release(struct course *course)
{
    RELEASE(course->script.bytes);
    RELEASE(course->window_script.bytes);
    RELEASE(course->tie_script.bytes);
    RELEASE(course->holds);
    RELEASE(course->ties);
}

/* Whether only the wait itself shows the dependency: a send's for its receive, or that of a member
 * of a reduction which has nothing to receive. */
static bool is_observed(const struct wait *wait)
{
    return (wait->kind == WAIT_LATE_RECEIVER || wait->is_silent) && wait->length > 0 &&
           wait->cause.process != NONE;
}

static void tie_waits(const struct trace *trace, struct timeline *timeline)
{
    EACH (wait, timeline->waits) {
        if (wait->length == 0)
            continue;
        struct call call = call_at(trace, timeline->location, wait->call);
        ticks end = call.enter + wait->length;
        if (end > call.leave)
            continue;
        if (is_observed(wait))
            course_tie(timeline, &call,
                       (struct tie){wait->is_silent ? TIE_PROTOCOL : TIE_WAIT, wait->cause.process,
                                    wait->cause.thread, .time = end});
        else
            course_hold(timeline, &call, end);
    }
}

static ticks time_of_tie(const struct timeline *timeline, const struct tie *tie)
{
    return event_time(timeline->location, tie->call);
}

static void tell_causes(void *context, struct process *process)
{
    struct completing *completing = context;
    EACH_TIMELINE (timeline, completing->analysis, process) {
        tie_waits(completing->analysis->trace, timeline);
        EACH (tie, timeline->course->ties) {
            if (tie->kind == TIE_BARRIER)
                continue;
            packet *out = mail_to(completing->causes, process->id, tie->process);
            pack(out, tie->thread);
            pack_signed(out, tie->time);
            pack_signed(out, tie->kind == TIE_BIRTH ? tie->time - time_of_tie(timeline, tie) : 0);
            pack(out, timeline->thread);
            pack(out, tie - timeline->course->ties.at);
        }
    }
}

/* The gate is named by the waiter's thread and the number of its tie. */
static struct visit visit_for_tie(struct place gate, uint32_t event, ticks time, unsigned flags)
{
    return (struct visit){.event = event,
                          .position = time,
                          .flags = flags,
                          .kind = GATE_CAUSE,
                          .gate = gate,
                          .awaited = 1,
                          .visitors = 2};
}

/* At one moment, a thread has come out of the calls that end, and is yet to wait in any that begin.
 */
static uint32_t event_at(const struct location *location, ticks time)
{
    uint32_t event = event_first_after(location, time - 1);
    while (event < location->events.count && event_time(location, event) == time &&
           event_kind(location, event) != EVENT_ENTER)
        event++;
    return event;
}

static void add_causes(struct completing *completing, const struct process *process,
                       visit_array *visits)
{
    struct mailbox *box = &completing->causes[process->id];
    EACH (letter, box->in)
        for (struct unpacker in = unpacker_of(&letter->bytes); unpack_more(&in);) {
            uint32_t thread = unpack(&in);
            ticks time = unpack_signed(&in), lead = unpack_signed(&in);
            struct place gate = {letter->from, .thread = unpack(&in)};
            gate.event = unpack(&in);
            if (thread >= process->threads.count)
                continue;
            uint32_t event = event_at(&process->threads.at[thread], time);
            PUSH(visits[thread], visit_for_tie(gate, event, time, VISIT_BRINGS));
            LAST(visits[thread]).lead = lead;
        }
    mail_discard(box);
}

static struct visit visit_for_team(struct place gate, uint32_t event, ticks time, uint32_t threads)
{
    return (struct visit){.event = event,
                          .position = time,
                          .flags = VISIT_BRINGS | VISIT_WAITS,
                          .kind = GATE_TEAM,
                          .gate = gate,
                          .awaited = threads,
                          .visitors = threads};
}

/* The gate of a barrier of pthreads is named by the call of the last to come. */
static void add_barriers(const struct analysis *analysis, const struct process *process,
                         visit_array *visits)
{
    TABLE(uint32_t) waiters = {0};
    EACH_TIMELINE (timeline, analysis, process)
        EACH (tie, timeline->course->ties)
            if (tie->kind == TIE_BARRIER)
                ++*ENTRY(waiters, tie->thread, tie->time);
    EACH_TIMELINE (timeline, analysis, process)
        EACH (tie, timeline->course->ties) {
            if (tie->kind != TIE_BARRIER)
                continue;
            const uint32_t *count = ENTRY(waiters, tie->thread, tie->time);
            PUSH(visits[timeline->thread],
                 visit_for_team((struct place){process->id, NONE, count - waiters.values.at},
                                tie->call, time_of_tie(timeline, tie), *count + 1));
        }
    EACH (count, waiters.values) {
        struct key last = KEY_OF(waiters, count);
        uint32_t event = event_at(&process->threads.at[last.a], (ticks)last.b);
        PUSH(visits[last.a],
             visit_for_team((struct place){process->id, NONE, count - waiters.values.at}, event,
                            (ticks)last.b, *count + 1));
    }
    TABLE_RELEASE(waiters);
}

static void add_ties(struct timeline *timeline, visit_array *visits)
{
    static const unsigned flags[] = {[TIE_WAIT] = VISIT_WAITS,
                                     [TIE_PROTOCOL] = VISIT_WAITS | VISIT_OF_PROTOCOL,
                                     [TIE_BIRTH] = VISIT_WAITS | VISIT_FOLLOWS};
    EACH (tie, timeline->course->ties) {
        struct place gate = {timeline->process, timeline->thread, tie - timeline->course->ties.at};
        if (tie->kind != TIE_BARRIER)
            PUSH(*visits,
                 visit_for_tie(gate, tie->call, time_of_tie(timeline, tie), flags[tie->kind]));
    }
    RELEASE(timeline->course->ties);
}

/* A team's gate is named by the fork, or by the last thread to reach the barrier. A thread may run
 * tasks inside a barrier, so it comes to that gate twice: to bring its time, and to wait. */
static void add_team_wait(const struct timeline *timeline, const struct wait *wait,
                          uint32_t threads, visit_array *visits)
{
    struct visit visit = visit_for_team(wait->cause, wait->call,
                                        event_time(timeline->location, wait->call), threads);
    if (wait->kind == WAIT_FORK) {
        visit.awaited = 1;
        visit.flags =
            wait->cause.thread == timeline->thread ? VISIT_BRINGS : VISIT_WAITS | VISIT_FOLLOWS;
    } else {
        visit.visitors *= 2;
        visit.flags = VISIT_BRINGS;
        PUSH(*visits, visit);
        visit.flags = VISIT_WAITS;
        visit.event = wait->event;
        visit.position += wait->length;
    }
    PUSH(*visits, visit);
}

static bool is_of_team(const struct wait *wait)
{
    return wait->kind == WAIT_OMP_BARRIER || wait->kind == WAIT_FORK;
}

/* How many threads come to each gate, by the thread and the event that name it. */
static uint32_t **count_teams(const struct analysis *analysis, const struct process *process)
{
    uint32_t **sizes = NEW(uint32_t *, process->threads.count);
    for (size_t thread = 0; thread < process->threads.count; thread++)
        sizes[thread] = NEW(uint32_t, process->threads.at[thread].events.count);
    EACH_TIMELINE (timeline, analysis, process)
        EACH (wait, timeline->waits)
            if (is_of_team(wait))
                sizes[wait->cause.thread][wait->cause.event]++;
    return sizes;
}

static void add_teams(const struct timeline *timeline, uint32_t *const *sizes, visit_array *visits)
{
    EACH (wait, timeline->waits)
        if (is_of_team(wait))
            add_team_wait(timeline, wait, sizes[wait->cause.thread][wait->cause.event], visits);
}

/* A thread that does not call MPI_Finalize is measured within its process's span. */
static struct visit visit_for_finish(const struct location *location, struct period span)
{
    ticks time = smaller(span.end, location->end);
    return (struct visit){
        .event = event_first_after(location, time), .position = time, .kind = GATE_MILESTONE};
}

static void write_scripts(void *context, struct process *process)
{
    struct completing *completing = context;
    const struct analysis *analysis = completing->analysis;
    struct period span = course_span(analysis, process);
    visit_array *visits = NEW(visit_array, process->threads.count);
    add_causes(completing, process, visits);
    add_barriers(analysis, process, visits);
    uint32_t **sizes = process->teams.count ? count_teams(analysis, process) : NULL;
    EACH_TIMELINE (timeline, analysis, process) {
        visit_array *own = &visits[timeline->thread];
        if (sizes)
            add_teams(timeline, sizes, own);
        add_ties(timeline, own);
        PUSH(*own, visit_for_finish(timeline->location, span));
        SORT_BY(*own, event);
        EACH (visit, *own)
            script_add(&timeline->course->tie_script, visit);
        RELEASE(*own);
        SORT_BY(timeline->course->holds, call);
    }
    for (size_t thread = 0; sizes && thread < process->threads.count; thread++)
        heap_free(sizes[thread]);
    heap_free(sizes);
    heap_free(visits);
}

void courses_complete(struct analysis *analysis)
{
    struct completing completing = {analysis, mail_new(analysis->trace)};
    workers_each(analysis->trace, tell_causes, &completing);
    mail_deliver(analysis->trace, completing.causes);
    workers_each(analysis->trace, write_scripts, &completing);
    heap_free(completing.causes);
}
