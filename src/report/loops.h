/* Loops in the reports for people: their names, and their totals. */
#pragma once

#include "analysis/profile.h"

#include <stdio.h>

/* "solver.c:41", or "0x1a40" without debug information. */
char *words_loop_position(const struct call_tree *tree, uint32_t loop);

/* The frame at or above a path, across inlined calls, that is in a loop; or PATH_ROOT. */
uint32_t path_in_loop(const struct call_tree *tree, uint32_t path);

/* Lists each loop once, if it has at least `least` of the values, which are by path. */
void print_loops(FILE *out, const struct call_tree *tree, const double *values, enum unit unit,
                 double least);
