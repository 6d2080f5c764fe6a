/* Gives workers what only their masters' records tell. Blame compares threads path by path, so the
 * same code must have the same path on all members of a team. */
#include "trace/run/openmp.h"
#include "trace/run/regions.h"

/* From the enter of a worker's fork, and from the leave of its last barrier. */
enum { TO_TEAM_BEGIN = 2, TO_IDLE_ENTER = 2 };

struct placing {
    struct reading *reading;
    struct openmp_reading *openmp;
    TABLE(uint32_t) grafts;  /* by the path of a fork and a worker's own */
    TABLE(uint32_t) regions; /* the same, for a region of nacre.h; plus 1 */
    id_array chain;
};

static uint32_t graft(struct placing *placing, uint32_t fork, uint32_t own);

static uint32_t graft_region(struct placing *placing, uint32_t fork, uint32_t own)
{
    struct run_process *source = placing->reading->source;
    if (own == NONE)
        return NONE;
    if (!*ENTRY(placing->regions, fork, own)) {
        struct raw_region region = source->regions.at[own];
        region.around = graft_region(placing, fork, region.around);
        region.begin = graft(placing, fork, region.begin);
        region.end = graft(placing, fork, region.end);
        PUSH(source->regions, region);
        *ENTRY(placing->regions, fork, own) = source->regions.count;
    }
    return *ENTRY(placing->regions, fork, own) - 1;
}

/* A worker's own path, under that of a fork. A partial one stays as it is. */
static uint32_t graft(struct placing *placing, uint32_t fork, uint32_t own)
{
    const struct map *paths = &placing->reading->source->raw_paths;
    /* The master's regions go on last, since an origin replaces all that comes before it. */
    struct key last = paths->keys.at[fork];
    if ((uint32_t)last.a == RAW_IN_REGION)
        return control_place(placing->reading, last.b, graft(placing, last.a >> 32, own));
    uint32_t path = own, known;
    size_t first = placing->chain.count;
    for (; (known = map_find(&placing->grafts.map, fork, path)) == NONE && path >= LOG_PATH_FIRST;
         path = paths->keys.at[path].a >> 32)
        PUSH(placing->chain, path);
    if (known != NONE)
        path = *ENTRY(placing->grafts, fork, path);
    else if (path == LOG_PATH_ROOT)
        path = raw_path(placing->reading, fork, RAW_FORK, 0);
    while (placing->chain.count > first) {
        uint32_t step = placing->chain.at[--placing->chain.count];
        struct key frame = paths->keys.at[step];
        if ((uint32_t)frame.a == RAW_KERNEL)
            frame.b = graft(placing, fork, frame.b);
        else if (raw_is_derived(frame))
            frame.b = graft_region(placing, fork, frame.b);
        path = raw_path(placing->reading, path, (uint32_t)frame.a, frame.b);
        *ENTRY(placing->grafts, fork, step) = path;
    }
    return path;
}

/* NULL if the part's fork is unknown. */
static struct fork *fork_of(const struct placing *placing, const struct part *part)
{
    struct fork *fork = &placing->openmp->forks.values.at[part->fork];
    const struct process *process = placing->reading->process;
    return fork->team && process->teams.at[fork->team - 1].master != part->thread ? fork : NULL;
}

/* The master of a nested team may be a worker itself. */
static uint32_t path_of_fork(struct placing *placing, const struct fork *fork)
{
    enum { MOST_LEVELS = 256 }; /* in a damaged log, teams may nest in a circle */
    uint32_t path = fork->path;
    for (int level = 0; fork && fork->part != NONE && level < MOST_LEVELS; level++)
        if ((fork = fork_of(placing, &placing->openmp->parts.at[fork->part])))
            path = graft(placing, fork->path, path);
    return path;
}

static void graft_events(struct placing *placing, struct location *location, uint32_t first,
                         uint32_t end, uint32_t fork)
{
    for (uint32_t event = first; event < end; event++) {
        enum event_kind kind = event_kind(location, event);
        uint32_t reference = event_reference(location, event);
        if (kind == EVENT_LEAVE || kind == EVENT_BOUND) {
            event_set(location, event, kind, graft(placing, fork, reference));
        } else if (kind == EVENT_SAMPLE) {
            struct sample *sample = &location->samples.at[reference];
            sample->path = graft(placing, fork, sample->path);
        } else if (kind == EVENT_DETAIL && detail_has_path(&location->details.at[reference])) {
            struct detail *detail = &location->details.at[reference];
            detail->peer = graft(placing, fork, detail->peer);
        }
    }
}

