#include "cli/options.h"

#include "cli/commands.h"

#include <float.h>
#include <stdlib.h>

enum { MOST_THREADS = 4096 };

bool parse_number(const char *text, double least, double most, double *number)
{
    char *end;
    *number = strtod(text, &end);
    return end != text && (!*end || strcmp(end, "%") == 0) && *number >= least && *number <= most;
}

int choose(int *choice, int option, const char *among)
{
    if (*choice && *choice != option)
        return complain(EXIT_USAGE, "choose one of %s", among);
    *choice = option;
    return 0;
}

int take_share(const char *option, const char *text, double *share)
{
    if (!parse_number(text, 0, 100, share))
        return complain(EXIT_USAGE, "%s takes a percentage, not '%s'", option, text);
    *share /= 100;
    return 0;
}

int take_threads(const char *text, struct trace_options *options)
{
    double number;
    if (!parse_number(text, 1, MOST_THREADS, &number))
        return complain(EXIT_USAGE, "--threads takes 1 to %d, not '%s'", MOST_THREADS, text);
    options->threads = (unsigned)number;
    return 0;
}

int take_edge(bool is_from, const char *text, struct excerpt *window)
{
    if (strchr(text, '%') || !parse_number(text, 0, DBL_MAX, is_from ? &window->from : &window->to))
        return complain(EXIT_USAGE, "%s takes seconds from the run's start, not '%s'",
                        is_from ? "--from" : "--to", text);
    return 0;
}

int refuse_empty(struct excerpt window)
{
    if (window.from < window.to)
        return 0;
    return complain(EXIT_USAGE, "the window from %g s to %g s is empty", window.from, window.to);
}
