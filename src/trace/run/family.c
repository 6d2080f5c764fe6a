/* Tells which processes of a run are its programs, and which only start or serve those. A script
 * spends its life waiting for its children; a program that starts others does not. */
#include "trace/run/reader.h"

#include <math.h>

/* A script has children for the first share of its life. It computes less than they do, or for
 * less than the second. */
static const double least_share_with_children = 0.5, most_share_computing = 0.1;

/* One that computes so much less than the main program, and beside it, only serves it, as tee does.
 */
static const double most_share_of_main = 0.1;

/* Times are nanoseconds, on the wall clock. */
struct relative {
    uint32_t parent; /* an earlier process, or NONE */
    double begin, end;
    double cpu, descendants_cpu;
    double with_children, last_child_end;
    double served_until; /* the end of the program that it descends from, or 0 */
};

static void pack_cpu(void *packets, struct process *process)
{
    double cpu = 0;
    EACH (location, process->threads)
        cpu += (double)location->cpu;
    pack_bytes((packet *)packets + process->id, &cpu, sizeof cpu);
}

/* A child that was killed while it was blocked has left no sign of how long it lived. */
static void add_child(struct relative *parent, const struct relative *child, enum fate fate)
{
    double end = fate == FATE_ENDED ? child->end : parent->end;
    double from = fmax(child->begin, parent->last_child_end);
    parent->with_children += fmax(0, fmin(end, parent->end) - from);
    parent->last_child_end = fmax(parent->last_child_end, end);
}

/* By process. Without ranks, those are in order of start. */
static struct relative *find_relatives(struct run *run)
{
    struct trace *trace = run->trace;
    size_t count = trace->processes.count;
    packet *cpus = NEW(packet, count);
    workers_each(trace, pack_cpu, cpus);
    workers_share(trace, cpus, TO_ALL);

    struct relative *family = NEW(struct relative, count);
    struct strings hosts = {0};
    TABLE(uint32_t) holders = {0}; /* by host and pid: the latest process to have it, plus 1 */
    for (uint32_t id = 0; id < count; id++) {
        const struct run_process *source = &run->processes.at[id];
        const struct log_process *facts = source->images->facts;
        uint32_t host = strings_intern(&hosts, facts->host);
        const struct image *last = &source->images[source->image_count - 1];
        double life = (double)last->end_ns - (double)facts->begin_ns;
        struct relative *own = &family[id];
        *own = (struct relative){.parent = *ENTRY(holders, host, facts->parent_pid) - 1,
                                 .begin = (double)facts->realtime_ns,
                                 .end = (double)facts->realtime_ns + life};
        struct unpacker in = unpacker_of(&cpus[id]);
        unpack_bytes(&in, &own->cpu, sizeof own->cpu);
        *ENTRY(holders, host, facts->pid) = id + 1;
        if (own->parent != NONE)
            add_child(&family[own->parent], own, last->fate);
    }
    for (size_t id = count; id-- > 0;)
        if (family[id].parent != NONE)
            family[family[id].parent].descendants_cpu +=
                family[id].cpu + family[id].descendants_cpu;
    TABLE_RELEASE(holders);
    packets_free(cpus, count);
    return family;
}

static double life_of(const struct relative *own)
{
    return own->end - own->begin;
}

static bool is_script(const struct relative *own)
{
    return own->with_children > least_share_with_children * life_of(own) &&
           own->cpu < fmax(own->descendants_cpu, most_share_computing * life_of(own));
}

static bool stands_by(const struct relative *own, const struct relative *main)
{
    double together = fmin(own->end, main->end) - fmax(own->begin, main->begin);
    return together > life_of(own) / 2 &&
           own->cpu < fmin(most_share_of_main * main->cpu, most_share_computing * life_of(own));
}

/* The programs of a pipeline live equally long, so among the long-lived it is the busiest. */
static void find_main(struct trace *trace, const struct relative *family, double longest_life)
{
    const struct relative *busiest = NULL;
    EACH (process, trace->processes) {
        const struct relative *own = &family[process->id];
        if (!process->is_helper && life_of(own) >= longest_life / 2 &&
            (!busiest || own->cpu > busiest->cpu))
            busiest = own;
    }
    if (!busiest)
        return;
    trace->main_process = busiest - family;
    EACH (process, trace->processes)
        process->is_helper |=
            &family[process->id] != busiest && stands_by(&family[process->id], busiest);
}

void run_find_helpers(struct run *run)
{
    struct trace *trace = run->trace;
    if (run->jobs.count) {
        EACH (process, trace->processes) {
            const struct run_process *source = &run->processes.at[process->id];
            process->is_helper = source->image_count && source->job == NONE;
        }
        return;
    }
    struct relative *family = find_relatives(run);
    double longest = 0;
    EACH (process, trace->processes) {
        struct relative *own = &family[process->id];
        if (own->parent != NONE &&
            strcmp(process->program, trace->processes.at[own->parent].program) == 0)
            process->forked_by = own->parent + 1;
        own->served_until = own->parent == NONE ? 0 : family[own->parent].served_until;
        process->is_helper = own->end <= own->served_until || is_script(own);
        if (process->is_helper)
            continue;
        own->served_until = own->end;
        longest = fmax(longest, life_of(own));
    }
    find_main(trace, family, longest);
    heap_free(family);
}
