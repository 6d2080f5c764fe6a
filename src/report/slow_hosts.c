/* Finds the hosts on which every rank takes longer than those elsewhere, in function after function
 * alike. Where one function holds the excess, or one rank, the program is the likelier cause. */
#include "report/crowding.h"

#include <math.h>

/* Beyond the second, the ranks have different tasks. */
static const double least_factor = 1.15, most_factor = 5;

struct host {
    const char *name;
    id_array processes;
    struct work total;
    TABLE(struct work) functions;
};

struct comparison {
    struct host *host, *all;
    const double *seconds; /* by rank */
};

static void add(struct work *sum, struct work more, double sign)
{
    sum->seconds += sign * more.seconds;
    sum->samples += sign * more.samples;
}

/* How many times as long a rank of the host takes, and the sampling error of that. */
struct factor {
    double value, error;
};

static struct factor factor_of(const struct comparison *comparison, struct work here,
                               struct work all)
{
    add(&all, here, -1);
    if (all.samples < 1 || all.seconds <= 0)
        return (struct factor){1, INFINITY};
    double ranks = (double)comparison->host->processes.count;
    double others = (double)comparison->all->processes.count - ranks;
    double value = here.seconds / ranks / (all.seconds / others);
    return (struct factor){value,
                           fmax(1, value) * sqrt(1 / fmax(1, here.samples) + 1 / all.samples)};
}

static bool slows_all_functions(const struct comparison *comparison, double overall)
{
    struct host *host = comparison->host, *all = comparison->all;
    struct work worst_here = {0}, worst_all = {0};
    double most_excess = 0, share = (double)host->processes.count / (double)all->processes.count;
    EACH (function, all->functions.values) {
        struct work here = *ENTRY(host->functions, KEY_OF(all->functions, function).a, 0);
        struct factor factor = factor_of(comparison, here, *function);
        if (factor.value + 3 * factor.error < 1 + (overall - 1) / 2)
            return false;
        if (here.seconds - share * function->seconds > most_excess) {
            most_excess = here.seconds - share * function->seconds;
            worst_here = here;
            worst_all = *function;
        }
    }
    struct work rest_here = host->total, rest_all = all->total;
    add(&rest_here, worst_here, -1);
    add(&rest_all, worst_all, -1);
    struct factor rest = factor_of(comparison, rest_here, rest_all);
    return rest.value - 1 >= fmax((overall - 1) / 2, 2 * rest.error);
}

/* Returns the factor, or 0 if the host is not slow. */
static double slowness(const struct comparison *comparison)
{
    const struct host *host = comparison->host;
    struct factor overall = factor_of(comparison, host->total, comparison->all->total);
    if (overall.value < least_factor || overall.value > most_factor)
        return 0;
    double elsewhere = host->total.seconds / (double)host->processes.count / overall.value;
    EACH (process, host->processes)
        if (comparison->seconds[*process] < elsewhere * (1 + (overall.value - 1) / 3))
            return 0;
    return slows_all_functions(comparison, overall.value) ? overall.value : 0;
}

static void add_function(struct host *host, uint64_t name, struct work amount)
{
    add(&host->total, amount, 1);
    add(ENTRY(host->functions, name, 0), amount, 1);
}

void slow_hosts_find(struct overview *overview, const struct profile *profile,
                     const work_table *work, enum finding_kind *kinds)
{
    const struct trace *trace = profile->trace;
    struct strings names = {0};
    struct host all = {0}, *hosts = NEW(struct host, trace->rank_count);
    struct host **host_of = NEW(struct host *, trace->rank_count);
    for (uint32_t rank = 0; rank < trace->rank_count; rank++) {
        if (!trace->processes.at[rank].is_recorded)
            continue;
        host_of[rank] = &hosts[strings_intern(&names, trace->processes.at[rank].host)];
        host_of[rank]->name = trace->processes.at[rank].host;
        PUSH(host_of[rank]->processes, rank);
        PUSH(all.processes, rank);
    }
    double *seconds = NEW(double, trace->rank_count);
    EACH (amount, work->values) {
        struct key key = KEY_OF(*work, amount);
        uint32_t rank = key.b == NONE ? NONE : profile->locations.at[key.b].process;
        if (key.a == NONE || rank >= trace->rank_count)
            continue;
        add_function(host_of[rank], key.a, *amount);
        add_function(&all, key.a, *amount);
        seconds[rank] += amount->seconds;
    }

    struct trouble trouble = {.kind = FINDING_SLOW_HOST};
    bool *is_slow = NEW(bool, names.texts.count);
    for (size_t i = 0; i < names.texts.count; i++) {
        double factor = slowness(&(struct comparison){&hosts[i], &all, seconds});
        trouble.host_count += is_slow[i] = factor > 0;
        if (factor > trouble.amount) {
            trouble.amount = factor;
            trouble.host = hosts[i].name;
        }
        TABLE_RELEASE(hosts[i].functions);
    }
    EACH (location, profile->locations) {
        if (location->process >= trace->rank_count || !is_slow[host_of[location->process] - hosts])
            continue;
        kinds[location - profile->locations.at] = FINDING_SLOW_HOST;
        trouble.thread_count++;
        if (!trouble.processes.count || LAST(trouble.processes) != location->process)
            PUSH(trouble.processes, location->process);
    }
    if (trouble.processes.count)
        PUSH(overview->troubles, trouble);
}
