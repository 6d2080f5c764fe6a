/* Keeps samples from ending a system call with EINTR. A sample is due only while its thread runs,
 * but the signal of perf, or of a CPU timer before Linux 5.10, may arrive just as a call begins.
 * SA_RESTART does not cover sleeps and polls, so the handler starts those again itself.
 *
 * An EINTR that one of the program's own signals caused must stand. So its handlers are called
 * through one of ours, which leaves a sign in a register that a system call destroys anyway. */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* Once. On a kernel that has no need of all this, it is done only for perf. */
void restart_start(bool uses_perf);

/* For the handler of samples. */
void restart_if_interrupted(void *context);

/* As libc's sigaction, for the program's own signals. */
int restart_sigaction(int number, const struct sigaction *action, struct sigaction *old);

/* After libc has set a handler by another way: takes and returns the handler before. */
sighandler_t restart_adopt(int number, sighandler_t previous);
