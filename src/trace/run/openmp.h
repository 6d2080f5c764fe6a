/* What the reader of OpenMP's marks gathers, stream by stream, and what is made of it once the
 * whole process is read: a thread's own records say nothing of when or where its master forked. */
#pragma once

#include "trace/run/reading.h"

/* A team as its master saw it. */
struct fork {
    uint32_t team; /* among the process's, plus 1; 0 if the master's records are missing */
    uint32_t path; /* raw, of the function that forked */
    uint32_t part; /* in which the master was a worker meanwhile, or NONE */
    ticks time, join;
};

/* A worker's part in a team, by its events. */
struct part {
    uint32_t thread, fork;
    uint32_t first; /* the enter of its call that stands for the fork */
    uint32_t last;  /* the leave of its last barrier, or NONE */
};

/* An acquisition or a release. */
struct lock_use {
    ticks time;
    uint32_t thread, detail;
};

struct openmp_thread {
    uint32_t part;  /* the worker's present one plus 1, or 0 */
    id_array forks; /* those that it has not joined */
};

struct openmp_reading {
    SERIAL_TABLE(struct fork) forks; /* by image and number */
    ARRAY(struct part) parts;        /* a thread's are in order */
    ARRAY(struct lock_use) lock_uses;
    TABLE(struct openmp_thread) threads;
};

/* Lays each worker's time out between its teams' forks and joins, and hangs its paths under the
 * forks'. */
void openmp_place_workers(struct reading *reading, struct openmp_reading *openmp);

/* For a thread that ceases to trace. It will miss barriers, so later ones cannot be matched with
 * those of the teams that it is in. */
void openmp_leave_teams(struct reading *reading, ticks time);
