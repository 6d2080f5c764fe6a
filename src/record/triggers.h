/* What sends a thread its samples: a timer on its CPU time. Above the kernel's tick it is perf's
 * task clock, which is blind in the kernel, and the timer samples only that. Each function but the
 * first is for the calling thread. */
#pragma once

#include "format/control_marks.h"

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

struct trigger {
    int timer;
    void *task_clock;       /* or NULL */
    int signals_left;       /* before the task clock is renewed, or the timer's count checked */
    bool is_refused;        /* the task clock, that is */
    uint64_t cpu_ns;        /* of the last signal */
    uint64_t ticked_ns;     /* the CPU time that the timer's signals have stood for */
    uint64_t kernel_ns;     /* system time that is yet to become samples */
    uint64_t system_ns;     /* the thread's system time when it was last read */
    uint64_t fingerprint;   /* of the thread at the task clock's last signal */
    uint64_t rest_until_ns; /* on the CPU clock */
};

struct thread;

/* A period of 0 is the default. Returns whether the task clock will be used. */
bool triggers_choose(uint64_t period_ns);

bool trigger_has_sent(const siginfo_t *info);

void trigger_begin_thread(struct thread *thread);
void trigger_end_thread(struct thread *thread);
void trigger_pause(struct thread *thread);
void trigger_resume(struct thread *thread);

/* Whether one of its signals calls for a sample. Beside the task clock, the timer's do only if the
 * tick has met the thread in the kernel. */
bool trigger_is_for_sample(struct thread *thread, const siginfo_t *info, const ucontext_t *context);

/* What a sample stands for. The count is 0 if it was held back and follows another at once. */
struct periods {
    uint64_t count;
    enum kernel_ticks_place place;
    uint64_t ticks; /* that they fell on, if those are fewer */
};

/* For a held thread, once a sample. */
struct periods trigger_count_periods(struct thread *thread, uint64_t cpu_ns);

/* Takes a sample, unless the last was so slow that the program has not yet had as long to itself.
 * At a high rate, deep stacks would otherwise leave it no time at all. */
void trigger_pace(struct thread *thread, void (*sample)(void *), void *context);
