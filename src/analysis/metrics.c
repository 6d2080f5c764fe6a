#include "analysis/metrics.h"

#include <strings.h>

const struct metric_facts metrics[METRIC_COUNT] = {
#define METRIC(id, name, unit, parent, meaning) {name, UNIT_##unit, METRIC_##parent, meaning},
#include "analysis/metrics.def"
#undef METRIC
};

struct metric_facts metric_of_trace(const struct trace *trace, enum metric metric)
{
    if (metric < METRIC_COUNT)
        return metrics[metric];
    const struct counter *counter = &trace->counters.at[metric - METRIC_FIRST_COUNTER];
    return (struct metric_facts){counter->name, UNIT_READING, METRIC_NONE,
                                 *counter->description ? counter->description : "a counter"};
}

enum metric metric_named(const struct trace *trace, const char *name)
{
    for (size_t metric = 0; metric < metrics_end(trace); metric++)
        if (metric != METRIC_NONE && strcasecmp(name, metric_of_trace(trace, metric).name) == 0)
            return metric;
    return METRIC_NONE;
}

#define COSTS(kind) METRIC_DELAY_##kind, METRIC_DELAY_##kind##_LONG
#define MESSAGE(kind) METRIC_##kind, COSTS(kind), METRIC_INDIRECT_##kind, METRIC_PROPAGATING_##kind
#define HELD(wait, kind) METRIC_##wait, METRIC_DELAY_##kind, METRIC_NONE, METRIC_NONE, METRIC_NONE
#define GROUP(wait, kind) METRIC_##wait, COSTS(kind), METRIC_NONE, METRIC_NONE

const struct wait_facts wait_kinds[WAIT_KINDS] = {
    [WAIT_LATE_SENDER] = {MESSAGE(LATE_SENDER)},
    [WAIT_LATE_RECEIVER] = {MESSAGE(LATE_RECEIVER)},
    [WAIT_STALLED] = {GROUP(STALLED_TRANSFER, STALL)},
    [WAIT_BARRIER] = {GROUP(BARRIER_WAIT, BARRIER)},
    [WAIT_N_TO_N] = {GROUP(WAIT_NXN, N2N)},
    [WAIT_ONE_TO_N] = {GROUP(LATE_BROADCAST, 12N)},
    [WAIT_N_TO_ONE] = {GROUP(EARLY_REDUCE, N21)},
    [WAIT_SCAN] = {GROUP(EARLY_SCAN, N21)},
    [WAIT_NEIGHBOUR] = {GROUP(WAIT_NXN, N2N)},
    [WAIT_WINDOW] = {GROUP(NONE, RMA)},
    [WAIT_TARGET] = {GROUP(NONE, RMA)},
    [WAIT_FINALIZE] = {GROUP(FINALIZE_WAIT, FINALIZE)},
    [WAIT_OMP_BARRIER] = {GROUP(OMP_IBARRIER, OMP_BARRIER)},
    [WAIT_OMP_IDLE] = {GROUP(NONE, OMP_IDLE)},
    [WAIT_MUTEX] = {HELD(MUTEX_LOCK, LOCK)},
    [WAIT_RWLOCK] = {HELD(RWLOCK, LOCK)},
    [WAIT_RUNTIME_LOCK] = {HELD(RUNTIME_LOCK, LOCK)},
    [WAIT_THREAD_BARRIER] = {HELD(THREAD_BARRIER, THREAD_BARRIER)},
    [WAIT_JOIN] = {HELD(NONE, JOIN)},
    [WAIT_OMP_CRITICAL] = {HELD(OMP_CRITICAL, LOCK)},
    [WAIT_OMP_LOCK] = {HELD(OMP_LOCK, LOCK)},
    [WAIT_OMP_TEAM] = {HELD(OMP_TEAM, OMP_TEAM)},
};
