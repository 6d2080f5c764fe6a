/* The recorder never communicates, so each process numbers its communicators for itself. Members
 * make communicators in the same order, so one is known everywhere by its parent, its members, and
 * how many with that parent and those members came before it. */
#include "trace/run/reader.h"

/* A few bytes can name a group of any size. Where all members have logs, each names it too. */
enum { MOST_MEMBERS_WITHOUT_LOGS = 1 << 24 };

struct identities {
    struct run *run;
    const char *path;      /* of the log in hand */
    int64_t member_room;   /* how many more all groups may have together */
    struct strings ranges; /* expanding a group once saves time that grows with ranks squared */
    TABLE(uint32_t) groups;
    struct map communicators;
};

static uint32_t identify_group(struct identities *known, uint32_t job_id, struct log_group group)
{
    if (group.range_count == 0)
        return NONE;
    uint32_t ranges = strings_intern_bytes(&known->ranges, group.ranges,
                                           group.range_count * sizeof *group.ranges);
    uint32_t number = map_find(&known->groups.map, job_id, ranges);
    if (number != NONE)
        return known->groups.values.at[number];

    const struct job *job = &known->run->jobs.at[job_id];
    id_array processes = {0};
    for (uint32_t i = 0; i < group.range_count; i++)
        for (int64_t step = 0; step < group.ranges[i].count && processes.count < job->size;
             step++) {
            uint64_t rank = group.ranges[i].first + step * group.ranges[i].stride;
            PUSH(processes, rank < job->size ? job->processes[rank] : NONE);
        }
    if ((known->member_room -= (int64_t)processes.count) < 0)
        fail("%s: the communicators have over %d members that left no log; it is damaged, or "
             "nearly all logs are missing",
             known->path, MOST_MEMBERS_WITHOUT_LOGS);
    uint32_t id =
        processes.count ? trace_add_group(known->run->trace, processes.at, processes.count) : NONE;
    RELEASE(processes);
    return *ENTRY(known->groups, job_id, ranges) = id;
}

static void identify_in_image(struct identities *known, uint32_t job, struct image *image)
{
    struct trace *trace = known->run->trace;
    TABLE(uint32_t) earlier = {0};
    known->path = image->path;
    image->communicators = NEW(uint32_t, image->facts->communicator_count);
    for (uint32_t i = 0; i < image->facts->communicator_count; i++) {
        const struct log_communicator *made = &image->facts->communicators[i];
        uint32_t local = job == NONE ? NONE : identify_group(known, job, made->local);
        image->communicators[i] = NONE;
        if (local == NONE)
            continue;
        uint32_t remote = identify_group(known, job, made->remote);
        struct communicator groups = {smaller(local, remote), larger(local, remote)};
        uint64_t members = pair(groups.group, groups.other_group);
        uint32_t parent = made->parent == LOG_NONE ? NONE : image->communicators[made->parent];
        uint32_t ordinal = (*ENTRY(earlier, members, parent))++;
        image->communicators[i] = map_intern(&known->communicators, members, pair(parent, ordinal));
        if (image->communicators[i] == trace->communicators.count)
            PUSH(trace->communicators, groups);
        if (made->is_window &&
            map_intern(&known->run->windows, image->communicators[i], 0) == trace->windows.count)
            PUSH(trace->windows, (struct window){image->communicators[i], "MPI window"});
    }
    TABLE_RELEASE(earlier);
}

void run_identify_communicators(struct run *run)
{
    struct trace *trace = run->trace;
    struct identities known = {.run = run, .member_room = MOST_MEMBERS_WITHOUT_LOGS};
    EACH (image, run->images)
        known.member_room += image->facts->communicator_count;
    if (run->jobs.count) {
        const struct job *world = &run->jobs.at[run->world];
        uint32_t group = trace_add_group(trace, world->processes, world->size);
        trace->world = map_intern(&known.communicators, pair(group, NONE), pair(NONE, 0));
        PUSH(trace->communicators, (struct communicator){group, NONE});
    }
    EACH (process, run->processes)
        for (uint32_t i = 0; i < process->image_count; i++)
            identify_in_image(&known, process->job, &process->images[i]);
    TABLE_RELEASE(known.groups);
    map_release(&known.communicators);
}
