/* What the steps of the analysis share. They run in the order of their declarations below, and all
 * times are in ticks until the profile is gathered. */
#pragma once

#include "analysis/profile.h"
#include "trace/matching.h"

/* What a location does for a stretch of time: a call path if that is known, and else a pool of
 * samples, numbered after the paths. */
typedef uint32_t activity;

/* Some of a pool's samples, and where they fell. */
struct share {
    uint32_t path, count;
    double part; /* of the pool's time */
};

struct shares {
    struct share *at;
    size_t count;
};

/* The samples of similar bursts. With none, it has one share for its best guess. */
struct pool {
    uint32_t before, after; /* the paths of the calls around the bursts; PATH_ROOT for none */
    uint32_t family;        /* pools with the same calls and family lend each other samples */
    uint32_t samples;
    double worth; /* as many evenly weighted samples would be as precise */
    double blind; /* the part of its time that the samples have missed, beyond what chance does */
    struct shares shares;
};

/* What an EVENT_BURST refers to. */
struct burst {
    uint32_t pool;
    uint32_t off_cpu_path;
    ticks off_cpu;
};

/* With whom a point synchronises. */
enum scope {
    SCOPE_PROCESS,
    SCOPE_GROUP,
    SCOPE_TEAM, /* of threads in this process */
    SCOPE_ROOT, /* a process that only gathers: this bounds the intervals of N-to-1 waits alone */
};

/* A moment at which a location was in step with its partners. */
struct point {
    uint32_t event, call;
    uint32_t partner : 30;
    enum scope scope : 2;
    uint32_t
        tail; /* the part of the call that belongs to the time after the point; see tail_kept */
};

/* All that an interval needs to know of the point at which it begins. */
struct opening {
    uint32_t call; /* NONE at the location's start */
    uint32_t tail;
};

/* A point at which the location waited, or that the critical path must stop at for other reasons.
 */
struct wait {
    ticks length;
    uint32_t event, call, path;
    struct place cause;
    uint32_t link;  /* among those of the cause's location, or NONE */
    uint32_t costs; /* of the later waits that this one caused: a list in analysis.costs */
    uint8_t kind;
    bool is_silent; /* no metric shows it, so it passes on costs but has none of its own */
    bool keeps_threads_idle;
    bool is_awaited; /* its link has inner waits, which need its costs */
};

/* A wait, as its cause sees it. */
struct link {
    const uint8_t *request; /* see links.h */
    uint32_t event;
    struct opening start;
    uint32_t first_wait, end_wait; /* the inner waits */
    uint32_t costs;                /* NONE until the waiter has told them */
    double total;                  /* excess work plus inner waits; set if there are any of those */
};

struct cost {
    double amount;
    uint32_t next; /* 0 ends the list */
    enum wait_kind kind;
};

/* A stretch in which a thread of a team has work to do, by its first and last events. */
struct shift {
    uint32_t first, last;
};

struct amount {
    enum metric metric;
    uint32_t path;
    double value;
};

typedef ARRAY(struct amount) amount_array;

/* The analysis of one location. */
struct timeline {
    struct location *location;
    uint32_t process, thread;
    sum_table values;     /* by metric and path */
    amount_array settled; /* more of those, which are complete and so need no index */
    ARRAY(struct burst) bursts;
    ARRAY(struct point) points; /* these three are in order of their events */
    ARRAY(struct wait) waits;
    ARRAY(struct link) links;
    wide_table tails;
    struct point last_point; /* the others go once the links are made; its event is 0 for none */
    ARRAY(struct blame) blames;
    ARRAY(struct shift) shifts;
    uint32_t idlers;     /* the threads that idle while this one runs alone */
    struct diary *diary; /* see chronicle.h; usually NULL */
    struct checkpoints *checkpoints;
    struct course *course; /* see course.h */
    bool is_participant;
};

struct analysis {
    struct trace *trace;
    struct matching *matching; /* the patterns use it up */
    struct timeline *
        *timelines;         /* by process and thread, for the processes that this worker owns */
    uint32_t outside_calls; /* a path */
    ARRAY(struct pool) pools;
    double *variances; /* these two as in the profile */
    double blind_share;
    ARRAY(struct cost) costs;
    struct efficiency efficiency;
    file_array files;
    struct sde_results sde;
    standing_array standings;
    enum fate job_fate;
    struct tally *tallies; /* scratch; see spans.h */
    struct sums *sums;     /* and sums.h */
};

void bursts_join(struct analysis *analysis);
void times_count(struct analysis *analysis);
void standings_find(struct analysis *analysis);
void patterns_replay(struct analysis *analysis);
void files_count(struct analysis *analysis);
void sde_find(struct analysis *analysis);
void efficiency_find(struct analysis *analysis);
void standings_count_waiting(struct analysis *analysis);
void delays_find(struct analysis *analysis);
void joins_blame(struct analysis *analysis);
void critical_path_find(struct analysis *analysis);
void impact_find(struct analysis *analysis);
void courses_complete(struct analysis *analysis);
struct profile *profile_gather(struct analysis *analysis);

/* After the profile is gathered: completes its efficiency, and adds the gains. */
void forecasts_make(struct analysis *analysis, struct profile *profile,
                    const struct planner *planner);
void efficiency_complete(struct efficiency *efficiency, double ideal_seconds);

#define EACH_TIMELINE(timeline, analysis, of)                                                      \
    for (struct timeline * (timeline) = (analysis)->timelines[(of)->id];                           \
         (timeline) < (analysis)->timelines[(of)->id] + (of)->threads.count; (timeline)++)

static inline struct timeline *timeline_at(const struct analysis *analysis, struct place place)
{
    return &analysis->timelines[place.process][place.thread];
}

/* What is not positive adds nothing. */
static inline void timeline_add(struct timeline *timeline, enum metric metric, uint32_t path,
                                double value)
{
    if (value > 0)
        *ENTRY(timeline->values, metric, path) += value;
}

/* The same for a metric and path that nothing else adds to. */
static inline void timeline_settle(struct timeline *timeline, enum metric metric, uint32_t path,
                                   double value)
{
    if (value > 0)
        PUSH(timeline->settled, (struct amount){metric, path, value});
}

/* NULL for a call path. */
static inline const struct pool *pool_of(const struct analysis *analysis, activity what)
{
    size_t paths = analysis->trace->tree.paths.count;
    return what < paths ? NULL : &analysis->pools.at[what - paths];
}

/* A call path is all its own share, which is put in `only`. */
static inline struct shares shares_of(const struct analysis *analysis, activity what,
                                      struct share *only)
{
    const struct pool *pool = pool_of(analysis, what);
    *only = (struct share){what, 0, 1};
    return pool ? pool->shares : (struct shares){only, 1};
}
