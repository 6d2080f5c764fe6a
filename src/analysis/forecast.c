/* Replays the run in each scenario, and on the ideal network that the efficiency is measured
 * against. A gain is taken against a replay of the run as it was, so what the replay gets wrong in
 * both, as where clocks disagree, cancels. */
#include "analysis/pace.h"

/* The other threads end with the first, unless it has left them to go on without it. */
static const double least_outliving_seconds = 0.01;

struct finish {
    ticks ends[MOST_LANES];
};

struct forecasting {
    struct analysis *analysis;
    struct lanes lanes;
    runner_array *runners;    /* by process and thread */
    struct finish **finishes; /* likewise */
};

struct outcome {
    ticks end, span_end;
};

static void pack_scenario(packet *out, const struct scenario *scenario, size_t paths)
{
    pack(out, scenario->removes);
    pack(out, scenario->has_ideal_network);
    pack(out, scenario->has_progress);
    pack(out, scenario->shares != NULL);
    pack_bytes(out, scenario->shares, scenario->shares ? paths * sizeof(float) : 0);
    pack(out, scenario->doses.count);
    pack_bytes(out, scenario->doses.at, scenario->doses.count * sizeof(struct dose));
}

static struct scenario unpack_scenario(struct unpacker *in, size_t paths)
{
    struct scenario scenario = {.removes = unpack(in)};
    scenario.has_ideal_network = unpack(in);
    scenario.has_progress = unpack(in);
    if (unpack(in)) {
        scenario.shares = NEW(float, paths);
        unpack_bytes(in, scenario.shares, paths * sizeof(float));
    }
    for (size_t count = unpack(in); count > 0; count--) {
        struct dose dose;
        unpack_bytes(in, &dose, sizeof dose);
        PUSH(scenario.doses, dose);
    }
    return scenario;
}

/* Gives every worker the leader's. */
static void spread_scenarios(const struct trace *trace, scenario_array *scenarios)
{
    uint32_t workers = workers_count(trace);
    packet *out = NEW(packet, workers);
    for (uint32_t worker = 1; workers_leads(trace) && worker < workers; worker++)
        EACH (scenario, *scenarios)
            pack_scenario(&out[worker], scenario, trace->tree.paths.count);
    packet *in = workers_exchange(trace, out);
    for (struct unpacker bytes = unpacker_of(&in[0]); unpack_more(&bytes);) {
        struct scenario scenario = unpack_scenario(&bytes, trace->tree.paths.count);
        PUSH(*scenarios, scenario);
    }
    packets_free(in, workers);
}

static bool *find_network(const struct call_tree *tree)
{
    bool *is_network = NEW(bool, tree->paths.count);
    for (uint32_t id = 1; id < tree->paths.count; id++) {
        const struct path *path = &tree->paths.at[id];
        is_network[id] =
            is_network[path->parent] ||
            (role_is_mpi(path->role) && path->role != ROLE_INIT && path->role != ROLE_FINALIZE);
    }
    return is_network;
}

static ticks find_first_start(const struct analysis *analysis)
{
    const struct trace *trace = analysis->trace;
    ticks first = INT64_MAX;
    for (uint32_t id = trace->first_owned; id < trace->end_owned; id++)
        if (course_is_measured(trace, &trace->processes.at[id]))
            first = smaller(first, course_span(analysis, &trace->processes.at[id]).begin);
    return ~workers_greatest(trace, ~first);
}

static void prepare_runners(void *context, struct process *process)
{
    struct forecasting *forecasting = context;
    struct period span = course_span(forecasting->analysis, process);
    forecasting->finishes[process->id] = NEW(struct finish, process->threads.count);
    EACH_TIMELINE (timeline, forecasting->analysis, process) {
        struct runner runner = {0};
        pace_write(forecasting->analysis, timeline, span, &forecasting->lanes, &runner.script,
                   forecasting->finishes[process->id][timeline->thread].ends);
        PUSH(forecasting->runners[process->id], runner);
    }
}

/* A script that starts the program ends soon after it, and a team's workers with their master. */
static void add_outcome(const struct forecasting *forecasting, const struct process *process,
                        unsigned lane, struct outcome *outcome)
{
    const struct trace *trace = forecasting->analysis->trace;
    EACH_TIMELINE (timeline, forecasting->analysis, process) {
        const struct location *location = timeline->location;
        if (!location->events.count || location->kind == LOCATION_WORKER)
            continue;
        const struct fortune *fortune =
            &forecasting->runners[process->id].at[timeline->thread].fortune;
        if (course_is_measured(trace, process) && timeline->is_participant)
            outcome->span_end = larger(outcome->span_end, fortune->milestone[lane]);
        bool is_thread = location->kind == LOCATION_THREAD || location->kind == LOCATION_CREATED;
        bool outlives = (double)(location->end - process->threads.at->end) >
                        least_outliving_seconds * trace->ticks_per_second;
        if (!process->is_helper && is_thread && (timeline->thread == 0 || outlives))
            outcome->end = larger(outcome->end,
                                  forecasting->finishes[process->id][timeline->thread].ends[lane] +
                                      fortune->lags[lane]);
    }
}

/* A process's start or end, as measured. */
struct moment {
    ticks time;
    uint32_t is_end, process;
};

