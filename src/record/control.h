/* Decides whether a thread traces, profiles or is stopped. Stopping and starting are the process's
 * affair, but only a thread may write to its stream, so each catches up at its next call or sample.
 * A call ends in the mode in which it began. The thread is held throughout. */
#pragma once

#include "format/control_marks.h"
#include "launch/settings.h"

#include <stdbool.h>

struct thread_control {
    enum thread_mode mode;
    uint32_t edges_seen;
    uint64_t mode_ticks;  /* of the last mark of a mode */
    uint64_t event_ticks; /* of the last event that left no record */
};

/* Until this is set, and but for the size limit, every thread traces. */
extern bool control_is_in_use __attribute__((visibility("hidden")));

struct thread;
struct call_type;

void control_start(const struct settings *settings);

/* For nacre_stop and nacre_start. */
void control_set_stopped(bool stopped);

void control_begin_thread(struct thread *thread);
void control_end_thread(struct thread *thread);

/* Outside calls. Returns false if the log had no room, and then nothing may be recorded. */
bool control_catch_up(struct thread *thread);

/* The end of call_begin, where the thread may not be tracing. Returns whether it is in a call. */
bool control_begin_call(struct thread *thread, struct call_type *type);

/* Ends a call that is CALL_UNTRACED. */
void control_leave_call(struct thread *thread);

/* In such a call. */
void control_sample_call(struct thread *thread, uint64_t samples);
