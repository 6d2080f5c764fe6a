/* Output to which every worker contributes, and that is too long to gather. */
#pragma once

#include "trace/workers.h"

#include <stdio.h>

/* Each worker calls `print` in its turn. All of it appears on the leader's `out`. */
void relay_in_turn(const struct trace *trace, FILE *out, void (*print)(FILE *out, void *context),
                   void *context);
