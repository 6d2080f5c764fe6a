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

static int take_threads(const char *text, struct trace_options *options)
{
    double number;
    if (!parse_number(text, 1, MOST_THREADS, &number))
        return complain(EXIT_USAGE, "--threads takes 1 to %d, not '%s'", MOST_THREADS, text);
    options->threads = (unsigned)number;
    return 0;
}

static int take_edge(bool is_from, const char *text, struct excerpt *window)
{
    if (strchr(text, '%') || !parse_number(text, 0, DBL_MAX, is_from ? &window->from : &window->to))
        return complain(EXIT_USAGE, "%s takes seconds from the run's start, not '%s'",
                        is_from ? "--from" : "--to", text);
    return 0;
}

int take_selection(int option, struct selection *selection, struct report_options *report)
{
    if (option == '[' || option == ']') {
        selection->has_window = true;
        return take_edge(option == '[', optarg, &selection->window);
    }
    if (option == 'm')
        selection->metric = optarg;
    report->lines |= option == 'l' || option == 'L';
    report->loops |= option == 'L';
    return 0;
}

int refuse_empty(const struct selection *selection)
{
    struct excerpt window = selection->window;
    if (window.from < window.to)
        return 0;
    return complain(EXIT_USAGE, "the window from %g s to %g s is empty", window.from, window.to);
}

int take_output(int option, int *format, const char **html)
{
    *html = option == 'H' ? optarg : NULL;
    return choose(format, option, "--tsv, --json and --html");
}

static int take_view(const char *value, struct trace_options *options)
{
    if (strcmp(value, "logical") == 0)
        options->path_view = PATHS_LOGICAL;
    else if (strcmp(value, "physical") == 0)
        options->path_view = PATHS_PHYSICAL;
    else
        return complain(EXIT_USAGE, "--view takes logical or physical, not '%s'", value);
    return 0;
}

int refuse_option(char **argv, int result)
{
    /* In a word such as -tsv, getopt stops at the first letter and has not passed the word yet. */
    const char *next = argv[optind];
    bool is_inside_next = optopt && next && next[0] == '-' && next[1] == optopt && next[2];
    return complain(EXIT_USAGE, "%s %s; try 'nacre %s --help'",
                    is_inside_next ? next : argv[optind - 1],
                    result == ':' ? "needs a value" : "is not an option", argv[0]);
}

bool take_options(int argc, char **argv, const struct syntax *syntax, void *request,
                  struct trace_options *trace, int *status)
{
    const char *letters = syntax->letters ? syntax->letters : ":h";
    for (*status = 0; !*status;) {
        int option = getopt_long(argc, argv, letters, syntax->options, NULL);
        switch (option) {
        case -1:
            return true;
        case 'h':
            if (syntax->introduce)
                syntax->introduce();
            *status = fputs(syntax->help, stdout) < 0;
            return false;
        case ':':
        case '?':
            *status = refuse_option(argv, option);
            break;
        case 'V':
            *status = take_view(optarg, trace);
            break;
        case 'T':
            *status = take_threads(optarg, trace);
            break;
        default:
            *status = syntax->take(request, option);
        }
    }
    return false;
}
