/* libgomp copies a task's data and writes into it, so the data cannot carry the task's body and
 * origin. Each pair gets an entry point of its own instead, which passes its number to
 * gomp_run_task. */
#pragma once

#define GOMP_TASK_ENTRIES 8192
#define GOMP_TASK_ENTRY_BYTES 16

#ifndef __ASSEMBLER__
extern const char gomp_task_entries[] __attribute__((visibility("hidden")));

void gomp_run_task(void *data, unsigned entry);
#endif
