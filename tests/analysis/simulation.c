#include "simulation.h"

#include "trace/workers.h"

#include <stdlib.h>

static const ticks period_ns = 4000000;

struct rank {
    struct location *location;
    ticks now, next_sample, sample_cost_ns;
    ticks off_cpu;
    int samples_a_tick, late_every, periods;
    bool is_in_kernel;
};

unsigned short seed[3];

static void run_for(struct rank *rank, ticks length, const uint32_t *lines, int line_count)
{
    int parts = larger(1, rank->samples_a_tick);
    for (; rank->next_sample < rank->now + length; rank->next_sample += period_ns / parts) {
        struct location *location = rank->location;
        length += line_count > 1 ? rank->sample_cost_ns : 0;
        ticks time = rank->is_in_kernel ? rank->now + length : rank->next_sample;
        if (rank->late_every && nrand48(seed) % rank->late_every == 0)
            time += (rank->now + length - time) / 2;
        struct sample sample = {lines[nrand48(seed) % line_count], .cpu = time - rank->off_cpu};
        bool is_tick = rank->periods++ % parts == 0;
        for (int copies = rank->is_in_kernel ? is_tick * parts : 1; copies > 0; copies--) {
            location_add(location, time, EVENT_SAMPLE, location->samples.count);
            PUSH(location->samples, sample);
        }
    }
    rank->now += length;
    rank->location->cpu = rank->now - rank->off_cpu;
}

static void block_for(struct rank *rank, ticks length)
{
    rank->off_cpu += length;
    for (rank->now += length; rank->next_sample < rank->now;)
        rank->next_sample += period_ns;
}

static void call_for(struct rank *rank, ticks length, uint32_t path)
{
    location_add(rank->location, rank->now, EVENT_BURST, 0);
    location_enter(rank->location, rank->now);
    run_for(rank, length, &path, 1);
    location_leave(rank->location, rank->now, path);
}

static void meet(struct rank *ranks, int count, uint32_t barrier)
{
    ticks end = 0;
    for (int rank = 0; rank < count; rank++)
        end = larger(end, ranks[rank].now + 1000);
    for (struct rank *rank = ranks; rank < ranks + count; rank++) {
        location_add(rank->location, rank->now, EVENT_BURST, 0);
        location_enter(rank->location, rank->now);
        location_add(rank->location, rank->now, EVENT_COLLECTIVE_BEGIN, 0);
        run_for(rank, end - rank->now, &barrier, 1);
        location_add(rank->location, end, EVENT_COLLECTIVE_END, 0);
        location_leave(rank->location, end, barrier);
    }
}

static uint32_t add_line(struct call_tree *tree, uint32_t parent, const char *name, uint32_t line)
{
    struct frame frame = {.name = strings_intern(&tree->strings, name)};
    call_tree_child(tree, parent, frame);
    frame.line = line;
    return call_tree_child(tree, parent, frame);
}

static struct trace *new_trace(struct rank *ranks, uint32_t count)
{
    struct trace *trace = trace_new("simulated", &(struct trace_options){.threads = 1});
    trace->ticks_per_second = 1e9;
    trace->is_sampled = true;
    trace->rank_count = count;
    trace->world = 0;
    PUSH(trace->communicators,
         (struct communicator){trace_add_group(trace, (uint32_t[]){0, 1, 2}, count), NONE});
    for (uint32_t id = 0; id < count; id++) {
        struct process process = {.id = id, .program = "", .host = "", .is_recorded = true};
        PUSH(process.threads, (struct location){.is_sampled = true});
        PUSH(process.threads.at->collectives, (struct collective){.root = NONE});
        PUSH(trace->processes, process);
        ranks[id] = (struct rank){process.threads.at, .next_sample = nrand48(seed) % period_ns};
        location_add(process.threads.at, 0, EVENT_BURST, 0);
    }
    workers_divide(trace, NULL, NULL);
    return trace;
}

