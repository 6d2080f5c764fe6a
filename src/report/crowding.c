/* Finds the threads that waited long for a core, and whether the run's own threads had it. */
#include "report/crowding.h"

#include <math.h>

/* Of the time in which the thread wanted to run, and of its life. */
static const double least_share_of_demand = 0.2, least_share_of_life = 0.1;
static const double least_wait_seconds = 0.05;

/* A helper that computes less only wakes now and then, and nothing is lost while it is in line. */
static const double least_helper_seconds = 0.01;

/* The threads must want this much of a core more than they may use. */
static const double least_overload = 0.3;

static double wait_of(const struct profile_location *location)
{
    return (double)location->placement.core_wait * 1e-9;
}

static double demand_of(const struct profile_location *location)
{
    return location->cpu_seconds + wait_of(location);
}

static bool is_held_up(const struct profile_location *location)
{
    double wait = wait_of(location);
    if (!location->is_participant && location->cpu_seconds < least_helper_seconds)
        return false;
    return wait >= least_wait_seconds && wait >= least_share_of_demand * demand_of(location) &&
           wait >= least_share_of_life * (location->end - location->begin);
}

static bool overlap(const struct placement *a, const struct placement *b)
{
    for (int i = 0; i < CPU_MASK_WORDS; i++)
        if (a->cpus[i] & b->cpus[i])
            return true;
    return false;
}

/* Threads with overlapping masks, and all the CPUs that they may use. */
struct crowd {
    double busy_threads; /* one that wants less than the thread in question counts for less */
    struct placement cpus;
};

static struct crowd crowd_around(const struct profile *profile, id_array neighbours,
                                 const struct profile_location *own)
{
    struct crowd crowd = {0};
    EACH (index, neighbours) {
        const struct profile_location *other = &profile->locations.at[*index];
        struct period a = own->placement.active, b = other->placement.active;
        double together = (double)(smaller(a.end, b.end) - larger(a.begin, b.begin));
        if (together <= 0 || !overlap(&own->placement, &other->placement))
            continue;
        double weight = demand_of(other) * together / (double)(b.end - b.begin) / demand_of(own);
        crowd.busy_threads += fmin(1, weight);
        if (weight >= least_overload)
            placement_add_cpus(&crowd.cpus, &other->placement);
    }
    return crowd;
}

struct tally {
    struct trouble trouble;
    struct strings hosts;
    double wait, demand, longest_wait;
};

static void count_thread(struct tally *tally, const struct profile_location *location,
                         const char *host, struct crowd crowd)
{
    struct trouble *trouble = &tally->trouble;
    if (!trouble->processes.count || LAST(trouble->processes) != location->process)
        PUSH(trouble->processes, location->process);
    trouble->thread_count++;
    strings_intern(&tally->hosts, host);
    trouble->host_count = tally->hosts.texts.count;
    tally->wait += wait_of(location);
    tally->demand += demand_of(location);
    trouble->amount = tally->wait / tally->demand;
    if (wait_of(location) > tally->longest_wait) {
        tally->longest_wait = wait_of(location);
        trouble->host = host;
        trouble->cpus = trouble->kind == FINDING_SHARED_CORE ? crowd.cpus : location->placement;
    }
}

void crowding_find(struct overview *overview, const struct profile *profile,
                   enum finding_kind *kinds)
{
    const struct process *processes = profile->trace->processes.at;
    struct strings hosts = {0};
    TABLE(id_array) by_host = {0};
    EACH (location, profile->locations) {
        id_array *all =
            ENTRY(by_host, strings_intern(&hosts, processes[location->process].host), 0);
        PUSH(*all, location - profile->locations.at);
    }
    struct tally tallies[] = {{.trouble.kind = FINDING_BUSY_CORE},
                              {.trouble.kind = FINDING_SHARED_CORE}};
    EACH (location, profile->locations) {
        if (!is_held_up(location))
            continue;
        const char *host = processes[location->process].host;
        struct crowd crowd =
            crowd_around(profile, *ENTRY(by_host, strings_intern(&hosts, host), 0), location);
        int cpus = placement_count_cpus(&crowd.cpus);
        struct tally *tally = &tallies[cpus > 0 && crowd.busy_threads >= cpus + least_overload];
        count_thread(tally, location, host, crowd);
        kinds[location - profile->locations.at] = tally->trouble.kind;
    }
    for (size_t i = COUNT_OF(tallies); i-- > 0;)
        if (tallies[i].trouble.thread_count)
            PUSH(overview->troubles, tallies[i].trouble);
    EACH (all, by_host.values)
        RELEASE(*all);
    TABLE_RELEASE(by_host);
}
