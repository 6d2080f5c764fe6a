/* What the commands that read a run share. */
#pragma once

#include "trace/model.h"

/* Reads the one run that the arguments name, or else the newest in the current directory, and hands
 * it to `show`, which prints on standard output. Returns the exit status. */
int read_and_show(int count, char **arguments, const struct trace_options *options,
                  void (*show)(struct trace *trace, void *context), void *context);

/* Words what getopt_long has refused. Returns the exit status. */
int refuse_option(char **argv, int result);
