/* Suggests the names that a user may have meant. */
#pragma once

#include "analysis/metrics.h"

/* "; the nearest are 'a', 'b'", or "" if none is near. */
const char *words_nearest(const char *wanted, const char *const *names, size_t count);

/* Fails, with the nearest names, if the trace has no such metric. */
enum metric metric_required(const struct trace *trace, const char *name);
