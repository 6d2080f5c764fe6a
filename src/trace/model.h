/* A trace in memory: the definitions, which every worker has, and the events of the processes that
 * this worker owns. All of it belongs to the heap under which it was read. */
#pragma once

#include "format/sde_marks.h"
#include "trace/call_tree.h"
#include "trace/events.h"

/* Messages on one channel arrive in the order in which they were sent. */
struct channel {
    uint32_t communicator, tag;
    uint32_t peer;      /* a process, or NONE if it is not in the trace */
    uint32_t peer_rank; /* in the communicator */
    enum direction direction;
};

enum end_flag {
    END_CANCELLED = 1,
    END_PROBE = 2,
    /* It stands for `bytes` messages that went by while its process was stopped. Whatever their
     * direction, its event is a receive request, which only the matching heeds. */
    END_MISSED = 4,
    END_FAR_MISSED = 8, /* its far end is one of those, or in another job */
};

/* One side of a message. */
struct message_end {
    uint32_t channel : 28; /* NO_CHANNEL for a receive whose source never became known */
    uint32_t flags : 4;
    uint32_t bytes; /* of a send; a wide number */
};

enum { NO_CHANNEL = (1 << 28) - 1 };

/* What is missing from a trace, or was mended in it. */
enum flaw {
    FLAW_DROPPED_SAMPLES,
    FLAW_DROPPED_CALLS,
    FLAW_UNFINISHED, /* these two count processes */
    FLAW_SIZE_LIMIT,
    FLAW_PROFILED, /* these four are 0 or 1 for a process */
    FLAW_STOPPED,
    FLAW_MISSED_WINDOWS,
    FLAW_RATE_REFUSED,
    FLAW_UNPAIRED_CALLS,
    FLAW_INCOMPLETE_COLLECTIVES,
    FLAW_COUNT
};

/* How a process stands when its trace is read. */
enum fate { FATE_ENDED, FATE_KILLED, FATE_UNKNOWN, FATE_RUNNING, FATE_COUNT };

/* The threads of one parallel region. */
struct thread_team {
    uint32_t master, fork; /* a thread, and its bound at the time of the fork */
    bool is_nested;
    bool is_unfinished; /* these two are known in a recorded run only */
    uint32_t size;
};

struct process {
    uint32_t id; /* the rank in MPI_COMM_WORLD; other processes follow the ranks */
    const char *program, *host;
    bool is_recorded;
    bool is_helper; /* it runs beside the ranks, is a script, or serves the program that started it
                     */
    uint32_t forked_by; /* its parent plus 1, if that runs the same program in a run of no ranks */
    uint32_t clock_before; /* it reads the clock of the process that has an id so much lower */

    /* Only on the worker that owns it. */
    ARRAY(struct location) threads;
    ARRAY(struct message_end) ends;
    wide_table wide;
    TABLE(struct channel) channels;
    TABLE(id_array) neighbours; /* by communicator: the ranks that it receives from */
    ARRAY(struct thread_team) teams;
    struct strings files;  /* that it reads or writes */
    struct map held_sends; /* see excerpt.h */
    enum fate fate;
    uint64_t flaws[FLAW_COUNT];
    ARRAY(const char *) notes; /* sentences on what could not be read */
};

struct member {
    uint32_t process, rank;
};

struct group {
    uint32_t size;
    const uint32_t *processes; /* by rank; NONE for one that is not in the trace */
    struct member *members;    /* by process */
};

struct communicator {
    uint32_t group;
    uint32_t other_group; /* of an inter-communicator, or NONE */
};

struct window {
    uint32_t communicator; /* NONE if it is not shared by ranks, like an accelerator's memory */
    const char *name;
};

/* Of a software-defined event. A group has no readings: its value follows from its members'. */
struct sde_traits {
    enum sde_form form;
    enum sde_operation operation;
    id_array members, groups; /* counters; no group holds itself */
};

struct counter {
    const char *name, *unit, *description;
    enum { COUNTER_TOTAL, COUNTER_INCREMENT, COUNTER_GAUGE } kind; /* what a reading is */
    struct sde_traits *sde;                                        /* or NULL */
};

