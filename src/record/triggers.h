/* What sends a thread its samples: a timer on its CPU time, or above the kernel's tick perf's task
 * clock. Each function but the first is for the calling thread. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

struct trigger {
    int timer;
    void *task_clock;       /* or NULL */
    int signals_left;       /* before the task clock is renewed, or the timer's count checked */
    uint64_t cpu_ns, ticks; /* of the last signal */
    uint64_t ticked_ns;     /* the CPU time that the timer's signals have stood for */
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

/* For a held thread, once a signal. Returns how many periods it stands for: 0 if it was held back
 * and follows another at once, and more than 1 if some since the thread's last event ended in the
 * kernel. The timer's all ended in the system call or fault that the signal follows. */
uint64_t trigger_count_periods(struct thread *thread, uint64_t ticks, uint64_t cpu_ns);

/* Takes a sample, unless the last was so slow that the program has not yet had as long to itself.
 * At a high rate, deep stacks would otherwise leave it no time at all. */
void trigger_pace(struct thread *thread, void (*sample)(void *), void *context);
