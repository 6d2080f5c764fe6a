/* Refuses a trace that would not fit in memory, and says how many workers would fit it. */
#pragma once

#include "trace/model.h"

/* For trace_options.admit. */
void capacity_admit(const struct trace *trace, const uint64_t *need_bytes);

/* Whether a limit counts addresses, used or not. */
bool capacity_counts_addresses(void);
