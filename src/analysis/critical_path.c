/* The critical path is the chain of work that sets the run's length. It is walked backward from the
 * end: at each wait it leaves the waiter, and goes on from the cause. */
#include "analysis/chronicle.h"
#include "analysis/scout.h"
#include "analysis/sums.h"

/* A stretch of a location on the path, which may begin with a wait. */
struct leg {
    uint32_t arrival; /* the event at which the path comes to the location; NONE for its end */
    uint32_t wait;    /* or NONE */
};

struct route {
    ARRAY(struct leg) legs; /* from last to first */
};

struct walking {
    struct analysis *analysis;
    struct route **routes; /* by process and thread */
    packet *ends;          /* by process */
};

static bool is_finalize(const struct analysis *analysis, const struct timeline *timeline,
                        const struct point *point)
{
    return call_at(analysis->trace, timeline->location, point->call).role == ROLE_FINALIZE;
}

/* Each process offers its MPI_Finalize, or else the end of its first thread. */
static void offer_end(void *context, struct process *process)
{
    struct walking *walking = context;
    walking->routes[process->id] = NEW(struct route, process->threads.count);
    if (process->is_helper || !process->threads.count || !process->threads.at->events.count)
        return;
    struct place place = {process->id, 0, NONE};
    ticks time = process->threads.at->end;
    EACH_TIMELINE (timeline, walking->analysis, process)
        if (timeline->last_point.event &&
            is_finalize(walking->analysis, timeline, &timeline->last_point)) {
            place = (struct place){process->id, timeline->thread, timeline->last_point.event};
            time = event_time(timeline->location, timeline->last_point.call);
        }
    pack_bytes(&walking->ends[process->id], &place, sizeof place);
    pack_signed(&walking->ends[process->id], time);
}

/* The rank that came last to its end. Without ranks, the main process, or else the first that has
 * an end to offer. */
static struct place find_end(struct walking *walking)
{
    struct trace *trace = walking->analysis->trace;
    walking->ends = NEW(packet, trace->processes.count);
    workers_each(trace, offer_end, walking);
    workers_share(trace, walking->ends, TO_ALL);
    struct place end = {NONE, 0, 0};
    ticks latest = INT64_MIN;
    size_t first =
        trace->rank_count || !walking->ends[trace->main_process].count ? 0 : trace->main_process;
    for (size_t i = first;
         i < trace->processes.count && (i < trace->rank_count || end.process == NONE); i++) {
        struct unpacker in = unpacker_of(&walking->ends[i]);
        if (!unpack_more(&in))
            continue;
        struct place place;
        unpack_bytes(&in, &place, sizeof place);
        ticks time = unpack_signed(&in);
        if (time > latest) {
            latest = time;
            end = place;
        }
    }
    packets_free(walking->ends, trace->processes.count);
    return end;
}

/* The path comes to a location at its end, at a fork, or in a call. */
static uint32_t last_of(const struct timeline *timeline, uint32_t event)
{
    if (event == NONE)
        return span_end(timeline);
    bool is_fork = event_kind(timeline->location, event) == EVENT_BOUND;
    return is_fork ? event : event_call(timeline->location, event);
}

static void take_leg(void *context, struct place from, uint32_t wait)
{
    struct walking *walking = context;
    PUSH(walking->routes[from.process][from.thread].legs, (struct leg){from.event, wait});
}

/* A thread needs time to start, and one that joins it to wake. That goes to the call concerned. */
static void add_handover(const struct analysis *analysis, struct timeline *timeline,
                         const struct wait *wait)
{
    struct timeline *cause = timeline_at(analysis, wait->cause);
    uint32_t left = last_of(cause, wait->cause.event);
    bool is_join = wait->cause.event == NONE;
    struct timeline *caller = is_join ? timeline : cause;
    uint32_t call = is_join ? event_call(caller->location, wait->event) : left;
    ticks time = event_time(timeline->location, wait->event) - event_time(cause->location, left);
    if (event_kind(caller->location, call) == EVENT_ENTER)
        timeline_add(caller, METRIC_CRITICAL_PATH, event_path(caller->location, call),
                     (double)time);
}

static void add_legs(void *context, struct process *process)
{
    struct walking *walking = context;
    struct analysis *analysis = walking->analysis;
    /* These add to other threads, so they come before any thread's sums are settled. */
    EACH_TIMELINE (timeline, analysis, process)
        EACH (leg, walking->routes[process->id][timeline->thread].legs)
            if (leg->wait != NONE && timeline->waits.at[leg->wait].kind == WAIT_LIFE)
                add_handover(analysis, timeline, &timeline->waits.at[leg->wait]);
    EACH_TIMELINE (timeline, analysis, process) {
        struct route *route = &walking->routes[process->id][timeline->thread];
        struct tally *all = tally_get(analysis, 0);
        for (size_t i = route->legs.count; i-- > 0;) {
            struct leg leg = route->legs.at[i];
            struct wait none = {0};
            const struct wait *wait = leg.wait == NONE ? &none : &timeline->waits.at[leg.wait];
            uint32_t last = last_of(timeline, leg.arrival);
            if (i > 0)
                last = smaller(last, timeline->waits.at[route->legs.at[i - 1].wait].call);
            span_add_after(analysis, timeline, wait->call, last, wait->length, all);
            if (timeline->diary)
                diary_note_leg(
                    timeline,
                    (struct period){event_time(timeline->location, wait->call) + wait->length,
                                    event_time(timeline->location, last)});
        }
        struct sums *sums = sums_get(analysis, 0);
        sums_add_tally(sums, analysis, METRIC_CRITICAL_PATH, all, 1);
        sums_settle(sums, timeline);
        RELEASE(route->legs);
    }
    heap_free(walking->routes[process->id]);
}

void critical_path_find(struct analysis *analysis)
{
    struct trace *trace = analysis->trace;
    struct walking walking = {analysis, NEW(struct route *, trace->processes.count), NULL};
    scout_path(analysis, find_end(&walking), take_leg, &walking);
    workers_each(trace, add_legs, &walking);
    heap_free(walking.routes);
}
