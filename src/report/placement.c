#include "report/placement.h"

#include "report/crowding.h"
#include "report/words.h"

#include <ctype.h>
#include <math.h>

/* A function's samples must pass those of other threads by this many sampling errors. */
static const double least_errors = 3;

/* And the thread's computing must be this much longer than theirs. */
static const double least_excess = 0.2;

struct placing {
    const struct profile *profile;
    const struct subject *subjects;
    struct map locations;     /* by process and thread */
    enum finding_kind *kinds; /* by location, as the next is */
    double *off_cpu_seconds;
    work_table own, inclusive;
    double participants;
};

static void add_work(struct placing *placing, work_table *table, uint32_t name, uint32_t location,
                     const struct row *row)
{
    const uint32_t keys[] = {location, NONE};
    for (int i = 0; i <= placing->profile->locations.at[location].is_participant; i++) {
        struct work *work = ENTRY(*table, name, keys[i]);
        *(row->metric == METRIC_TIME ? &work->seconds : &work->samples) += row->value;
    }
}

static void add_rows(struct placing *placing, bool with_callers)
{
    const struct path *paths = placing->profile->trace->tree.paths.at;
    EACH (row, placing->profile->rows) {
        if (row->metric != METRIC_TIME && row->metric != METRIC_SAMPLES)
            continue;
        uint32_t location = map_find(&placing->locations, row->process, row->thread);
        if (paths[row->path].role == ROLE_OFF_CPU)
            placing->off_cpu_seconds[location] += row->value;
        /* A recorded call takes as long as it has to wait. */
        if (paths[row->path].role != ROLE_NONE)
            continue;
        uint32_t path = placing->subjects[row->path].path;
        add_work(placing, &placing->own, paths[path].frame.name, location, row);
        add_work(placing, &placing->own, NONE, location, row);
        for (; with_callers && path != PATH_ROOT; path = paths[path].parent)
            add_work(placing, &placing->inclusive, paths[path].frame.name, location, row);
    }
}

static bool has_several_hosts(const struct trace *trace)
{
    for (uint32_t rank = 1; rank < trace->rank_count; rank++)
        if (strcmp(trace->processes.at[rank].host, trace->processes.at->host) != 0)
            return true;
    return false;
}

struct placing *placing_new(struct overview *overview, const struct profile *profile,
                            const struct subject *subjects)
{
    size_t count = profile->locations.count;
    struct placing *placing = NEW(struct placing, 1);
    *placing = (struct placing){profile, subjects, .kinds = NEW(enum finding_kind, count),
                                .off_cpu_seconds = NEW(double, count)};
    EACH (location, profile->locations) {
        map_insert(&placing->locations, location->process, location->thread);
        placing->participants += location->is_participant;
    }
    if (!profile->trace->is_sampled)
        return placing;
    crowding_find(overview, profile, placing->kinds);
    bool is_crowded = overview->troubles.count, is_spread = has_several_hosts(profile->trace);
    if (is_crowded || is_spread)
        add_rows(placing, is_crowded);
    if (is_spread)
        slow_hosts_find(overview, profile, &placing->own, placing->kinds);
    return placing;
}

void placing_free(struct placing *placing)
{
    map_release(&placing->locations);
    heap_free(placing->kinds);
    heap_free(placing->off_cpu_seconds);
    TABLE_RELEASE(placing->own);
    TABLE_RELEASE(placing->inclusive);
    heap_free(placing);
}

static struct work work_at(const work_table *table, uint32_t name, uint32_t location)
{
    uint32_t number = map_find(&table->map, name, location);
    return number == NONE ? (struct work){0} : table->values.at[number];
}

/* What a location does, beside the mean of the other participants. */
struct contrast {
    struct work own, usual;
    double others;
};

static struct contrast contrast_of(const struct placing *placing, const work_table *table,
                                   uint32_t name, uint32_t location)
{
    double counted = placing->profile->locations.at[location].is_participant;
    struct work own = work_at(table, name, location), all = work_at(table, name, NONE);
    double others = fmax(1, placing->participants - counted);
    return (struct contrast){own,
                             {(all.seconds - counted * own.seconds) / others,
                              (all.samples - counted * own.samples) / others},
                             others};
}

/* Turns on a core begin at the kernel's ticks, which skews where samples fall. So the thread's
 * whole computing, which is timed, must be longer too. */
static bool really_does_more(const struct placing *placing, const struct blame *blame,
                             uint32_t location)
{
    uint32_t path = placing->subjects[blame->path].path;
    const work_table *table =
        blame->is_spread && path == blame->path ? &placing->inclusive : &placing->own;
    uint32_t name = placing->profile->trace->tree.paths.at[path].frame.name;
    struct contrast part = contrast_of(placing, table, name, location);
    struct contrast whole = contrast_of(placing, &placing->own, NONE, location);
    double error = sqrt(part.own.samples + part.usual.samples / part.others);
    double excess = whole.own.seconds - whole.usual.seconds;
    return part.own.samples - part.usual.samples > least_errors * error &&
           excess > least_excess * whole.usual.seconds &&
           part.own.seconds - part.usual.seconds > excess / 3;
}

