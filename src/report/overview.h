/* The few figures and sentences that sum up a run, for the summary and for JSON. */
#pragma once

#include "analysis/profile.h"

#include <stdio.h>

/* With fewer, shares of time say little. */
enum { FEW_SAMPLES = 25 };

enum time_use {
    USE_COMPUTING,
    USE_WAITING,
    USE_COMMUNICATING,
    USE_MPI_START,
    USE_IO,
    USE_OFF_CPU,
    USE_OPENMP,
    USE_IDLE,
    USE_COUNT
};

/* What a path does for its subject. */
enum chore {
    CHORE_NONE,
    CHORE_IO,
    CHORE_TEXT, /* the runtime's formatted output and input, short of the calls that move it */
    CHORE_SLEEP,
    CHORE_COUNT
};

/* Where a call path's time is best said to be spent. */
struct subject {
    uint32_t path;   /* its innermost function that is not the language's or the system's */
    uint32_t source; /* that or the nearest caller with a source line, or a call's caller; or
                        PATH_ROOT */
    enum chore chore;
    uint32_t family; /* the plain path that stands for this one, at any depth of a recursion and
                        through any frames of a runtime */
};

struct hot_spot {
    struct subject subject; /* with the line that takes most */
    double seconds, critical_seconds;
};

enum finding_kind {
    FINDING_CODE,       /* one function */
    FINDING_EVERYTHING, /* more of everything under a function */
    FINDING_OFF_CPU,
    FINDING_SERIAL,      /* a function that a master runs while its threads idle */
    FINDING_SHARED_CORE, /* these three are about placement, and name no code */
    FINDING_BUSY_CORE,
    FINDING_SLOW_HOST,
};

/* One kind of bad placement, over all hosts. */
struct trouble {
    enum finding_kind kind;
    id_array processes; /* sorted */
    uint32_t thread_count, host_count;
    const char *host; /* this and the next are the worst case's */
    struct placement cpus;
    double amount; /* the share of time spent in line for a core; or how many times slower */
};

/* What fixing a finding is taken to mean. */
enum remedy {
    REMEDY_NONE, /* its gain is not known */
    REMEDY_SHARE,
    REMEDY_OVERLAP,
    REMEDY_PROGRESS,
    REMEDY_HIDE_IO,
    REMEDY_NO_TEXT,
    REMEDY_NO_SLEEP,
    REMEDY_PARALLELISE,
    REMEDY_REMOVE,
    REMEDY_UNLOCK,
    REMEDY_STAY_ON_CPU, /* these three name no code */
    REMEDY_OWN_CORE,
    REMEDY_EQUAL_HOSTS,
};

/* One cause of waiting, over all ranks. */
struct finding {
    enum finding_kind kind;
    struct subject subject; /* with the line that has most blame */
    double seconds, direct_seconds;
    double chore_seconds[CHORE_COUNT];    /* parts of it, as the next two are */
    double sender_seconds, stall_seconds; /* for late senders; for peers to call MPI again */
    double samples;
    id_array processes; /* those that cause most of it, sorted */
    id_array threads;   /* likewise, in any of those; empty unless threads wait for threads */

    /* Where most of the waiting is. */
    uint32_t waiting_path;
    enum wait_kind wait;
    uint32_t victim, victim_count;

    enum remedy remedy;
    double gain; /* seconds by which the remedy would shorten the run */
};

static inline bool finding_sleeps(const struct finding *finding)
{
    return finding->chore_seconds[CHORE_SLEEP] > finding->seconds / 2;
}

struct overview {
    const char *program;
    uint32_t recorded_ranks, other_processes;
    double seconds;        /* from the first start to the last end */
    struct excerpt window; /* these two if the trace is an excerpt */
    double whole_seconds;
    double samples, calls, mpi_calls;
    double total, uses[USE_COUNT]; /* seconds, summed over locations */
    double working;                /* the total less the start and end of MPI */
    double mpi_io;                 /* the part of I/O that is in MPI's calls */
    double critical_seconds;
    bool has_pipeline;                /* its processes feed each other through pipes */
    ARRAY(struct finding) findings;   /* largest first */
    ARRAY(struct hot_spot) hot_spots; /* likewise; waiting is left out */
    ARRAY(struct trouble) troubles;
    ARRAY(const char *) notes; /* on what is missing */
};

struct overview overview_of(const struct profile *profile);

/* The same without the notes. */
struct overview overview_of_findings(const struct profile *profile, const struct subject *subjects);

/* Helper threads and processes mostly sleep. Their time off the CPU is nobody's loss, and is left
 * out of the figures for people, as is any thread's wait for a condition or for another's end. Rows
 * must be asked about in order; `location` starts at 0. */
bool row_is_idle_helper(const struct profile *profile, const struct row *row, size_t *location);

/* Prints nothing unless I/O takes a good part of the time. */
void print_counters(FILE *out, const struct profile *profile);
void print_files(FILE *out, const struct profile *profile, const struct overview *overview);

/* A line or two, or "" if the run has no such figures. */
const char *words_efficiency(const struct profile *profile, const struct overview *overview);

static inline bool gain_is_nothing(double gain, double run_seconds)
{
    return gain <= 0.001 * run_seconds;
}

/* "sharing this work evenly would save 0.68 s, 21% of the run", or "" if that is not known. */
const char *words_gain(const struct overview *overview, const struct finding *finding);

bool is_mpi_io(const struct call_tree *tree, uint32_t path);

/* The C library, a compiler's own libraries, and the like. */
bool is_runtime_module(const char *path);

/* A source file of the compiler, the system or an installed Python package. */
bool is_installed_source(const char *file);

/* The nearest caller that has a line of the program; else any line; else the nearest. */
uint32_t caller_with_line(const struct call_tree *tree, uint32_t path);

/* For choosing the line to show. Clang gives none to code that it has merged or moved, and a lesser
 * line of the function tells more than that. */
double subject_weight(const struct call_tree *tree, struct subject subject, double seconds);

/* By path. */
struct subject *subjects_find(const struct trace *trace);

void findings_find(struct overview *overview, const struct profile *profile,
                   const struct subject *subjects);

/* By path: whether its time is that of the finding's function. Callees count only for a finding
 * that is about them too. */
bool *finding_paths(const struct call_tree *tree, const struct subject *subjects,
                    const struct finding *finding);

/* A worker that is slow to start was asleep, or had no core. */
static inline bool role_is_absence(enum role role)
{
    return role == ROLE_OFF_CPU || role == ROLE_OMP_FORK;
}

/* What a row adds to the time that is not waiting. */
static inline double row_busy_seconds(const struct row *row)
{
    return row->metric == METRIC_TIME             ? row->value
           : unit_of(row->metric) == UNIT_WAITING ? -row->value
                                                  : 0;
}

/* Asks for a scenario for each finding. Analysed with it, a profile has their gains. */
extern const struct planner gains_planner;
void gains_attach(struct overview *overview, const struct profile *profile,
                  const struct subject *subjects);

/* The first needs nothing of the overview, and the second calls it. */
void notes_find_gaps(struct overview *overview, const struct profile *profile);

/* Of those, only what could not be read. */
void notes_find_unread(struct overview *overview, const struct trace *trace);

/* Adds notes on losses that are no wait state. */
void hints_find(struct overview *overview, const struct profile *profile,
                const struct subject *subjects);

void notes_find(struct overview *overview, const struct profile *profile,
                const struct subject *subjects);
