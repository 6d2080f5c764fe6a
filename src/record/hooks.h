/* What the recorder's life cycle calls in the adapters. They define these, so that they include the
 * recorder and it does not include them. Each does next to nothing in a program without its use. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct thread;

/* adapters/posix: the streams of popen have a table of their own, which only such a stream leads
 * to. */
void streams_watch_pipes(FILE *stream);

/* adapters/sde */
extern bool sde_is_in_use __attribute__((visibility("hidden")));

/* For a held thread, if SDEs are in use. `path` is LOG_NONE for a sample inside a call. */
void sde_at_sample(struct thread *thread, uint32_t path, uint64_t ticks);
void sde_before_call(struct thread *thread);

void sde_release_thread(struct thread *thread);

/* Takes the last readings. */
void sde_at_end(void);

/* In the child of a fork. */
void sde_restart(void);

/* Around dlclose. The first returns what to pass to the second. */
bool sde_unload_begin(void);
void sde_unload_end(bool has_begun);

bool sde_is_wrapper(const void *address);
