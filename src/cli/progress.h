/* Shows on a terminal's standard error what long work is doing. A thread looks at the work's
 * counters a few times a second, so the work itself never waits for it. */
#pragma once

#include "trace/model.h"

/* Nothing shows until a second after the first call. The line is hidden before anything reaches the
 * terminal through `stdout` or `stderr`, for which this may put other streams in their place. */
void progress_show(const struct work_meter *meter);

/* Clears the line. It does no harm if nothing shows. */
void progress_hide(void);

/* Hides it if this output may lead to the terminal, as /dev/stdout does. */
void progress_yield_to(const char *path);
