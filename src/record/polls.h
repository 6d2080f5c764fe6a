/* Folds a run of calls that did nothing, such as failed polls, into one record for each site. A
 * run ends at any other record, so it holds no sample. The thread is held throughout. */
#pragma once

#include <stdint.h>

enum { RUN_MOST_SITES = 16 };

struct poll_run {
    uint32_t site_count;
    uint64_t since_gap; /* polls, whichever runs they fell in */
    uint64_t begin_ticks, end_ticks;
    struct polled_site {
        const struct site *site;
        uint64_t count, inside_ticks;
    } sites[RUN_MOST_SITES];
};

struct thread;

/* Ends the thread's present call, and adds it to the run. */
void polls_fold(struct thread *thread);

/* Before a poll that has succeeded is entered: see polls.c on gaps. */
void polls_end(struct thread *thread);

/* Writes the run, if there is one. */
void polls_flush(struct thread *thread);
