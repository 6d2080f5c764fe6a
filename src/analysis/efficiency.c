/* Parallel efficiency and its three factors, as the POP methodology defines them. See
 * docs/efficiency.md. */
#include "analysis/course.h"
#include "analysis/outsiders.h"
#include "analysis/stretches.h"

#include <limits.h>
#include <math.h>

/* The figures say little of a run if other threads add more than this to the useful time. */
static const double most_unseen_share = 0.1;

/* A thread that spends more of its life in waiting for others just manages them. */
static const double most_managing_share = 0.9;

struct measuring {
    struct analysis *analysis;
    packet *results; /* by process */
};

/* A child process that a thread waits for does that thread's work. */
static bool is_useful(const struct call_tree *tree, uint32_t path)
{
    enum role role = tree->roles.at[path];
    if (role == ROLE_JOIN)
        return !strstr(call_tree_name(tree, path), "join");
    return role == ROLE_NONE || role == ROLE_SLEEP || role == ROLE_IO || role == ROLE_OFF_CPU;
}

/* An instrumented worker does nothing outside its calls. */
static ticks useful_among_threads(const struct call_tree *tree, const struct location *location,
                                  struct period span)
{
    ARRAY(bool) stack = {0};
    PUSH(stack, location->is_sampled || location->kind != LOCATION_WORKER);
    ticks useful = 0, before = larger(span.begin, location->begin);
    for (uint32_t event = 0; event < location->events.count; event++) {
        ticks now = larger(before, smaller(span.end, event_time(location, event)));
        useful += LAST(stack) ? now - before : 0;
        before = now;
        stack.count -= event_kind(location, event) == EVENT_LEAVE;
        if (event_kind(location, event) == EVENT_ENTER)
            PUSH(stack, is_useful(tree, event_path(location, event)));
    }
    RELEASE(stack);
    return useful;
}

static ticks time_in_mpi(const struct call_tree *tree, const struct location *location,
                         struct period span)
{
    ticks time = 0;
    for (uint32_t event = 0; event < location->events.count; event++) {
        if (event_kind(location, event) != EVENT_ENTER)
            continue;
        uint32_t leave = event_leave(location, event);
        if (role_is_mpi(tree->roles.at[event_reference(location, leave)])) {
            time += larger(0, smaller(span.end, event_time(location, leave)) -
                                  larger(span.begin, event_time(location, event)));
            event = leave;
        }
    }
    return time;
}

static ticks time_awaiting_threads(const struct call_tree *tree, const struct location *location)
{
    ticks time = 0;
    for (struct stretch stretch = {0}; stretch_next(tree, location, &stretch);)
        time += stretch_awaits_threads(&stretch) ? stretch.end - stretch.begin : 0;
    return time;
}

/* Work of threads that are not measured, done while those that are seemed to waste their cores. */
static ticks unseen_work(const struct analysis *analysis, const struct process *process,
                         struct period span)
{
    crowd_steps crowd = outsiders_find(analysis, process);
    ticks work = outsiders_time(&crowd, span, INT_MAX);
    RELEASE(crowd);
    if (work == 0 || process->teams.count)
        return work;
    return smaller(work, time_awaiting_threads(&analysis->trace->tree, process->threads.at));
}

/* As is a first thread that leaves the teams to the threads that it starts. */
static bool is_manager(const struct trace *trace, const struct timeline *timeline)
{
    const struct location *location = timeline->location;
    return location->is_sampled && !trace->rank_count && !timeline->points.count &&
           (double)time_awaiting_threads(&trace->tree, location) >
               most_managing_share * (double)(location->end - location->begin);
}

/* What samples found in the OpenMP runtime, outside its recorded calls. */
static ticks sampled_overhead(const struct call_tree *tree, const struct timeline *timeline)
{
    double time = 0;
    EACH (amount, timeline->settled)
        if (amount->metric == METRIC_TIME && role_is_sampled_openmp(tree->roles.at[amount->path]))
            time += amount->value;
    return (ticks)time;
}

/* Threads that follow each other, as those of GCC's nested teams do, count as one. */
struct seat {
    ticks end, useful;
    bool synchronises;
};

