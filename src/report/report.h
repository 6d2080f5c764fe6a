/* The ways of showing a profile or a trace. All run under the guard of the trace's heap. */
#pragma once

#include "analysis/profile.h"
#include "report/ratios.h"

#include <stdio.h>

enum view_kind { VIEW_TOP_DOWN, VIEW_BOTTOM_UP, VIEW_FLAT };

struct report_options {
    enum view_kind view;
    enum metric metric;     /* METRIC_NONE: all of them in a table, and time in a tree */
    struct run_ratio ratio; /* if it has one, that is shown; `metric` is then what is below */
    bool lines, loops;
    double least_share; /* a tree leaves out what has less of the total */
};

/* Once, before any JSON is made: it then lives on the heap, so that a want of memory cannot leave a
 * part out unnoticed. */
void report_prepare_json(void);

void report_summary(FILE *out, const struct profile *profile);

/* The summary's first lines and its first finding. */
void report_verdict(FILE *out, const struct profile *profile);

/* What is missing from the run, a sentence a line. The summary and the JSON have these already. */
void report_gaps(FILE *out, const struct profile *profile);

/* The same for a trace that is not analysed, once its notes are gathered. Only the leader prints.
 */
void report_unread(FILE *out, const struct trace *trace);

void report_tree(FILE *out, const struct profile *profile, const struct report_options *options);
void report_tsv(FILE *out, const struct profile *profile, const struct report_options *options);
void report_json(FILE *out, const struct profile *profile, const struct report_options *options);

void report_events(FILE *out, const struct trace *trace, bool lines);
