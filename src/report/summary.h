/* The parts of the summary that the HTML page shows in the same words. */
#pragma once

#include "report/overview.h"

extern const char *const use_names[USE_COUNT];

void print_headline(FILE *out, const struct profile *profile, const struct overview *overview);

/* What stands beside a subject's name: its line, or else its caller's, or else its module. */
char *words_whereabouts(const struct call_tree *tree, struct subject subject);

/* A line with the seconds and the cause, two spaces apart, and then a line for each detail. */
void print_finding(FILE *out, const struct trace *trace, const struct finding *finding);

/* The first few under a heading; or, with none, a sentence on why. */
void print_findings(FILE *out, const struct trace *trace, const struct overview *overview);

/* After an empty line, if there are any. */
void print_notes(FILE *out, const struct overview *overview);