enum finding_kind placing_judge(struct placing *placing, const struct blame *blame)
{
    uint32_t location = map_find(&placing->locations, blame->process, blame->thread);
    enum finding_kind kind = location == NONE ? FINDING_CODE : placing->kinds[location];
    enum role role = placing->profile->trace->tree.paths.at[blame->path].role;
    /* Joined threads are compared by their time on the CPU. */
    if (kind == FINDING_CODE || role == ROLE_SLEEP || blame->kind == WAIT_JOIN)
        return FINDING_CODE;
    double wait = (double)placing->profile->locations.at[location].placement.core_wait * 1e-9;
    if (role == ROLE_OFF_CPU)
        return 2 * wait >= placing->off_cpu_seconds[location] ? kind : FINDING_CODE;
    if (role_is_blocking(role))
        return wait >= blame->seconds / blame->victim_count ? kind : FINDING_CODE;
    /* A lock's holder is to blame for holding it, though it does no more than the others. */
    if (wait_is_for_lock(blame->kind) && role == ROLE_NONE)
        return FINDING_CODE;
    return kind != FINDING_SLOW_HOST && really_does_more(placing, blame, location) ? FINDING_CODE
                                                                                   : kind;
}

static bool has_cpu(const struct placement *placement, unsigned cpu)
{
    return cpu < 64 * CPU_MASK_WORDS && placement->cpus[cpu / 64] >> cpu % 64 & 1;
}

char *words_cpus(const struct placement *placement)
{
    char *text = heap_printf("%s", "");
    for (unsigned cpu = 0; cpu < 64 * CPU_MASK_WORDS; cpu++) {
        if (!has_cpu(placement, cpu))
            continue;
        text = heap_printf("%s%s%u", text, *text ? "," : "", cpu);
        if (!has_cpu(placement, cpu + 1))
            continue;
        while (has_cpu(placement, cpu + 1))
            cpu++;
        text = heap_printf("%s-%u", text, cpu);
    }
    return text;
}

static char *words_who(const struct trace *trace, const struct trouble *trouble)
{
    char *who = words_processes(trace, trouble->processes.at, trouble->processes.count);
    if (trouble->thread_count > trouble->processes.count)
        return heap_printf("%s threads of %s", words_count(trouble->thread_count), who);
    *who = (char)toupper(*who);
    return who;
}

char *words_trouble(const struct trace *trace, const struct trouble *trouble)
{
    char *host = trouble->host_count == 1 ? heap_printf("%s", trouble->host)
                                          : heap_printf("%s (the worst of %u hosts)", trouble->host,
                                                        trouble->host_count);
    if (trouble->kind == FINDING_SLOW_HOST)
        return heap_printf(
            "Host %s is slower throughout: the same functions take %.1f times as long there as "
            "elsewhere. Try another host, unless %s %s been given more of all the work.",
            host, trouble->amount,
            words_processes(trace, trouble->processes.at, trouble->processes.count),
            trouble->processes.count == 1 ? "has" : "have");
    char *cpus = words_cpus(&trouble->cpus);
    bool is_one_cpu = !strpbrk(cpus, ",-"), is_one_thread = trouble->thread_count == 1;
    char *where = heap_printf("%s %s of %s", is_one_cpu ? "CPU" : "CPUs", cpus, host);
    char *share = words_share(trouble->amount, 1);
    if (trouble->kind == FINDING_SHARED_CORE)
        return heap_printf(
            "%s share%s %s, %s, and stood in line for %s of the time. Bind each thread "
            "to a core of its own, or start fewer.",
            words_who(trace, trouble), is_one_thread ? "s" : "", is_one_cpu ? "a core" : "cores",
            where, share);
    return heap_printf("%s stood in line for a core for %s of the time: other work was running on "
                       "%s.",
                       words_who(trace, trouble), share, where);
}

bool placing_is_absence(const struct placing *placing, const struct blame *blame)
{
    const struct profile *profile = placing->profile;
    enum role role = profile->trace->tree.roles.at[blame->path];
    uint32_t id = role == ROLE_OMP_FORK && profile->trace->is_sampled
                      ? map_find(&placing->locations, blame->process, blame->thread)
                      : NONE;
    if (id == NONE)
        return role_is_absence(role);
    const struct profile_location *location = &profile->locations.at[id];
    double absent = location->end - location->begin - location->cpu_seconds;
    return absent > blame->seconds * blame->direct_share / blame->victim_count / 2;
}
