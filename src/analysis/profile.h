/* The result of the analysis: a value for each metric, call path and location. Every report is a
 * view of it. */
#pragma once

#include "analysis/metrics.h"
#include "analysis/scenario.h"
#include "analysis/sde.h"
#include "trace/excerpt.h"

/* Seconds, bytes or a count, exclusive of the path's children. */
struct row {
    enum metric metric;
    uint32_t path, process, thread;
    double value;
};

/* The delay costs again, by the call in which the waiting took place. */
struct blame {
    uint32_t path, process, thread; /* the cause */
    uint32_t waiting_path;
    enum wait_kind kind;
    uint32_t victim, victim_count; /* the lowest process that waited there, and how many did */
    uint32_t samples;              /* of the cause */
    bool is_spread;                /* nothing in the cause or under it stands out from the noise */
    double seconds;
    double direct_share; /* the rest is waiting that the victims caused in turn */
};

struct profile_location {
    uint32_t process, thread;
    enum location_kind kind;
    double begin, end;   /* seconds on the trace's clock */
    bool is_participant; /* a process's first thread, or one that synchronises with others */
    double cpu_seconds;
    struct placement placement;
};

enum stance { STANCE_ENDED, STANCE_IN_CALL, STANCE_POLLING, STANCE_OUTSIDE, STANCE_UNTRACED };

/* Where a thread of a job that has not ended stands. */
struct standing {
    uint32_t process, thread;
    enum fate fate;
    enum stance stance;
    uint32_t path;           /* of the call; outside calls, the last that is known */
    double since, last_seen; /* seconds on the trace's clock */
    awaited_array messages;  /* whose other end has not been started */
    id_array missing;        /* from its collective; those who wait there share the list */
};

typedef ARRAY(struct standing) standing_array;

/* POP's figures, as fractions. The first is the product of the other three. */
struct efficiency {
    uint32_t threads; /* that they are taken over; 0 if there are no figures, as for a serial run */
    double parallel, load_balance, serialisation, transfer;
    double seconds, ideal_seconds; /* from MPI_Init to MPI_Finalize; the same on an ideal network */
};

/* Over all processes. */
struct file_use {
    const char *name;
    double seconds; /* less the time in which helpers wait for input */
    double bytes_read, bytes_written;
};

typedef ARRAY(struct file_use) file_array;

/* What one thread did to another process. */
struct traffic {
    uint32_t process, peer;
    uint64_t messages, bytes; /* sent */
    uint64_t one_sided_bytes; /* put or got */
    ticks waiting;            /* for it */
};

/* See chronicle.h. */
struct chronicle {
    packet lanes;
    ARRAY(struct traffic) traffic;
};

struct profile {
    const struct trace *trace;
    const struct chronicle *chronicle; /* NULL unless the trace wants one */
    ARRAY(struct row) rows;            /* by location */
    ARRAY(struct blame) blames;
    ARRAY(struct profile_location) locations; /* those that have events */
    file_array files;                         /* the most time first */
    standing_array standings;                 /* by location; empty if the job has ended */
    enum fate job_fate;                       /* it runs while any rank does */
    id_array fates[FATE_COUNT];               /* the processes that have each */
    uint64_t flaws[FLAW_COUNT];
    struct sde_results sde;
    struct efficiency efficiency;
    /* By path, in squared samples: how far sampling may have put its function's time off. Those of
     * a function's lines add up. NULL if the trace is not sampled. */
    const double *variances;
    double blind_share; /* of the computation: what the samples have missed, beyond chance */
    const struct planner *planner;
    ARRAY(double) gains; /* by the planner's scenario: the seconds that the run would save */
};

/* A thread that may be there only to serve others, and idle without loss. */
static inline bool thread_is_helper(const struct trace *trace, uint32_t process,
                                    bool is_participant)
{
    return !is_participant || trace->processes.at[process].is_helper;
}

/* Uses up the trace's events, and keeps its definitions. Only the leading worker's profile has
 * contents. Runs under the guard of the trace's heap. `excerpt` is NULL for the whole run, and
 * `planner` if there is nothing to predict. */
struct profile *analyse(struct trace *trace, const struct excerpt *excerpt,
                        const struct planner *planner);
