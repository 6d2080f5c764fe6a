/* Records the software-defined events that a program publishes. Its own libsde, whichever that is,
 * still gets every call and is never asked anything, so a tool in the program reads what it would
 * have read. Updates are charged to their call paths, registered variables are looked at from time
 * to time, and callbacks run only in a copy of the process.
 *
 * These are the hooks of the recorder's life cycle. They do next to nothing in other programs. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct thread;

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
