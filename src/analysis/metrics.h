/* The one table of metrics, and the kinds of wait that have a cause. */
#pragma once

#include "trace/model.h"

enum metric {
#define METRIC(id, name, unit, parent, meaning) METRIC_##id,
#include "analysis/metrics.def"
#undef METRIC
    METRIC_COUNT,
    METRIC_NONE = METRIC_COUNT,
    METRIC_FIRST_COUNTER /* a trace's counters follow */
};

enum unit {
    UNIT_SECONDS,
    UNIT_WAITING, /* seconds too; these metrics do not overlap, and make up all the waiting */
    UNIT_BYTES,
    UNIT_COUNT,
    UNIT_READING, /* of a counter, in its own unit */
};

struct metric_facts {
    const char *name;
    enum unit unit;
    enum metric parent;
    const char *meaning;
};

extern const struct metric_facts metrics[METRIC_COUNT];

static inline enum unit unit_of(enum metric metric)
{
    return metric < METRIC_COUNT ? metrics[metric].unit : UNIT_READING;
}

static inline bool unit_is_time(enum unit unit)
{
    return unit == UNIT_SECONDS || unit == UNIT_WAITING;
}

/* Whether it is found by following waits to their causes. */
static inline bool metric_needs_causes(enum metric metric)
{
    return metric >= METRIC_DELAY_LATE_SENDER && metric < METRIC_COUNT;
}

/* The same for any metric of a trace. */
struct metric_facts metric_of_trace(const struct trace *trace, enum metric metric);

/* In any letter case. METRIC_NONE if there is none. */
enum metric metric_named(const struct trace *trace, const char *name);

static inline size_t metrics_end(const struct trace *trace)
{
    return METRIC_FIRST_COUNTER + trace->counters.count;
}

enum wait_kind {
    WAIT_LATE_SENDER,
    WAIT_LATE_RECEIVER,
    WAIT_STALLED, /* for a peer to come back to MPI */
    WAIT_BARRIER,
    WAIT_N_TO_N,
    WAIT_ONE_TO_N,
    WAIT_N_TO_ONE,
    WAIT_SCAN,
    WAIT_NEIGHBOUR,
    WAIT_WINDOW, /* for a post, a complete or a lock */
    WAIT_TARGET, /* for a passive target to call MPI */
    WAIT_FINALIZE,
    WAIT_OMP_BARRIER,
    WAIT_OMP_IDLE,     /* only ever a kind of cost */
    WAIT_LINKED_KINDS, /* those above pass their cost to a cause */
    WAIT_INIT = WAIT_LINKED_KINDS,
    WAIT_FORK,
    WAIT_LIFE,  /* for a pthread's creation or its end */
    WAIT_MUTEX, /* these and the rest are blamed without links */
    WAIT_RWLOCK,
    WAIT_RUNTIME_LOCK,
    WAIT_THREAD_BARRIER,
    WAIT_JOIN, /* of threads that have ended, for the rest of their batch */
    WAIT_OMP_CRITICAL,
    WAIT_OMP_LOCK,
    WAIT_OMP_TEAM, /* see lulls.h */
    WAIT_KINDS
};

static inline bool wait_is_for_thread(enum wait_kind kind)
{
    return kind == WAIT_OMP_BARRIER || kind >= WAIT_MUTEX;
}

static inline bool wait_is_for_lock(enum wait_kind kind)
{
    return kind >= WAIT_MUTEX && kind != WAIT_THREAD_BARRIER && kind != WAIT_JOIN;
}

struct wait_facts {
    enum metric wait, short_term, long_term;
    enum metric indirect, propagating; /* of point-to-point waits only */
};

extern const struct wait_facts wait_kinds[WAIT_KINDS];
