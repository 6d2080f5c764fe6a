/* The options of the commands that read a run. A result other than 0 is an exit status. */
#pragma once

#include "report/report.h"
#include "trace/excerpt.h"

#include <getopt.h>
#include <math.h>

/* clang-format off */
/* take_options heeds these for any command that lists them. */
#define OPTION_VIEW {"view", required_argument, NULL, 'V'}
#define OPTION_THREADS {"threads", required_argument, NULL, 'T'}
#define OPTION_HELP {"help", no_argument, NULL, 'h'}

#define OPTIONS_OF_SELECTION \
    {"metric", required_argument, NULL, 'm'}, {"lines", no_argument, NULL, 'l'}, \
    {"loops", no_argument, NULL, 'L'}, {"from", required_argument, NULL, '['}, \
    {"to", required_argument, NULL, ']'}

#define OPTIONS_OF_OUTPUT \
    {"tsv", no_argument, NULL, 't'}, {"json", no_argument, NULL, 'j'}, \
    {"html", required_argument, NULL, 'H'}
/* clang-format on */

struct syntax {
    const char *letters; /* for getopt_long; NULL if -h is the only one */
    const struct option *options;
    int (*take)(void *request, int option); /* the command's own */
    void (*introduce)(void);                /* prints what comes before the help; may be NULL */
    const char *help;
};

/* Returns whether the command is to go on, from argv[optind]. If not, it ends with `status`. */
bool take_options(int argc, char **argv, const struct syntax *syntax, void *request,
                  struct trace_options *trace, int *status);

/* Which part of a run is wanted, and in what detail. */
struct selection {
    const char *metric;
    struct excerpt window;
    bool has_window;
};

#define SELECTION_OF_ALL ((struct selection){.window.to = INFINITY})

/* For one of OPTIONS_OF_SELECTION. */
int take_selection(int option, struct selection *selection, struct report_options *report);

int refuse_empty(const struct selection *selection);

/* NULL for the whole run. */
static inline const struct excerpt *selection_window(const struct selection *selection)
{
    return selection->has_window ? &selection->window : NULL;
}

/* For one of OPTIONS_OF_OUTPUT, whose letter becomes the format. */
int take_output(int option, int *format, const char **html);

/* A percent sign may follow it. */
bool parse_number(const char *text, double least, double most, double *number);

/* Notes one of several options that exclude each other, which `among` lists. */
int choose(int *choice, int option, const char *among);

/* Takes a percentage, and gives a fraction. */
int take_share(const char *option, const char *text, double *share);