/* Samples before the join hit the barrier. */
static void claim_samples(struct location *location, uint32_t barrier_leave, ticks join)
{
    uint32_t idle = barrier_leave + TO_IDLE_ENTER;
    uint32_t barrier = event_reference(location, barrier_leave);
    for (uint32_t event = idle, end = event_leave(location, idle); event < end; event++) {
        uint32_t reference = event_reference(location, event);
        if (event_time(location, event) >= join)
            break;
        if (event_kind(location, event) == EVENT_SAMPLE)
            location->samples.at[reference].path = barrier;
        else if (event_kind(location, event) == EVENT_DETAIL &&
                 detail_has_path(&location->details.at[reference]))
            location->details.at[reference].peer = barrier;
    }
}

/* Events that lie between two of a worker's parts. */
struct gap {
    uint32_t first, last; /* the barrier's leave, and the last event that belongs at the fork */
    ticks join, fork;
};

struct gaps {
    ARRAY(struct gap) all;
    size_t next;
};

static ticks time_in_gaps(void *context, uint32_t event, ticks time)
{
    struct gaps *gaps = context;
    while (gaps->next < gaps->all.count && gaps->all.at[gaps->next].last < event)
        gaps->next++;
    if (gaps->next == gaps->all.count || event < gaps->all.at[gaps->next].first)
        return time;
    const struct gap *gap = &gaps->all.at[gaps->next];
    return larger(gap->join, smaller(time, gap->fork));
}

/* `before` and `after` may be NULL. A new thread's life is taken to begin at its first fork. */
static struct gap gap_between(const struct placing *placing, struct location *location,
                              const struct part *before, const struct part *after)
{
    struct gap gap = {0, location->events.count - 1, INT64_MIN, INT64_MAX};
    if (after) {
        const struct fork *fork = fork_of(placing, after);
        gap.last = after->first + TO_TEAM_BEGIN;
        gap.fork = fork ? fork->time : INT64_MAX;
    }
    if (before && before->last != NONE) {
        const struct fork *fork = fork_of(placing, before);
        ticks idle_end = event_time(location, event_leave(location, before->last + TO_IDLE_ENTER));
        gap.first = before->last;
        gap.join = fork ? smaller(fork->join, idle_end) : INT64_MIN;
        claim_samples(location, before->last, gap.join);
    } else if (before) {
        gap.first = gap.last;
    }
    return gap;
}

static void place_worker(struct placing *placing, uint32_t thread, id_array own)
{
    struct process *process = placing->reading->process;
    const struct part *parts = placing->openmp->parts.at, *before = NULL;
    struct location *location = &process->threads.at[thread];
    location->kind = LOCATION_WORKER;
    struct gaps gaps = {0};
    for (size_t i = 0; i < own.count; i++) {
        const struct part *part = &parts[own.at[i]];
        const struct fork *fork = fork_of(placing, part);
        if (!fork)
            continue;
        uint32_t begin = event_reference(location, part->first + TO_TEAM_BEGIN);
        location->details.at[begin].id = fork->team - 1;
        process->teams.at[fork->team - 1].size++;
        uint32_t next = i + 1 < own.count ? parts[own.at[i + 1]].first : location->events.count;
        if (placing->reading->run->trace->path_view == PATHS_LOGICAL)
            graft_events(placing, location, part->first, part->last == NONE ? next : part->last + 1,
                         path_of_fork(placing, fork));
    }
    for (size_t i = 0; i <= own.count; i++) {
        const struct part *after = i < own.count ? &parts[own.at[i]] : NULL;
        PUSH(gaps.all, gap_between(placing, location, before, after));
        before = after;
    }
    location_retime(location, time_in_gaps, &gaps);
    RELEASE(gaps.all);
}

void openmp_place_workers(struct reading *reading, struct openmp_reading *openmp)
{
    struct placing placing = {.reading = reading, .openmp = openmp};
    id_array *by_thread = NEW(id_array, reading->process->threads.count);
    EACH (part, openmp->parts)
        PUSH(by_thread[part->thread], part - openmp->parts.at);
    for (size_t thread = 0; thread < reading->process->threads.count; thread++) {
        if (by_thread[thread].count)
            place_worker(&placing, thread, by_thread[thread]);
        RELEASE(by_thread[thread]);
    }
    heap_free(by_thread);
    TABLE_RELEASE(placing.grafts);
    TABLE_RELEASE(placing.regions);
    RELEASE(placing.chain);
}