typedef ARRAY(struct seat) seat_array;

static struct seat *seat_for(seat_array *seats, const struct location *location)
{
    EACH (seat, *seats)
        if (location->is_sampled && seat->end <= location->begin)
            return seat;
    PUSH(*seats, (struct seat){0});
    return &LAST(*seats);
}

static void measure(void *context, struct process *process)
{
    struct measuring *measuring = context;
    const struct analysis *analysis = measuring->analysis;
    struct period span = course_span(analysis, process);
    if (!course_is_measured(analysis->trace, process) || span.begin > span.end)
        return;
    packet *out = &measuring->results[process->id];
    pack_signed(out, span.begin);
    pack_signed(out, span.end);
    pack(out, process->flaws[FLAW_DROPPED_CALLS] > 0 || process->flaws[FLAW_PROFILED] ||
                  process->flaws[FLAW_STOPPED]);
    pack(out, unseen_work(analysis, process, span));
    const struct call_tree *tree = &analysis->trace->tree;
    seat_array seats = {0};
    EACH_TIMELINE (timeline, analysis, process) {
        const struct location *location = timeline->location;
        if (!timeline->is_participant || !location->events.count ||
            is_manager(analysis->trace, timeline))
            continue;
        struct period own = {larger(span.begin, location->begin), smaller(span.end, location->end)};
        ticks in_mpi = time_in_mpi(tree, location, own);
        struct seat *seat = seat_for(&seats, location);
        seat->end = location->end;
        seat->synchronises |=
            process->teams.count || in_mpi > 0 || timeline->course->start.is_known;
        ticks useful = process->threads.count > 1 && location->details.count
                           ? useful_among_threads(tree, location, span)
                           : own.end - own.begin - in_mpi;
        seat->useful += larger(0, useful - sampled_overhead(tree, timeline));
    }
    EACH (seat, seats) {
        pack(out, seat->synchronises);
        pack(out, seat->useful);
    }
    RELEASE(seats);
}

void efficiency_find(struct analysis *analysis)
{
    struct trace *trace = analysis->trace;
    struct measuring measuring = {analysis, NEW(packet, trace->processes.count)};
    workers_each(trace, measure, &measuring);
    workers_share(trace, measuring.results, TO_LEADER);

    struct period run = {INT64_MAX, INT64_MIN};
    ticks most = 0;
    double sum = 0, unseen = 0;
    uint32_t threads = 0;
    bool synchronises = false, lacks_calls = false;
    for (size_t id = 0; id < trace->processes.count; id++) {
        struct unpacker in = unpacker_of(&measuring.results[id]);
        if (!unpack_more(&in))
            continue;
        run.begin = smaller(run.begin, unpack_signed(&in));
        run.end = larger(run.end, unpack_signed(&in));
        lacks_calls |= unpack(&in);
        unseen += (double)unpack(&in);
        for (; unpack_more(&in); threads++) {
            synchronises |= unpack(&in);
            ticks useful = (ticks)unpack(&in);
            most = larger(most, useful);
            sum += (double)useful;
        }
    }
    packets_free(measuring.results, trace->processes.count);
    /* The waiting in calls that were dropped would pass for useful work. */
    if (threads < 2 || !synchronises || lacks_calls || most == 0 ||
        unseen > most_unseen_share * sum)
        return;

    double second = trace->ticks_per_second, mean = sum / threads;
    analysis->efficiency = (struct efficiency){.threads = threads,
                                               .parallel = mean / (double)(run.end - run.begin),
                                               .load_balance = mean / (double)most,
                                               .seconds = (double)(run.end - run.begin) / second};
}

void efficiency_complete(struct efficiency *efficiency, double ideal_seconds)
{
    if (!efficiency->threads)
        return;
    /* Tasks that run inside a barrier, or mismatched messages, can put the replay out of bounds. */
    double most = efficiency->seconds * efficiency->parallel / efficiency->load_balance;
    efficiency->ideal_seconds = fmax(most, fmin(ideal_seconds, efficiency->seconds));
    efficiency->serialisation = most / efficiency->ideal_seconds;
    efficiency->transfer = efficiency->ideal_seconds / efficiency->seconds;
}
