#include "analysis/metrics.h"

#include <strings.h>

const struct metric_facts metrics[METRIC_COUNT] = {
#define METRIC(id, name, unit, parent, meaning) {name, UNIT_##unit, METRIC_##parent, meaning},
#include "analysis/metrics.def"
#undef METRIC
};

enum metric metric_named(const char *name)
{
    enum metric metric = 0;
    while (metric < METRIC_COUNT && strcasecmp(name, metrics[metric].name) != 0)
        metric++;
    return metric;
}

#define COSTS(kind) METRIC_DELAY_##kind, METRIC_DELAY_##kind##_LONG
#define MESSAGE(kind) METRIC_##kind, COSTS(kind), METRIC_INDIRECT_##kind, METRIC_PROPAGATING_##kind
#define GROUP(wait, kind) METRIC_##wait, COSTS(kind), METRIC_NONE, METRIC_NONE

const struct wait_facts wait_kinds[WAIT_LINKED_KINDS] = {
    [WAIT_LATE_SENDER] = {MESSAGE(LATE_SENDER)},
    [WAIT_LATE_RECEIVER] = {MESSAGE(LATE_RECEIVER)},
    [WAIT_BARRIER] = {GROUP(BARRIER_WAIT, BARRIER)},
    [WAIT_N_TO_N] = {GROUP(WAIT_NXN, N2N)},
    [WAIT_ONE_TO_N] = {GROUP(LATE_BROADCAST, 12N)},
    [WAIT_N_TO_ONE] = {GROUP(EARLY_REDUCE, N21)},
    [WAIT_FINALIZE] = {GROUP(FINALIZE_WAIT, FINALIZE)},
};
