/* Notices CPU time that no recorded thread accounts for, so that a report does not lack it without
 * a word. It is that of threads which no interposed function made, as libc's for aio_read. */
#pragma once

#include <stdint.h>

/* For each new log, before its first thread. */
void unseen_start(void);

/* Each takes the CPU clock of a recorded thread. The second comes while that still is alive. */
void unseen_begin_thread(uint64_t cpu_ns);
void unseen_end_thread(uint64_t cpu_ns);

/* At the image's end. Safe in a signal handler. */
void unseen_note(void);
