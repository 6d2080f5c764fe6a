#include "trace/windows/epochs.h"

#include "trace/matching_steps.h"

struct work {
    struct trace *trace;
    window_steps *steps;
    struct matching meetings; /* of the windows' collectives alone */
    struct mailbox *notices, *claims, *answers;
};

/* Returns false if the detail is no step. */
static bool classify(const struct detail *detail, enum role role, enum step_kind *kind)
{
    static const enum step_kind kinds[] = {[DETAIL_PUT] = STEP_PUT,
                                           [DETAIL_GET] = STEP_GET,
                                           [DETAIL_TRANSFER_END] = STEP_TRANSFER_END,
                                           [DETAIL_WINDOW_END] = STEP_COLLECTIVE,
                                           [DETAIL_WINDOW_LOCK] = STEP_LOCK,
                                           [DETAIL_WINDOW_UNLOCK] = STEP_UNLOCK};
    if (detail->kind != DETAIL_GROUP_SYNC) {
        *kind = kinds[detail->kind];
        return *kind != STEP_COLLECTIVE || (role >= ROLE_WINDOW_CREATE && role <= ROLE_FENCE);
    }
    *kind = role == ROLE_WINDOW_POST       ? STEP_POST
            : role == ROLE_WINDOW_START    ? STEP_START
            : role == ROLE_WINDOW_COMPLETE ? STEP_COMPLETE
                                           : STEP_WAIT;
    return detail->peer != NONE &&
           (*kind != STEP_WAIT || role == ROLE_WINDOW_WAIT || (role == ROLE_MPI && detail->flag));
}

static void list_steps(const struct trace *trace, const struct location *location, uint32_t thread,
                       window_steps *steps)
{
    id_array enters = {0};
    ticks begin = NEVER;
    uint32_t last_call = NONE;
    for (uint32_t event = 0; event < location->events.count; event++) {
        enum event_kind kind = event_kind(location, event);
        if (kind == EVENT_ENTER)
            PUSH(enters, event);
        if (kind == EVENT_LEAVE && enters.count)
            enters.count--;
        const struct detail *detail =
            kind == EVENT_DETAIL ? &location->details.at[event_reference(location, event)] : NULL;
        if (!detail || detail->kind < DETAIL_PUT || detail->kind > DETAIL_WINDOW_UNLOCK)
            continue;
        ticks time = event_time(location, event);
        if (detail->kind == DETAIL_WINDOW_BEGIN) {
            begin = time;
            continue;
        }
        struct call call = call_at(trace, location, enters.count ? LAST(enters) : event);
        if (!role_is_mpi(call.role))
            call.enter = call.leave = time;
        enum step_kind step;
        if (!classify(detail, call.role, &step))
            continue;
        PUSH(*steps,
             (struct window_step){step, thread, event, detail, call, call.event == last_call,
                                  step == STEP_COLLECTIVE ? larger(begin, call.enter) : time, time,
                                  .awaited = NEVER, .last_access = NEVER, .lock_free = NEVER,
                                  .target_ready = NEVER});
        last_call = call.event;
    }
    RELEASE(enters);
}

static int by_time(const void *left, const void *right)
{
    const struct window_step *a = left, *b = right;
    return a->time != b->time ? COMPARE(a->time, b->time)
                              : COMPARE(pair(a->thread, a->event), pair(b->thread, b->event));
}

static struct stop stop_of(const struct process *process, const struct window_step *step)
{
    const struct location *location = &process->threads.at[step->thread];
    return (struct stop){.location = location,
                         .thread = step->thread,
                         .event = step->event,
                         .kind = EVENT_DETAIL,
                         .reference = event_reference(location, step->event),
                         .time = step->time,
                         .begin = step->begin,
                         .call = step->call};
}

static void announce(void *context, struct process *process)
{
    struct work *work = context;
    window_steps *steps = &work->steps[process->id];
    EACH (location, process->threads)
        if (location->details.count)
            list_steps(work->trace, location, location - process->threads.at, steps);
    SORT(*steps, by_time);
    EACH (step, *steps)
        if (step->kind == STEP_COLLECTIVE) {
            struct stop stop = stop_of(process, step);
            meetings_announce(&work->meetings, process, &stop);
        }
    TABLE_RELEASE(work->meetings.processes[process->id].sequences);
    active_announce(work->trace, process->id, steps, work->notices);
    passive_ask(process, steps, work->claims);
}

static void answer(void *context, struct process *process)
{
    struct work *work = context;
    meetings_settle(&work->meetings, process);
    active_settle(work->trace, process->id, &work->steps[process->id], work->notices);
    passive_answer(work->trace, process, work->claims, work->answers);
}

static void settle(void *context, struct process *process)
{
    struct work *work = context;
    EACH (step, work->steps[process->id]) {
        if (step->kind != STEP_COLLECTIVE)
            continue;
        struct stop stop = stop_of(process, step);
        struct meeting meeting;
        if (matching_next_meeting(&work->meetings, process, &stop, &meeting) &&
            comes_before(work->trace, meeting.latest_begin, meeting.earliest_end)) {
            step->awaited = meeting.latest_begin;
            step->latest = meeting.latest;
            step->earliest_end = meeting.earliest_end;
            step->ordinal = meeting.sequence;
            step->present = meeting.present;
        }
    }
    matching_release(&work->meetings, process);
    passive_settle(&work->steps[process->id], &work->answers[process->id]);
}

window_steps *windows_match(struct trace *trace)
{
    if (!trace->windows.count)
        return NULL;
    struct work work = {.trace = trace,
                        .steps = NEW(window_steps, trace->processes.count),
                        .meetings = matching_start(trace),
                        .notices = mail_new(trace),
                        .claims = mail_new(trace),
                        .answers = mail_new(trace)};
    workers_each(trace, announce, &work);
    mail_deliver(trace, work.meetings.arrivals);
    mail_deliver(trace, work.notices);
    mail_deliver(trace, work.claims);
    workers_each(trace, answer, &work);
    mail_deliver(trace, work.meetings.replies);
    mail_deliver(trace, work.answers);
    workers_each(trace, settle, &work);
    return work.steps;
}
