/* Messages and collectives are in each course's scripts already. The other dependencies are known
 * from the waits: those of a team's threads, and any that a call was seen to wait for, such as a
 * send for its receive. They make up one more script. */
#include "analysis/ideal.h"

typedef ARRAY(struct visit) visit_array;

struct rehearsal {
    struct analysis *analysis;
    struct mailbox *causes;
    runner_array *runners; /* by process and thread */
};

struct period ideal_span(const struct analysis *analysis, const struct process *process)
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

static bool is_of_team(const struct wait *wait)
{
    return wait->kind == WAIT_OMP_BARRIER || wait->kind == WAIT_FORK;
}

/* Whether only the wait itself shows the dependency. */
static bool is_observed(const struct wait *wait)
{
    enum {
        IN_SCRIPT = 1 << WAIT_LATE_SENDER | 1 << WAIT_BARRIER | 1 << WAIT_N_TO_N |
                    1 << WAIT_ONE_TO_N | 1 << WAIT_N_TO_ONE | 1 << WAIT_INIT | 1 << WAIT_FINALIZE
    };
    return !(IN_SCRIPT >> wait->kind & 1) && !is_of_team(wait) && wait->length > 0 &&
           wait->cause.process != NONE;
}

/* The gate is named by the waiter's thread and the number of its wait. */
static struct visit visit_for_cause(struct place gate, uint32_t event, unsigned flags)
{
    return (struct visit){.event = event,
                          .flags = flags,
                          .kind = GATE_CAUSE,
                          .gate = gate,
                          .awaited = 1,
                          .visitors = 2};
}

static void tell_causes(void *context, struct process *process)
{
    struct rehearsal *rehearsal = context;
    EACH_TIMELINE (timeline, rehearsal->analysis, process)
        EACH (wait, timeline->waits)
            if (is_observed(wait)) {
                packet *out = mail_to(rehearsal->causes, process->id, wait->cause.process);
                pack(out, wait->cause.thread);
                pack(out, wait->cause.event);
                pack(out, timeline->thread);
                pack(out, wait - timeline->waits.at);
            }
}

static void add_causes(struct rehearsal *rehearsal, const struct process *process,
                       visit_array *visits)
{
    struct mailbox *box = &rehearsal->causes[process->id];
    EACH (letter, box->in)
        for (struct unpacker in = unpacker_of(&letter->bytes); unpack_more(&in);) {
            uint32_t thread = unpack(&in);
            uint32_t call = event_call(&process->threads.at[thread], unpack(&in));
            struct place gate = {letter->from, .thread = unpack(&in)};
            gate.event = unpack(&in);
            PUSH(visits[thread], visit_for_cause(gate, call, VISIT_BRINGS));
        }
    mail_discard(box);
}

/* A team's gate is named by the fork, or by the last thread to reach the barrier. */
static struct visit visit_for_team(const struct timeline *timeline, const struct wait *wait,
                                   uint32_t threads)
{
    struct visit visit = {.event = wait->call,
                          .lead = wait->length,
                          .flags = VISIT_BRINGS | VISIT_WAITS | VISIT_FOLLOWS,
                          .kind = GATE_TEAM,
                          .gate = wait->cause,
                          .awaited = threads,
                          .visitors = threads};
    if (wait->kind == WAIT_FORK) {
        visit.awaited = 1;
        visit.flags =
            wait->cause.thread == timeline->thread ? VISIT_BRINGS : VISIT_WAITS | VISIT_FOLLOWS;
    }
    return visit;
}

static void add_waits(const struct analysis *analysis, const struct process *process,
                      struct period span, visit_array *visits)
{
    TABLE(uint32_t) sizes = {0};
    EACH_TIMELINE (timeline, analysis, process)
        EACH (wait, timeline->waits)
            if (is_of_team(wait))
                ++*ENTRY(sizes, wait->cause.thread, wait->cause.event);
    EACH_TIMELINE (timeline, analysis, process)
        EACH (wait, timeline->waits) {
            struct place gate = {process->id, timeline->thread, wait - timeline->waits.at};
            if (is_observed(wait))
                PUSH(visits[timeline->thread], visit_for_cause(gate, wait->event, VISIT_WAITS));
            if (!is_of_team(wait))
                continue;
            ticks time = event_time(&process->threads.at[wait->cause.thread], wait->cause.event);
            uint32_t threads = *ENTRY(sizes, wait->cause.thread, wait->cause.event);
            if (time >= span.begin && time <= span.end)
                PUSH(visits[timeline->thread], visit_for_team(timeline, wait, threads));
        }
    TABLE_RELEASE(sizes);
}

/* A thread that calls neither MPI_Init nor MPI_Finalize is measured within its process's span. */
static void complete_course(const struct call_tree *tree, const struct timeline *timeline,
                            struct period span)
{
    const struct location *location = timeline->location;
    struct course *course = timeline->course;
    if (!course->start.is_known) {
        ticks time = larger(span.begin, location->begin);
        course->start = (struct milestone){time, time, false};
    }
    if (!course->finish.is_known && location->events.count) {
        odometer_read(&course->odometer, tree, location, location->events.count - 1);
        ticks time = larger(course->start.time, smaller(span.end, location->end));
        course->finish = (struct milestone){time, time - course->odometer.skipped, false};
    }
}

static void prepare_runners(void *context, struct process *process)
{
    struct rehearsal *rehearsal = context;
    const struct analysis *analysis = rehearsal->analysis;
    const struct call_tree *tree = &analysis->trace->tree;
    struct period span = ideal_span(analysis, process);
    visit_array *visits = NEW(visit_array, process->threads.count);
    add_causes(rehearsal, process, visits);
    add_waits(analysis, process, span, visits);
    EACH_TIMELINE (timeline, analysis, process) {
        struct course *course = timeline->course;
        complete_course(tree, timeline, span);
        struct runner runner = {.scripts = {[1] = course->script, course->window_script}};
        if (timeline->location->events.count)
            runner.now.lag = course->start.time - span.begin - course->start.position;
        struct odometer odometer = {0};
        SORT_BY(visits[timeline->thread], event);
        EACH (visit, visits[timeline->thread]) {
            visit->position =
                odometer_read(&odometer, tree, timeline->location, visit->event) + visit->lead;
            script_add(runner.scripts, visit);
        }
        RELEASE(visits[timeline->thread]);
        PUSH(rehearsal->runners[process->id], runner);
    }
    heap_free(visits);
}

ticks ideal_replay(struct analysis *analysis)
{
    struct trace *trace = analysis->trace;
    struct rehearsal rehearsal = {analysis, mail_new(trace),
                                  NEW(runner_array, trace->processes.count)};
    workers_each(trace, tell_causes, &rehearsal);
    mail_deliver(trace, rehearsal.causes);
    workers_each(trace, prepare_runners, &rehearsal);
    retiming_run(trace, rehearsal.runners);

    /* A team's workers end with their master. */
    ticks length = 0;
    for (uint32_t id = trace->first_owned; id < trace->end_owned; id++) {
        const struct process *process = &trace->processes.at[id];
        EACH_TIMELINE (timeline, analysis, process)
            if (ideal_includes(trace, process) && timeline->is_participant &&
                timeline->location->kind != LOCATION_WORKER)
                length = larger(length, timeline->course->finish.position +
                                            rehearsal.runners[id].at[timeline->thread].now.lag);
        RELEASE(rehearsal.runners[id]);
    }
    heap_free(rehearsal.runners);
    heap_free(rehearsal.causes);
    return workers_greatest(trace, length);
}
