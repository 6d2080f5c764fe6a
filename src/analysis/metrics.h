/* The one table of metrics, and the kinds of wait that have a cause. */
#pragma once

enum metric {
#define METRIC(id, name, unit, parent, meaning) METRIC_##id,
#include "analysis/metrics.def"
#undef METRIC
    METRIC_COUNT,
    METRIC_NONE = METRIC_COUNT
};

enum unit {
    UNIT_SECONDS,
    UNIT_WAITING, /* seconds too; these metrics do not overlap, and make up all the waiting */
    UNIT_BYTES,
    UNIT_COUNT,
};

struct metric_facts {
    const char *name;
    enum unit unit;
    enum metric parent;
    const char *meaning;
};

extern const struct metric_facts metrics[METRIC_COUNT];

/* In any letter case. METRIC_NONE if there is none. */
enum metric metric_named(const char *name);

enum wait_kind {
    WAIT_LATE_SENDER,
    WAIT_LATE_RECEIVER,
    WAIT_BARRIER,
    WAIT_N_TO_N,
    WAIT_ONE_TO_N,
    WAIT_N_TO_ONE,
    WAIT_FINALIZE,
    WAIT_LINKED_KINDS, /* those above pass their cost to a cause */
    WAIT_INIT = WAIT_LINKED_KINDS,
};

struct wait_facts {
    enum metric wait, short_term, long_term;
    enum metric indirect, propagating; /* of point-to-point waits only */
};

extern const struct wait_facts wait_kinds[WAIT_LINKED_KINDS];
