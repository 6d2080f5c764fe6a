#include "trace/model.h"

#include "base/parallel.h"
#include "format/run_directory.h"
#include "trace/otf2/reader.h"
#include "trace/run/reader.h"

#include <stdlib.h>

struct trace *trace_new(const char *source, const struct trace_options *options)
{
    struct trace *trace = NEW(struct trace, 1);
    trace->source = heap_printf("%s", source);
    trace->world = NONE;
    trace->threads = options->threads ? options->threads
                     : options->team  ? options->team->processors
                                      : parallel_processors();
    trace->step_threads = options->threads;
    trace->team = options->team;
    trace->meter = options->meter ? options->meter : NEW(struct work_meter, 1);
    trace->admit = options->admit;
    trace->path_view = options->path_view;
    call_tree_start(&trace->tree);
    return trace;
}

void trace_stage(const struct trace *trace, const char *stage, uint64_t total)
{
    trace->meter->done = 0;
    trace->meter->total = total;
    trace->meter->stage = stage;
}

struct trace *trace_read(const char *path, const struct trace_options *options)
{
    struct trace *trace = trace_new(path, options);
    trace_stage(trace, "reading definitions", 0);
    const char *anchor = run_exists(path) ? NULL : otf2_find_anchor(path);
    if (anchor)
        otf2_read(trace, anchor);
    else
        run_read(trace);
    return trace;
}

struct period process_period(const struct process *process)
{
    struct period period = {INT64_MAX, INT64_MIN};
    EACH (location, process->threads)
        if (location->events.count)
            period = (struct period){smaller(period.begin, location->begin),
                                     larger(period.end, location->end)};
    return period;
}

static int by_process(const void *a, const void *b)
{
    return COMPARE(((const struct member *)a)->process, ((const struct member *)b)->process);
}

uint32_t trace_add_group(struct trace *trace, const uint32_t *processes, uint32_t size)
{
    uint32_t id = strings_intern_bytes(&trace->group_keys, processes, size * sizeof *processes);
    if (id == trace->groups.count) {
        struct member *members = NEW(struct member, size);
        for (uint32_t rank = 0; rank < size; rank++)
            members[rank] = (struct member){processes[rank], rank};
        array_sort(members, size, sizeof *members, by_process);
        const void *copy = trace->group_keys.texts.at[id];
        PUSH(trace->groups, (struct group){size, copy, members});
    }
    return id;
}

uint32_t group_rank(const struct group *group, uint32_t process)
{
    if (process < group->size && group->processes[process] == process)
        return process;
    struct member wanted = {.process = process};
    const struct member *found =
        bsearch(&wanted, group->members, group->size, sizeof wanted, by_process);
    return found ? found->rank : NONE;
}

uint32_t trace_peer(const struct trace *trace, const struct process *process, uint32_t communicator,
                    uint32_t peer_rank)
{
    const struct group *peers = trace_group_of(trace, communicator);
    uint32_t other = trace->communicators.at[communicator].other_group;
    if (other != NONE && group_rank(peers, process->id) != NONE)
        peers = &trace->groups.at[other];
    return peer_rank < peers->size ? peers->processes[peer_rank] : NONE;
}

uint32_t process_add_channel(const struct trace *trace, struct process *process,
                             enum direction direction, uint32_t communicator, uint32_t peer_rank,
                             uint32_t tag)
{
    uint32_t peer = trace_peer(trace, process, communicator, peer_rank);
    struct channel *channel =
        ENTRY(process->channels, pair(communicator, peer), pair(direction, tag));
    *channel = (struct channel){communicator, tag, peer, peer_rank, direction};
    return channel - process->channels.values.at;
}
