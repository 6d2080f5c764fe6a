/* The subcommands, and what they share. Each gets its own arguments, with its name as argv[0], and
 * returns the exit status. */
#pragma once

#include "base/error.h"

#include <stdio.h>

enum { EXIT_BAD_INPUT = 1, EXIT_USAGE = 2 };

int command_record(int argc, char **argv);
int command_report(int argc, char **argv);
int command_export(int argc, char **argv);
int command_dump(int argc, char **argv);
int command_diff(int argc, char **argv);
int command_counters(int argc, char **argv);
int command_stat(int argc, char **argv);
int command_predict(int argc, char **argv);

/* Prints "nacre: " and one line on standard error. Returns `status`. */
int complain(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Words what getopt_long has refused. Returns the exit status. */
int refuse_option(char **argv, int result);

/* Runs `work` under a heap of its own, and words its failure. Returns the exit status. */
int run_guarded(void (*work)(void *), void *context);

/* Analyses a run, and prints its main finding in a few lines on standard error. */
bool print_verdict(const char *run, struct error *error);
