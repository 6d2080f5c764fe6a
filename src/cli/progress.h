/* Shows on a terminal's standard error what long work is doing. A thread looks at the work's
 * counters a few times a second, so the work itself never waits for it. */
#pragma once

#include "trace/model.h"

/* Nothing shows until a second after the first call. */
void progress_show(const struct work_meter *meter);

/* Clears the line. It does no harm if nothing shows. */
void progress_hide(void);