struct trace *simulate(const struct program *program)
{
    struct rank ranks[2];
    struct trace *trace = new_trace(ranks, 2);
    uint32_t lines[MOST_FUNCTIONS][LINES];
    for (int function = 0; function < program->functions; function++) {
        uint32_t caller = add_line(&trace->tree, PATH_ROOT, "main", function + 1);
        for (int line = 0; line < LINES; line++)
            lines[function][line] =
                add_line(&trace->tree, caller,
                         function == CULPRIT ? "culprit" : heap_printf("f%d", function), line + 1);
    }
    uint32_t barrier = call_tree_named_child(
        &trace->tree, add_line(&trace->tree, PATH_ROOT, "main", 99), "MPI_Barrier");
    uint32_t write =
        call_tree_named_child(&trace->tree, add_line(&trace->tree, PATH_ROOT, "main", 98), "write");
    call_tree_named_child(&trace->tree, call_tree_named_child(&trace->tree, PATH_ROOT, "main"),
                          NAME_OFF_CPU);
    call_tree_named_child(&trace->tree, PATH_ROOT, NAME_OFF_CPU);
    ranks[0].sample_cost_ns = ranks[1].sample_cost_ns = program->sample_cost_ns;
    ranks[0].samples_a_tick = ranks[1].samples_a_tick = program->samples_a_tick;
    ranks[0].late_every = ranks[1].late_every = program->late_every;
    meet(ranks, 2, barrier);
    for (int step = 0; step < program->steps || (double)ranks->now < program->seconds * 1e9;
         step++) {
        for (int rank = 0; rank < 2; rank++)
            for (int turn = 0; turn < program->functions; turn++) {
                int function =
                    (turn + program->functions - program->culprit_after) % program->functions;
                bool strikes =
                    rank == 1 && step % (program->culprit_every ? program->culprit_every : 1) == 0;
                double time = function == CULPRIT ? program->culprit_ns[strikes] : program->each_ns;
                time *= (1 + rank * program->slowdown) *
                        (1 + program->jitter * (2 * erand48(seed) - 1));
                ranks[rank].is_in_kernel = function == CULPRIT && program->culprit_is_kernel;
                run_for(&ranks[rank], (ticks)time, lines[function], LINES);
                block_for(&ranks[rank], function == CULPRIT ? program->blocked_ns : 0);
            }
        for (int rank = 0; rank < 2; rank++)
            if (program->write_ns[rank]) {
                call_for(&ranks[rank], program->write_ns[rank], write);
                block_for(&ranks[rank], program->blocked_late_ns);
            }
        meet(ranks, 2, barrier);
    }
    for (int rank = 0; rank < 2; rank++)
        location_add(ranks[rank].location, ranks[rank].now, EVENT_BURST, 0);
    return trace;
}

static void perform(struct call_tree *tree, struct rank *rank, const struct act *act)
{
    struct location *location = rank->location;
    uint32_t path = call_tree_named_child(tree, add_line(tree, PATH_ROOT, "main", 1), act->name);
    bool is_call = strncmp(act->name, "MPI_", 4) == 0;
    if (is_call) {
        location_add(location, rank->now, EVENT_BURST, 0);
        location_enter(location, rank->now);
    }
    if (act->meets)
        location_add(location, rank->now, EVENT_COLLECTIVE_BEGIN, 0);
    run_for(rank, larger(0, act->until_ms * 1000000LL - rank->now), &path, 1);
    if (act->meets) {
        uint64_t bytes = act->megabytes * UINT64_C(1000000);
        location_add(location, rank->now, EVENT_COLLECTIVE_END, location->collectives.count);
        PUSH(location->collectives,
             (struct collective){0, NONE, bytes, bytes, act->phase,
                                 .role = act->phase ? ROLE_N_TO_N : ROLE_NONE});
    }
    if (act->detail)
        location_add_detail(location, rank->now, (struct detail){act->detail, .flag = true});
    if (is_call)
        location_leave(location, rank->now, path);
}

struct trace *simulate_acts(const struct act *acts)
{
    struct rank ranks[ACTORS];
    struct trace *trace = new_trace(ranks, ACTORS);
    PUSH(trace->windows, (struct window){trace->world, "window"});
    meet(ranks, ACTORS, call_tree_named_child(&trace->tree, PATH_ROOT, "MPI_Barrier"));
    for (; acts->name; acts++)
        perform(&trace->tree, &ranks[acts->rank], acts);
    for (int rank = 0; rank < ACTORS; rank++)
        location_add(ranks[rank].location, ranks[rank].now, EVENT_BURST, 0);
    return trace;
}
