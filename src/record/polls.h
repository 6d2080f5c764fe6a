/* Folds a run of calls that did nothing, such as failed polls, into one record for each site. A
 * run ends at any other record, so it holds no sample. The thread is held throughout. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { RUN_MOST_SITES = 16 };

/* A mark whose amounts add up over the folded calls of one site and key. */
struct poll_sum {
    uint32_t mark; /* its kind, or 0 for none */
    uint32_t key;
    uint64_t amount;
};

/* Reading the clock twice would cost a tight loop as much as its polls do. So there it is read
 * about once a microsecond, and the polls in between, all from one site, are only counted. */
struct poll_stride {
    uint32_t length, left;    /* in polls */
    struct polled_site *site; /* of the last poll in the run */
};

struct poll_run {
    uint32_t site_count;
    struct poll_stride stride;
    bool works_between;         /* of the last long step that was timed: it was no poll */
    uint32_t guess_count;       /* of long steps that were not */
    uint64_t timed_until_ticks; /* no stride begins before */
    uint64_t since_gap;         /* polls, whichever runs they fell in */
    uint64_t begin_ticks, end_ticks;
    uint64_t work_ticks; /* in long steps between its polls */
    struct polled_site {
        struct site *site;
        uint64_t count, inside_ticks;
        struct poll_sum sum;
    } sites[RUN_MOST_SITES];
};

struct log_writer;
struct thread;

/* Ends the thread's present call, and adds it to the run. */
void polls_fold(struct thread *thread);

/* Before a poll that has succeeded is entered: see polls.c on gaps. */
void polls_end(struct thread *thread);

/* The same for a call that has not been entered, and has a sum. */
void polls_fold_sum(struct thread *thread, struct poll_sum sum);
void polls_write_sum(struct log_writer *writer, struct poll_sum sum);

/* Writes the run, if there is one. */
void polls_flush(struct thread *thread);
