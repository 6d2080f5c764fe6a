/* Charges the counters of `record -e` to call paths. Each is read when it overflows or when the
 * thread is sampled, and what it has grown by goes to the code that is running: so totals are
 * exact, and shares statistical. The thread is held throughout. */
#pragma once

#include "counters/plan.h"

#include <signal.h>

struct thread_counters {
    bool is_open;
    pid_t id;
    uint64_t own_io[OWN_KINDS];      /* a copy for other threads, which may outlive the original */
    struct source_state *overflowed; /* if that is why the thread is being sampled */
    struct source_state {
        int descriptor; /* or -1 */
        uint64_t id;    /* by which the event is told from what else may get its descriptor */
        uint64_t count, enabled_ns, running_ns;
        uint64_t watched_ns;  /* enabled_ns at the last sample of time */
        uint64_t fingerprint; /* of the registers at the last overflow */
        uint32_t doublings;   /* of the period */
        bool has_stopped;
    } sources[PLAN_SOURCES];
};

extern bool counters_watch_calls __attribute__((visibility("hidden")));

struct thread;

/* Once. The plan may be NULL. Returns whether perf will send signals. */
bool counters_choose(const char *plan);
bool counters_are_in_use(void);
/* For each new log. */
void counters_start(void);

/* This one holds the thread itself. */
void counters_begin_thread(struct thread *thread);
void counters_end_thread(struct thread *thread);
/* Only closes them: before an exec, and in the child of a fork for each of the parent's threads. */
void counters_forget(struct thread *thread);

bool counters_have_sent(const siginfo_t *info);
/* For such a signal. Returns whether the thread is to be sampled, which ends in the next. */
bool counters_note_overflow(struct thread *thread, const siginfo_t *info, const void *context);

/* `path` is LOG_NONE in a call, or where it is not known. */
void counters_charge_overflow(struct thread *thread, uint32_t path);
void counters_charge_sample(struct thread *thread, uint32_t path);
void counters_leave_call(struct thread *thread);

/* Before a stop, a start or an end: what has grown since the last readings goes to no path. */
void counters_settle(struct thread *thread);
/* The same for a thread that runs on, and is not held, while the caller ends the image. */
void counters_settle_other(struct thread *thread);