static int by_time(const void *left, const void *right)
{
    const struct moment *a = left, *b = right;
    return a->time != b->time       ? COMPARE(a->time, b->time)
           : a->is_end != b->is_end ? COMPARE(a->is_end, b->is_end)
                                    : COMPARE(a->process, b->process);
}

/* What each process's replay comes to, for the leader. */
struct life {
    struct period measured;
    struct outcome outcomes[MOST_LANES];
    ticks leads[MOST_LANES]; /* by how much sooner it starts */
};

static struct life life_of(const struct forecasting *forecasting, const struct process *process)
{
    struct life life = {.measured = {INT64_MAX, INT64_MIN}};
    EACH (location, process->threads)
        if (location->events.count)
            life.measured = (struct period){smaller(life.measured.begin, location->begin),
                                            larger(life.measured.end, location->end)};
    for (unsigned lane = 0; lane < forecasting->lanes.count; lane++) {
        life.outcomes[lane] = (struct outcome){INT64_MIN, INT64_MIN};
        add_outcome(forecasting, process, lane, &life.outcomes[lane]);
    }
    return life;
}

/* A script runs one program after another. So a process that is no rank follows all those that had
 * ended when it began. */
static void join_lives(const struct trace *trace, packet *lives, unsigned lanes,
                       struct outcome *run)
{
    ARRAY(struct moment) moments = {0};
    for (uint32_t id = 0; id < trace->processes.count; id++) {
        const struct life *life = (const struct life *)lives[id].at;
        if (!life)
            continue;
        PUSH(moments, (struct moment){life->measured.end, true, id});
        if (id >= trace->rank_count)
            PUSH(moments, (struct moment){life->measured.begin, false, id});
    }
    SORT(moments, by_time);
    for (unsigned lane = 0; lane < lanes; lane++)
        run[lane] = (struct outcome){INT64_MIN, INT64_MIN};
    EACH (moment, moments) {
        struct life *life = (struct life *)lives[moment->process].at;
        for (unsigned lane = 0; lane < lanes; lane++) {
            struct outcome own = life->outcomes[lane];
            if (!moment->is_end)
                life->leads[lane] = run[0].end - run[lane].end;
            else if (own.end != INT64_MIN)
                run[lane].end = larger(run[lane].end, own.end - life->leads[lane]);
            run[lane].span_end = larger(run[lane].span_end, own.span_end);
        }
    }
    RELEASE(moments);
}

/* Only the leader gets the outcomes. */
static void play(struct forecasting *forecasting, struct outcome *outcomes)
{
    struct trace *trace = forecasting->analysis->trace;
    workers_each(trace, prepare_runners, forecasting);
    retiming_run(trace, forecasting->runners, forecasting->lanes.count);
    packet *lives = NEW(packet, trace->processes.count);
    for (uint32_t id = trace->first_owned; id < trace->end_owned; id++) {
        struct life life = life_of(forecasting, &trace->processes.at[id]);
        pack_bytes(&lives[id], &life, sizeof life);
        RELEASE(forecasting->runners[id]);
        heap_free(forecasting->finishes[id]);
    }
    workers_share(trace, lives, TO_LEADER);
    if (workers_leads(trace))
        join_lives(trace, lives, forecasting->lanes.count, outcomes);
    packets_free(lives, trace->processes.count);
}

void forecasts_make(struct analysis *analysis, struct profile *profile,
                    const struct planner *planner)
{
    struct trace *trace = analysis->trace;
    scenario_array scenarios = {0};
    if (planner && workers_leads(trace))
        scenarios = planner->plan(profile, planner->context);
    profile->planner = planner;
    size_t planned = scenarios.count;
    if (workers_leads(trace) && profile->efficiency.threads)
        PUSH(scenarios, (struct scenario){.has_ideal_network = true});
    spread_scenarios(trace, &scenarios);

    bool *is_network = find_network(&trace->tree);
    struct forecasting forecasting = {
        analysis,
        {.is_network = is_network, .first_start = find_first_start(analysis)},
        NEW(runner_array, trace->processes.count),
        NEW(struct finish *, trace->processes.count)};
    struct lanes *lanes = &forecasting.lanes;
    double second = trace->ticks_per_second;
    for (size_t first = 0; first < scenarios.count; first += lanes->count - 1) {
        lanes->count = 1 + smaller(MOST_LANES - 1, scenarios.count - first);
        for (unsigned lane = 1; lane < lanes->count; lane++)
            lanes->scenarios[lane] = &scenarios.at[first + lane - 1];
        struct outcome outcomes[MOST_LANES] = {0};
        play(&forecasting, outcomes);
        for (unsigned lane = 1; workers_leads(trace) && lane < lanes->count; lane++)
            if (profile->gains.count < planned)
                PUSH(profile->gains, (double)(outcomes[0].end - outcomes[lane].end) / second);
            else
                efficiency_complete(&profile->efficiency,
                                    ((double)outcomes[lane].span_end - (double)lanes->first_start) /
                                        second);
    }
    EACH (scenario, scenarios) {
        heap_free(scenario->shares);
        RELEASE(scenario->doses);
    }
    RELEASE(scenarios);
    heap_free(is_network);
    heap_free(forecasting.runners);
    heap_free(forecasting.finishes);
}
