/* Reads one log: what one process image recorded, whole, cut short or still growing. The reader
 * hides the encoding and the clock, and checks every id that it hands out. */
#pragma once

#include "base/error.h"
#include "format/calls.h"
#include "format/marks.h"

#include <stddef.h>
#include <stdint.h>

#define LOG_NONE UINT32_MAX

struct log_module {
    const char *path;
    const char *key; /* names the file's contents: the build id in hexadecimal, if it has one */
    bool is_program;
    bool is_recorder; /* one of Nacre's own libraries */
    bool has_links;   /* it is no file, and its addresses are those of format/logical_paths.h */
};

struct log_logical_frame {
    const char *agent; /* empty for what an agent blames, or else ORIGIN_OF_LOCKS */
    const char *function, *file;
    uint32_t line;
    uint64_t module, offset; /* its logical instruction pointer */
};

/* CODE_BLOCK_BYTES of a module, in which some path has an address. It may be listed again. */
struct log_code_block {
    uint32_t module;
    uint64_t address;
};

struct log_call {
    const char *name; /* "MPI_Recv" */
    enum call_family family;
};

struct log_counter {
    const char *name, *unit, *description;
};

/* What a counter grew by between a thread's last reading and the end of the image. */
struct log_last_growth {
    uint32_t thread, counter;
    int64_t amount;
};

/* Ranks in MPI_COMM_WORLD: first, first + stride, and so on. */
struct log_rank_range {
    uint32_t first, count;
    int32_t stride;
};

struct log_group {
    const struct log_rank_range *ranges;
    uint32_t range_count;
};

/* Communicators are numbered in the order in which the process made them. */
struct log_communicator {
    uint32_t parent;         /* an earlier one, the same on all members, or LOG_NONE */
    struct log_group local;  /* in rank order; empty if a member is outside MPI_COMM_WORLD */
    struct log_group remote; /* empty but for an inter-communicator */
    bool is_window;          /* it was defined only to give a window its identity */
};

/* See sde_marks.h. Whoever knows its kind must check its numbers. */
struct log_sde_fact {
    uint64_t kind, event, numbers[2];
    const char *text;
};

enum log_ending {
    LOG_UNFINISHED, /* killed, or still running */
    LOG_EXITED,
    LOG_EXECED,
};

struct log_process {
    const char *host;
    const char *program; /* the path of the executable */
    const char *job;     /* equal for the ranks of one MPI job; empty without a launcher */
    uint32_t pid, parent_pid;
    uint64_t birth;       /* with host and pid, equal for the images of one process across exec */
    uint64_t begin_ns;    /* when this image started, on the clock of the records */
    uint64_t realtime_ns; /* the same moment on CLOCK_REALTIME */
    uint64_t end_ns;      /* the last moment at which it is known to have lived */
    enum log_ending ending;
    uint32_t rank, world_size; /* from MPI if uses_mpi, else from the launcher, else LOG_NONE */
    bool uses_mpi;             /* MPI_Init returned */
    const char *unknown_mpi;   /* the path of an MPI library that ran unrecorded, or NULL */
    uint64_t dropped_samples, dropped_calls;
    bool reached_limit;        /* the trace stopped at the size limit, and samples went on */
    int write_errno;           /* why the log could not grow, or 0 */
    bool became_launcher;      /* having done next to nothing */
    bool is_gone;              /* a courier saw it end or die */
    uint64_t seen_realtime_ns; /* when a courier last looked, or 0 if it had none */
    bool damaged;              /* the file is shorter than it says, or a part makes no sense */

    const struct log_module *modules;
    const struct log_call *calls;
    const struct log_communicator *communicators;
    const struct log_sde_fact *sde_facts;
    const char *const *texts;
    const struct log_counter *counters;
    const struct log_last_growth *last_growths;
    uint32_t counter_count, last_growth_count;
    const struct log_logical_frame *logical_frames;
    const struct log_code_block *code_blocks;
    uint32_t code_block_count;
    const char *const *notes;
    uint32_t logical_frame_count, note_count;
    uint32_t sde_fact_count, module_count, call_count, communicator_count, text_count, stream_count;
};

