/* What the commands that read a run share. */
#pragma once

#include "analysis/profile.h"

/* Reads the one run that the arguments name, or else the newest in the current directory, and hands
 * it to `show`, which prints on standard output. Under a launcher every worker calls `show`.
 * Returns the exit status. */
int read_and_show(int count, char **arguments, const struct trace_options *options,
                  void (*show)(struct trace *trace, void *context), void *context);

/* For `show`: reads one more run, as the first was read. */
struct trace *read_another(const struct trace *first, const char *path,
                           struct trace_options options);

/* For `show`: analyses with progress shown. Returns NULL on all workers but the one that prints. */
const struct profile *analyse_to_show(struct trace *trace, const struct excerpt *excerpt);

/* The same with other scenarios than the findings', or with none. */
const struct profile *analyse_with(struct trace *trace, const struct excerpt *excerpt,
                                   const struct planner *planner);
