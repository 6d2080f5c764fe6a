/* Spreads independent tasks over threads. */
#pragma once

#include <stddef.h>

/* The processors that this process may use. */
unsigned parallel_processors(void);

/* Runs task(context, 0) to task(context, count - 1) on up to `threads` threads, under the caller's
 * heap. If a task fails, so does this. */
void parallel_for(unsigned threads, size_t count, void (*task)(void *context, size_t index),
                  void *context);

/* Within a task: which of the threads runs it, from 0. */
unsigned parallel_thread(void);
