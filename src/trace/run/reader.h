/* Reads a run directory into a trace, in steps that have a file each. */
#pragma once

#include "format/log_reader.h"
#include "trace/workers.h"

void run_read(struct trace *trace);

/* One log: a process from its start or an exec, to its end or the next. */
struct image {
    const char *path;
    const struct log *log;
    const struct log_process *facts;
    uint64_t checksum; /* that it had when `record` ended, or 0 */
    enum fate fate;
    ticks end_ns; /* as the facts have it, or later if the image is known to have lived on */
    uint32_t *communicators; /* the trace's ids, by the log's */
    id_array sde_counters;   /* the trace's ids or NONE, by the log's events */
    uint32_t *counters;      /* the trace's ids, by the log's */
    uint32_t *modules;       /* the run's ids, by the log's */
};

struct job {
    uint32_t size;
    uint32_t *processes; /* by rank */
};

/* A path as recorded is a chain of addresses, which may end in a call. Each is a key of a map:
 * pair(parent, module) and the address, or pair(parent, RAW_CALL) and the call's name. Under
 * pair(parent, RAW_FORK) comes the whole stack of a worker of the team that `parent` forked. */
enum { RAW_CALL = NONE - 1, RAW_FORK = NONE - 2 };

/* From agents: pair(parent, RAW_LOGICAL) and a logical frame's number, and pair(parent, RAW_NOTE)
 * and the text, among the call names, that the parent's last frame is to show. */
enum { RAW_LOGICAL = NONE - 16, RAW_NOTE = NONE - 17 };

/* From agents: RAW_ORIGIN and an index into the process's origins, whose path takes the
 * place of the parent; and RAW_RUNTIME and the name, among the call names, of the runtime's frames.
 * The address under a RAW_FUNCTION stands for its function alone. */
enum { RAW_ORIGIN = NONE - 3, RAW_RUNTIME = NONE - 4, RAW_FUNCTION = NONE - 5 };

/* These are made of other raw paths, and named after them. */
enum {
    RAW_IN_REGION = NONE - 8, /* pair(path, this) and a region: the path with its regions put in */
    RAW_REGION = NONE - 9,    /* pair(LOG_PATH_ROOT, this) and a region: its own frame */
    RAW_KERNEL = NONE - 10,   /* pair(path, this) and a path: the kernel, between these samples */
};

/* A region of nacre.h. */
struct raw_region {
    uint32_t around;     /* an earlier region, or NONE */
    uint32_t depth;      /* from 1 */
    uint32_t begin, end; /* the raw paths of the callers */
    const char *name;
};

struct run_process {
    struct image *images; /* in order of time */
    uint32_t image_count;
    uint32_t job;         /* or NONE */
    struct map raw_paths; /* numbered like a log's: LOG_PATH_ROOT, LOG_PATH_PARTIAL, the rest */
    struct strings call_names;
    struct map logical_frames; /* pair(function, file) and pair(agent, line), among those names */
    ARRAY(struct raw_region) regions;
    TABLE(uint32_t) origins; /* raw paths, by image and place */
    uint32_t *paths;         /* the tree's ids, by raw path */
};

struct run {
    struct trace *trace;
    ARRAY(struct image) images;
    ARRAY(struct job) jobs;
    uint64_t claimed_ranks;              /* in all of them */
    uint32_t world;                      /* the job whose ranks are the trace's */
    ARRAY(struct run_process) processes; /* by the trace's ids */
    ARRAY(struct log_module) modules;
    struct map windows; /* numbered like the trace's, by their communicators */
};

void run_check_inventory(struct run *run);
void run_find_fate(struct image *image);
void run_find_processes(struct run *run);
void run_identify_communicators(struct run *run);
void run_define_sde(struct run *run);
void run_number_counters(struct run *run);
void run_read_events(struct run *run, struct process *process);
void run_find_helpers(struct run *run);
void run_line_up_clocks(struct run *run);
void run_name_paths(struct run *run);
