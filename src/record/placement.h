/* Records which CPUs a thread may use, and how much it has to share them. All of it is safe in a
 * signal handler, and needs the thread held. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct placement_watch {
    uint64_t begin_ticks, due_ticks;
    int64_t absent_ns; /* the wall clock less the CPU clock, at the last sample */
    long switches;
    bool was_absent; /* since the last look */
};

struct thread;

void placement_begin(struct thread *thread);

/* After each sample. */
void placement_watch(struct thread *thread, uint64_t ticks, uint64_t cpu_ns);

void placement_end(struct thread *thread);
