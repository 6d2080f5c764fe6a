/* Gathers the locations' results into the leader's profile. */
#include "analysis/chronicle.h"
#include "base/parallel.h"

#include <math.h>

/* Differences of large sums leave dust. */
static const double least_seconds = 1e-13;

/* Where a process's part of the profile goes. */
struct place_in_profile {
    struct unpacker rest;
    size_t row, blame;
};

struct gathering {
    struct analysis *analysis;
    packet *packets; /* by process, as the next is */
    struct place_in_profile *places;
    struct profile *profile;
};

static void pack_location(packet *out, const struct timeline *timeline)
{
    pack_signed(out, timeline->location->begin);
    pack_signed(out, timeline->location->end);
    pack(out, timeline->is_participant);
    pack(out, timeline->location->kind);
    pack_signed(out, timeline->location->cpu);
    pack_bytes(out, &timeline->location->placement, sizeof(struct placement));
    pack(out, timeline->location->events.at != NULL);
}

/* Turns ticks into seconds, and drops what makes no row. Returns the number of rows. */
static size_t finish_values(const struct trace *trace, struct timeline *timeline)
{
    EACH (value, timeline->values.values) {
        struct key key = KEY_OF(timeline->values, value);
        PUSH(timeline->settled, (struct amount){key.a, key.b, *value});
    }
    TABLE_RELEASE(timeline->values);
    size_t rows = 0;
    EACH (amount, timeline->settled) {
        if (unit_is_time(unit_of(amount->metric)))
            amount->value /= trace->ticks_per_second;
        if (amount->path != PATH_ROOT && fabs(amount->value) >= least_seconds)
            timeline->settled.at[rows++] = *amount;
    }
    return timeline->settled.count = rows;
}

static void pack_values(packet *out, const struct timeline *timeline)
{
    EACH (amount, timeline->settled) {
        pack(out, amount->path);
        pack(out, amount->metric);
        pack_real(out, amount->value);
    }
    pack(out, PATH_ROOT);
    pack(out, timeline->blames.count);
    pack_bytes(out, timeline->blames.at, timeline->blames.count * sizeof(struct blame));
}

/* The values come last, after their counts, so that the leader's threads can share them out. */
static void pack_results(void *context, struct process *process)
{
    struct gathering *gathering = context;
    packet *out = &gathering->packets[process->id];
    pack(out, process->fate);
    pack_bytes(out, process->flaws, sizeof process->flaws);
    pack(out, process->threads.count);
    EACH_TIMELINE (timeline, gathering->analysis, process) {
        RELEASE(timeline->location->details);
        RELEASE(timeline->shifts);
        RELEASE(timeline->points);
        RELEASE(timeline->tails);
        RELEASE(timeline->waits);
        pack_location(out, timeline);
        pack(out, finish_values(gathering->analysis->trace, timeline));
        pack(out, timeline->blames.count);
    }
    EACH_TIMELINE (timeline, gathering->analysis, process) {
        pack_values(out, timeline);
        RELEASE(timeline->settled);
        RELEASE(timeline->blames);
    }
}

static void unpack_location(struct profile *profile, struct unpacker *in, uint32_t process,
                            uint32_t thread)
{
    double second = profile->trace->ticks_per_second;
    struct profile_location location = {.process = process, .thread = thread};
    location.begin = (double)unpack_signed(in) / second;
    location.end = (double)unpack_signed(in) / second;
    location.is_participant = unpack(in);
    location.kind = unpack(in);
    location.cpu_seconds = (double)unpack_signed(in) / second;
    unpack_bytes(in, &location.placement, sizeof location.placement);
    if (unpack(in))
        PUSH(profile->locations, location);
}

/* Takes all but the values, and counts those. */
static void unpack_head(struct gathering *gathering, uint32_t process)
{
    struct profile *profile = gathering->profile;
    struct place_in_profile *place = &gathering->places[process];
    *place = (struct place_in_profile){unpacker_of(&gathering->packets[process]),
                                       profile->rows.count, profile->blames.count};
    struct unpacker *in = &place->rest;
    id_array *alike = &profile->fates[unpack(in)];
    PUSH(*alike, process);
    uint64_t flaws[FLAW_COUNT];
    unpack_bytes(in, flaws, sizeof flaws);
    for (int flaw = 0; flaw < FLAW_COUNT; flaw++)
        profile->flaws[flaw] += flaws[flaw];
    for (uint32_t thread = 0, count = unpack(in); thread < count; thread++) {
        unpack_location(profile, in, process, thread);
        profile->rows.count += unpack(in);
        profile->blames.count += unpack(in);
    }
}

static void unpack_values(void *context, size_t process)
{
    struct gathering *gathering = context;
    struct profile *profile = gathering->profile;
    struct place_in_profile place = gathering->places[process];
    struct unpacker *in = &place.rest;
    for (uint32_t thread = 0; unpack_more(in); thread++) {
        for (uint32_t path; (path = unpack(in)) != PATH_ROOT;) {
            enum metric metric = unpack(in);
            profile->rows.at[place.row++] =
                (struct row){metric, path, process, thread, unpack_real(in)};
        }
        for (size_t count = unpack(in); count > 0; count--) {
            struct blame *blame = &profile->blames.at[place.blame++];
            unpack_bytes(in, blame, sizeof *blame);
            blame->seconds /= profile->trace->ticks_per_second;
        }
    }
    RELEASE(gathering->packets[process]);
}

static void unpack_results(struct gathering *gathering)
{
    struct profile *profile = gathering->profile;
    size_t count = profile->trace->processes.count;
    gathering->places = NEW(struct place_in_profile, count);
    for (uint32_t process = 0; process < count; process++)
        unpack_head(gathering, process);
    RESERVE(profile->rows, profile->rows.count);
    RESERVE(profile->blames, profile->blames.count);
    parallel_for(workers_threads(profile->trace), count, unpack_values, gathering);
    heap_free(gathering->places);
}

struct profile *profile_gather(struct analysis *analysis)
{
    struct trace *trace = analysis->trace;
    const struct chronicle *chronicle = trace->wants_chronicle ? chronicle_gather(analysis) : NULL;
    struct gathering gathering = {analysis, .packets = NEW(packet, trace->processes.count)};
    workers_gather_notes(trace);
    workers_each(trace, pack_results, &gathering);
    workers_share(trace, gathering.packets, TO_LEADER);

    struct profile *profile = NEW(struct profile, 1);
    profile->trace = trace;
    profile->chronicle = chronicle;
    profile->variances = analysis->variances;
    profile->blind_share = analysis->blind_share;
    profile->files = analysis->files;
    profile->sde = analysis->sde;
    profile->efficiency = analysis->efficiency;
    profile->job_fate = analysis->job_fate;
    profile->standings = analysis->standings;
    gathering.profile = profile;
    if (workers_leads(trace))
        unpack_results(&gathering);
    packets_free(gathering.packets, trace->processes.count);
    return profile;
}