/* The workers that share the analysis of one trace, each in a process of its own. */
struct team {
    uint32_t number, size;
    uint32_t size_on_host;
    unsigned processors; /* this worker's share of them */
    /* Sends out[w] to each worker w, and fills in[w] with what that worker sent here. */
    void (*exchange)(const packet *out, packet *in);
};

/* How far the work has come, for another thread to watch. */
struct work_meter {
    const char *_Atomic stage;
    _Atomic uint64_t done, total; /* within the stage; a total of 0 is unknown */
};

struct trace;

/* Is told about how much memory each process will take, before any events are read. It may fail. */
typedef void trace_admitter(const struct trace *trace, const uint64_t *need_bytes);

/* Which frames a recorded run's call paths have. */
enum path_view {
    PATHS_LOGICAL,  /* those that the programmer means */
    PATHS_PHYSICAL, /* those that were on the stack */
    PATHS_NOTES,    /* the notes of each bichord, named with their associations */
};

struct trace {
    const char *source; /* the path that it was read from */
    double ticks_per_second;
    bool is_sampled;
    bool has_one_clock;   /* all its processes are known to share it */
    bool wants_chronicle; /* asks the analysis for one */
    bool is_excerpt;
    bool skips_causes; /* its analysis is to find no delays, critical path or ideal time */
    struct period whole, excerpt; /* if it is one */
    struct call_tree tree;
    ARRAY(struct process) processes;
    uint32_t rank_count;
    uint32_t main_process; /* without ranks: the busiest long-lived program, or else 0 */
    ARRAY(struct group) groups;
    struct strings group_keys;
    ARRAY(struct communicator) communicators;
    uint32_t world; /* the ranks' communicator, or NONE */
    ARRAY(struct window) windows;
    ARRAY(struct counter) counters;
    struct strings notes; /* like a process's, but known to every worker */

    unsigned threads;
    unsigned
        step_threads; /* fewer for a small trace, unless the user chose; 0 until it is weighed */
    const struct team *team; /* NULL for a worker on its own */
    uint32_t first_owned, end_owned;
    struct work_meter *meter;
    trace_admitter *admit;
    enum path_view path_view;
};

struct trace_options {
    unsigned threads; /* 0: one for each processor */
    const struct team *team;
    struct work_meter *meter; /* these two may be NULL */
    trace_admitter *admit;
    enum path_view path_view;
};

/* Reads a run directory, or an OTF2 anchor file or its folder. Like all that follows, it must run
 * under a heap's guard. */
struct trace *trace_read(const char *path, const struct trace_options *options);

/* The first process that is known to read the same clock. */
static inline uint32_t process_clock(const struct process *process)
{
    return process->id - process->clock_before;
}

/* From its first event to its last. With none, it ends before it begins. */
struct period process_period(const struct process *process);

/* Tells the meter what the work does next. The words must be a constant. */
void trace_stage(const struct trace *trace, const char *stage, uint64_t total);

/* The rank of a process, or NONE. */
uint32_t group_rank(const struct group *group, uint32_t process);

static inline const struct group *trace_group_of(const struct trace *trace, uint32_t communicator)
{
    return &trace->groups.at[trace->communicators.at[communicator].group];
}

static inline uint32_t channel_find(const struct process *process, enum direction direction,
                                    uint32_t communicator, uint32_t peer, uint32_t tag)
{
    return map_find(&process->channels.map, pair(communicator, peer), pair(direction, tag));
}

/* What follows is for readers. */

struct trace *trace_new(const char *source, const struct trace_options *options);

/* Makes one software-defined event a member of another, unless that cannot be. */
void trace_join_sde(struct trace *trace, uint32_t group, uint32_t member, uint64_t operation);

/* Finds or adds a group, and copies its members. */
uint32_t trace_add_group(struct trace *trace, const uint32_t *processes, uint32_t size);

/* The process with that rank in the communicator, or in its remote group; else NONE. */
uint32_t trace_peer(const struct trace *trace, const struct process *process, uint32_t communicator,
                    uint32_t peer_rank);

uint32_t process_add_channel(const struct trace *trace, struct process *process,
                             enum direction direction, uint32_t communicator, uint32_t peer_rank,
                             uint32_t tag);
