/* The kinds of option that several commands take. A result other than 0 is an exit status. */
#pragma once

#include "trace/excerpt.h"

/* A percent sign may follow it. */
bool parse_number(const char *text, double least, double most, double *number);

/* Notes one of several options that exclude each other, which `among` lists. */
int choose(int *choice, int option, const char *among);

/* Takes a percentage, and gives a fraction. */
int take_share(const char *option, const char *text, double *share);

int take_threads(const char *text, struct trace_options *options);

/* For --from, or else --to. */
int take_edge(bool is_from, const char *text, struct excerpt *window);

int refuse_empty(struct excerpt window);
