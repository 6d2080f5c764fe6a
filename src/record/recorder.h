/* The life of a process image under the recorder: its start, its log, its forks and its end. */
#pragma once

#include "format/log_reader.h"
#include "format/log_writer.h"
#include "launch/injection.h"

extern struct log_file recorder_log __attribute__((visibility("hidden")));

/* Counts the logs that this memory has served: ids that were defined before a fork are void. */
extern uint32_t recorder_epoch;

/* Starts the recorder if nothing has yet, since other libraries' constructors run before ours.
 * False in a launcher, after a failure, and in a child that shares or has copied our memory without
 * fork: none of them may touch the log. It makes a system call. */
bool recorder_active(void);

/* What the programs that this one starts need. It is empty if we were given no run. */
const struct injection *recorder_injection(void);

/* The run directory, or "". A launcher has one too. */
const char *recorder_run(void);

/* Marks the image's end, and with it that of its threads. Records may still follow. */
void recorder_end(enum log_ending ending);

/* After an exec that failed. */
void recorder_resume(void);

static inline void recorder_drop_call(void)
{
    __atomic_fetch_add(&recorder_log.header->dropped_calls, 1, __ATOMIC_RELAXED);
}

static inline void recorder_drop_sample(void)
{
    __atomic_fetch_add(&recorder_log.header->dropped_samples, 1, __ATOMIC_RELAXED);
}

/* Puts a sentence among the report's notes. Safe in a signal handler. */
void recorder_note(const char *sentence);
