/* Parallel efficiency and its three factors, as the POP methodology defines them. See
 * docs/efficiency.md. */
#include "analysis/ideal.h"

struct measuring {
    struct analysis *analysis;
    packet *results; /* by process */
};

static bool is_useful(enum role role)
{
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
            PUSH(stack, is_useful(tree->paths.at[event_path(location, event)].role));
    }
    RELEASE(stack);
    return useful;
}

static void measure(void *context, struct process *process)
{
    struct measuring *measuring = context;
    const struct analysis *analysis = measuring->analysis;
    struct period span = ideal_span(analysis, process);
    if (!ideal_includes(analysis->trace, process) || span.begin > span.end)
        return;
    packet *out = &measuring->results[process->id];
    pack_signed(out, span.begin);
    pack_signed(out, span.end);
    bool synchronises = process->teams.count;
    EACH_TIMELINE (timeline, analysis, process)
        synchronises |= timeline->course->odometer.skipped > 0 || timeline->course->start.is_known;
    pack(out, synchronises);
    pack(out, process->flaws[FLAW_DROPPED_CALLS] > 0 || process->flaws[FLAW_PROFILED] ||
                  process->flaws[FLAW_STOPPED]);
    EACH_TIMELINE (timeline, analysis, process) {
        const struct course *course = timeline->course;
        if (timeline->is_participant && timeline->location->events.count)
            pack(out, process->threads.count > 1 && timeline->location->details.count
                          ? useful_among_threads(&analysis->trace->tree, timeline->location, span)
                          : larger(0, course->finish.position - course->start.position));
    }
}

void efficiency_find(struct analysis *analysis)
{
    struct trace *trace = analysis->trace;
    ticks ideal = ideal_replay(analysis);
    struct measuring measuring = {analysis, NEW(packet, trace->processes.count)};
    workers_each(trace, measure, &measuring);
    workers_share(trace, measuring.results, TO_LEADER);

    struct period run = {INT64_MAX, INT64_MIN};
    ticks most = 0;
    double sum = 0;
    uint32_t threads = 0;
    bool synchronises = false, lacks_calls = false;
    for (size_t id = 0; id < trace->processes.count; id++) {
        struct unpacker in = unpacker_of(&measuring.results[id]);
        if (!unpack_more(&in))
            continue;
        run.begin = smaller(run.begin, unpack_signed(&in));
        run.end = larger(run.end, unpack_signed(&in));
        synchronises |= unpack(&in);
        lacks_calls |= unpack(&in);
        for (; unpack_more(&in); threads++) {
            ticks useful = (ticks)unpack(&in);
            most = larger(most, useful);
            sum += (double)useful;
        }
    }
    packets_free(measuring.results, trace->processes.count);
    /* The waiting in calls that were dropped would pass for useful work. */
    if (threads < 2 || !synchronises || lacks_calls || most == 0)
        return;

    /* Tasks that run inside a barrier, or mismatched messages, can put the replay out of bounds. */
    ticks real = run.end - run.begin;
    ideal = larger(most, smaller(ideal, real));
    double second = trace->ticks_per_second, mean = sum / threads;
    analysis->efficiency = (struct efficiency){.threads = threads,
                                               .parallel = mean / (double)real,
                                               .load_balance = mean / (double)most,
                                               .serialisation = (double)most / (double)ideal,
                                               .transfer = (double)ideal / (double)real,
                                               .seconds = (double)real / second,
                                               .ideal_seconds = (double)ideal / second};
}
