/* Samples each thread on its own CPU time, which interrupts no sleep. */
#pragma once

#include "record/thread.h"

/* A period of 0 is the default. */
bool sampler_install(const struct settings *settings);

/* Each is for the calling thread. */
void sampler_begin_thread(struct thread *thread);
void sampler_end_thread(struct thread *thread);

/* Writes a sample for a held thread: inside its call if it is in one, else on the path. */
void sampler_write(struct thread *thread, uint32_t path);
