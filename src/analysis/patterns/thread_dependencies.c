/* Ties threads to their creators, to those that they join, and to those that wake them, for the
 * forecasts and the critical path. Locks and barriers are tied where their waits are found. */
#include "analysis/course.h"
#include "analysis/patterns/pattern.h"

/* A thread that signals has usually made its next call by the time that the sleeper runs. One that
 * computes is sampled more often than the second. */
static const ticks longest_wake_up_ns = 200000, longest_silence_ns = 25000000;

/* Every thread is looked at for each wait, which short ones are not worth. */
static const ticks least_wait_ns_a_thread = 5000;

/* A helper that is told to stop and then joined was not what the run had waited for. So the
 * critical path goes to a thread only if the join lasts one part in so many of its life. */
enum { LEAST_JOINED_SHARE = 10 };

struct instant {
    uint32_t thread, event;
    ticks time;
};

typedef TABLE(struct instant) instant_table; /* by kind of detail, and the thread's serial number */

static const struct detail *life_detail(const struct location *location, uint32_t event)
{
    if (event_kind(location, event) != EVENT_DETAIL)
        return NULL;
    const struct detail *detail = &location->details.at[event_reference(location, event)];
    return detail->kind >= DETAIL_THREAD_CREATE && detail->kind <= DETAIL_THREAD_WAIT ? detail
                                                                                      : NULL;
}

/* Waits of no length: no metric counts them, and they pass on no delay. */
static void lead_critical_path(struct timeline *timeline, uint32_t event, struct place cause)
{
    struct replay replay = {.timeline = timeline, .call.event = event};
    replay_wait(&replay, event, WAIT_LIFE, 0, cause);
}

static bool was_awaited(const struct location *joined, const struct call *join)
{
    return joined->end - join->enter > (joined->end - event_time(joined, 0)) / LEAST_JOINED_SHARE;
}

static void tie_life(const struct trace *trace, struct timeline *timeline, uint32_t event,
                     const struct detail *detail, const instant_table *moments)
{
    const struct location *location = timeline->location;
    bool begins = detail->kind == DETAIL_THREAD_BEGIN;
    uint32_t found =
        map_find(&moments->map, begins ? DETAIL_THREAD_CREATE : DETAIL_THREAD_END, detail->value);
    if (found == NONE || moments->values.at[found].thread == timeline->thread)
        return;
    struct instant cause = moments->values.at[found];
    struct tie tie = {begins ? TIE_BIRTH : TIE_WAIT, timeline->process, cause.thread,
                      .time = cause.time};
    struct call call = call_at(trace, location, begins ? event : event_call(location, event));
    tie.time = smaller(tie.time, call.leave);
    if (!begins || location->kind != LOCATION_WORKER)
        course_tie(timeline, &call, tie);
    if (!trace->is_sampled)
        return;
    struct place place = {timeline->process, cause.thread, begins ? cause.event : NONE};
    if (begins && location->kind != LOCATION_WORKER)
        lead_critical_path(timeline, event, place);
    else if (!begins &&
             was_awaited(&trace->processes.at[place.process].threads.at[place.thread], &call))
        lead_critical_path(timeline, event_leave(location, call.event), place);
}

static void tie_lives(struct analysis *analysis, const struct process *process)
{
    instant_table moments = {0};
    for (int pass = 0; pass < 2; pass++)
        EACH_TIMELINE (timeline, analysis, process) {
            const struct location *location = timeline->location;
            for (uint32_t event = 0; location->details.count && event < location->events.count;
                 event++) {
                const struct detail *detail = life_detail(location, event);
                if (!detail)
                    continue;
                if (detail->kind == DETAIL_THREAD_CREATE || detail->kind == DETAIL_THREAD_END)
                    *ENTRY(moments, detail->kind, detail->value) =
                        (struct instant){timeline->thread, event, event_time(location, event)};
                else if (pass == 1)
                    tie_life(analysis->trace, timeline, event, detail, &moments);
            }
        }
    TABLE_RELEASE(moments);
}

/* When a thread could last have ended a wait, and how likely it is to have done so. */
struct suspicion {
    enum { UNSUSPECTED, WAS_ACTIVE, IS_COMPUTING, HAS_JUST_ACTED } level;
    ticks time;
};

static struct suspicion suspect(const struct location *location, const struct call *wait)
{
    uint32_t next = event_first_after(location, wait->leave - 1);
    if (next == 0)
        return (struct suspicion){UNSUSPECTED, 0};
    uint32_t ending = next;
    while (ending < location->events.count && event_kind(location, ending) != EVENT_LEAVE &&
           event_kind(location, ending) != EVENT_BURST &&
           event_kind(location, ending) != EVENT_ENTER && ending - next < 64)
        ending++;
    bool has_ended = next == location->events.count;
    bool is_in_call =
        ending < location->events.count && event_kind(location, ending) == EVENT_LEAVE;
    uint32_t last = is_in_call ? event_call(location, ending) : next - 1;
    ticks time = event_time(location, last), silence = wait->leave - time;
    if (silence <= longest_wake_up_ns && time > wait->enter &&
        event_kind(location, last) != EVENT_SAMPLE)
        return (struct suspicion){HAS_JUST_ACTED, time};
    if (!is_in_call && !has_ended && silence <= longest_silence_ns)
        return (struct suspicion){IS_COMPUTING, wait->leave - 1};
    return (struct suspicion){time > wait->enter ? WAS_ACTIVE : UNSUSPECTED, time};
}

/* A run does not record who signals a condition, or which task a thread was waiting for. */
static void tie_to_waker(const struct process *process, struct timeline *timeline,
                         const struct call *wait)
{
    struct suspicion best = {UNSUSPECTED, INT64_MAX};
    uint32_t waker = NONE;
    for (uint32_t thread = 0; thread < process->threads.count; thread++) {
        struct suspicion own = suspect(&process->threads.at[thread], wait);
        if (thread != timeline->thread &&
            (own.level > best.level || (own.level == best.level && own.time > best.time))) {
            best = own;
            waker = thread;
        }
    }
    if (waker != NONE)
        course_tie(timeline, wait, (struct tie){TIE_WAIT, process->id, waker, .time = best.time});
}

/* A barrier that ends with the start of a task has waited for there to be one. */
static bool has_unknown_waker(const struct location *location, const struct call *call)
{
    if (call->role == ROLE_OMP_BARRIER || call->role == ROLE_OMP_IMPLICIT_BARRIER)
        return event_detail(location, event_leave(location, call->event) - 1, DETAIL_TASK_SWITCH);
    return call->role == ROLE_CONDITION_WAIT || call->role == ROLE_OMP_WAIT;
}

static void tie_threads(struct analysis *analysis, const struct process *process)
{
    if (process->threads.count < 2)
        return;
    tie_lives(analysis, process);
    if (!analysis->trace->is_sampled)
        return;
    EACH_TIMELINE (timeline, analysis, process) {
        const struct location *location = timeline->location;
        for (uint32_t event = 0; event < location->events.count; event++) {
            if (event_kind(location, event) != EVENT_ENTER)
                continue;
            struct call call = call_at(analysis->trace, location, event);
            if (call.leave - call.enter >= least_wait_ns_a_thread * (ticks)process->threads.count &&
                has_unknown_waker(location, &call))
                tie_to_waker(process, timeline, &call);
        }
    }
}

const struct pattern thread_dependencies_pattern = {.process = tie_threads};