/* Paths are numbered within a stream, in order of definition, after these two roots. */
enum { LOG_PATH_ROOT, LOG_PATH_PARTIAL, LOG_PATH_FIRST };

enum log_record_kind {
    /* Definitions, which have no time. */
    LOG_PATH, /* the next path number */
    LOG_SITE, /* the next site number, from 0 */

    /* A stream holds the whole lives of one or more threads, one after another. */
    LOG_THREAD_BEGIN,
    LOG_THREAD_END,
    LOG_SAMPLE,
    LOG_ENTER, /* calls never nest */
    LOG_LEAVE,
    LOG_MARK, /* in a call or outside; whoever knows its kind must check its numbers */

    /* Operations lie between an enter and its leave, and have no time of their own. None is
     * written for MPI_PROC_NULL. */
    LOG_SEND,         /* blocking, or started if it has a request */
    LOG_RECEIVE_POST, /* a non-blocking receive; peer and tag are LOG_NONE for wildcards */
    LOG_RECEIVE,      /* a blocking receive has finished; peer and tag are the real ones */
    LOG_PROBE,        /* a blocking probe has found a message; as LOG_RECEIVE */
    LOG_COMPLETE,     /* a request has finished; peer and tag are set if it had a wildcard */
    LOG_CANCELLED,    /* a request has finished, and moved no message */
    LOG_COLLECTIVE,
    LOG_POLLS, /* this call stands for a run of failed polls at one site */
};

#define LOG_NO_REQUEST UINT64_MAX

struct log_record {
    enum log_record_kind kind;
    uint64_t time_ns; /* CLOCK_MONOTONIC; never decreases within a stream */
    union {
        struct {
            uint32_t parent;
            uint32_t module;  /* or LOG_NONE: code in no file, at an absolute address */
            uint64_t address; /* in the module's ELF file; of a caller, inside its call */
        } path;
        struct {
            uint32_t path; /* ends in the function that made the call */
            uint32_t call;
        } site;
        struct {
            uint32_t number; /* from 0, in order of creation within the image */
            uint64_t cpu_ns; /* the thread's CPU clock */
        } thread;
        struct {
            uint32_t path; /* LOG_NONE inside a call */
            uint64_t cpu_ns;
        } sample;
        struct {
            uint32_t site;
        } enter;
        struct {
            uint32_t communicator, peer, tag; /* peer is a rank in the communicator */
            uint64_t bytes;                   /* of a send */
            uint64_t request; /* numbered from 0 within the process, or LOG_NO_REQUEST */
        } message;
        struct {
            uint32_t communicator, root; /* root is LOG_NONE where there is none */
            uint64_t bytes_sent, bytes_received;
        } collective;
        struct {
            uint64_t count;
            uint64_t inside_ns; /* how much of the run was spent in the polls themselves */
        } polls;
        struct {
            uint64_t kind;
            uint64_t numbers[MARK_MOST_NUMBERS]; /* 0 where there are fewer */
        } mark;
    };
};

struct log;
struct log_stream;

/* Reads the header and the process's definitions, and keeps no descriptor open. */
struct log *log_open(const char *path, struct error *error);

/* The same from a copy in memory, which does not count against the kernel's limit on mappings. */
struct log *log_open_copy(const char *path, struct error *error);
void log_close(struct log *log);

/* Once its streams have been read: gives back the pages that the file can bring again. */
void log_rest(const struct log *log);

/* Valid until log_close. */
const struct log_process *log_process(const struct log *log);

/* Of all its bytes, as an inventory has it. */
uint64_t log_checksum(const struct log *log);

/* For a time that a mark holds among its numbers. */
uint64_t log_ticks_to_ns(const struct log *log, uint64_t ticks);

/* Different streams may be read on different threads. */
struct log_stream *log_stream_open(const struct log *log, uint32_t index, struct error *error);
void log_stream_close(struct log_stream *stream);

/* Returns false at the end, or at the first record that makes no sense. */
bool log_stream_next(struct log_stream *stream, struct log_record *record);
bool log_stream_damaged(const struct log_stream *stream);

/* Whether that is why it stopped. */
bool log_stream_lacks_memory(const struct log_stream *stream);
