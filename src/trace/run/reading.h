/* The state of turning one process's records into events. Calls and samples are read in events.c,
 * messages in messages.c, and each family of marks in a file of its own. */
#pragma once

#include "trace/run/control.h"
#include "trace/run/reader.h"

struct request {
    uint32_t end;
    bool is_started;
    enum direction direction;
    uint32_t communicator, peer, tag;
    uint32_t thread, collective; /* if it is a collective's: its place among the thread's, plus 1 */
};

/* The completion of a request that a thread of a later stream started. */
struct early_completion {
    uint32_t thread, event, request;
};

/* A path record. */
struct path_step {
    uint32_t parent, module;
    uint64_t address;
    bool is_link;
};

struct reading {
    struct run *run;
    struct process *process;
    struct run_process *source;
    struct map threads; /* image and number; every image's first thread is thread 0 */

    const struct image *image;
    struct {
        struct map pages; /* of numbers, which have gaps */
        uint64_t last_page;
        size_t last_first; /* where its places begin */
        id_array places;
        ARRAY(struct request) values;
        id_array spare; /* those of requests that have started and finished */
    } requests;
    ARRAY(struct early_completion) early;
    bool has_left_job; /* some message has */

    id_array paths, sites;         /* raw paths, by the stream's numbers */
    ARRAY(struct path_step) steps; /* likewise, if the log has links; see raw_path_of */
    id_array pending_paths;

    struct location *location; /* NULL between threads */
    ticks cpu_origin, last_reading;

    bool in_call, call_has_failed;
    uint32_t call_path;
    bool was_polled; /* the call stands for a loop in which it first failed */
    ticks enter;
    ticks leave;                   /* once it is known */
    ARRAY(struct log_record) held; /* what lies in the open call */

    struct control_reading control;
    void *states[MARK_FAMILIES]; /* each family's own */
};

static inline uint32_t raw_path(struct reading *reading, uint32_t parent, uint32_t module,
                                uint64_t address)
{
    return map_intern(&reading->source->raw_paths, pair(parent, module), address);
}

/* Operations have no time of their own. What starts does so at its call's enter, and what finishes
 * at the leave. */
void run_add_start(struct reading *reading, const struct log_record *record, ticks time);
void run_add_finish(struct reading *reading, const struct log_record *record, ticks time);

/* Drops from the open call what it was to start. */
void run_forget_starts(struct reading *reading);

/* For a mark on what went by while the thread was stopped. Its `[stopped]` call is open. */
void run_add_missed(struct reading *reading, const struct log_record *mark);

/* Before a thread's end: what its counters gained unread, if another thread ended the image. */
void run_add_last_growths(struct reading *reading, uint32_t thread);

/* One that is under way, or NULL. */
const struct request *run_find_request(struct reading *reading, uint64_t number);

/* At the end of an image. */
void run_resolve_requests(struct reading *reading);

/* To add a family of marks, write its file and list it in marks.def. */
struct mark_reader {
    size_t state_size; /* for each process; it starts as zeros */
    /* Marks come in order. One in a call comes once the call is entered and its leave is known. */
    void (*take)(struct reading *, void *state, const struct log_record *);
    /* If the process had any of these marks: once it is read, and before its threads are put in
     * order of creation. May be NULL. */
    void (*finish)(struct reading *, void *state);
};

#define MARKS(family, name) extern const struct mark_reader name##_marks;
#include "trace/run/marks.def"
#undef MARKS
