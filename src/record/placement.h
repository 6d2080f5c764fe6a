/* Records which CPUs a thread may use, and how much it has to share them. All of it is safe in a
 * signal handler, and needs the thread held. */
#pragma once

#include <stdint.h>

struct placement_watch {
    uint64_t begin_ticks, due_ticks;
    long switches;
};

struct thread;

void placement_begin(struct thread *thread);

/* After each sample. */
void placement_watch(struct thread *thread, uint64_t ticks);

void placement_end(struct thread *thread);
