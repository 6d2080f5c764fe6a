/* nacre diff */
#include "report/diff.h"
#include "base/whole_file.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/progress.h"
#include "cli/reading.h"
#include "report/nearest.h"
#include "trace/workers.h"

#include <float.h>
#include <math.h>

static const char help[] =
    "Usage: nacre diff BEFORE AFTER [OPTIONS]\n"
    "\n"
    "Ranks what changed between two runs by more than noise. If they differ in their number of "
    "ranks\n"
    "or OpenMP threads, it ranks what does not scale.\n"
    "\n"
    "  --metric NAME         what to compare (default: time); see 'nacre report --metric list'\n"
    "  --scaling KIND        strong: the same problem; weak: the same for each rank (default: "
    "guess)\n"
    "  --lines               compare by source line, in the files that are the same in both runs\n"
    "  --min PERCENT         leave out changes under so much of the total (default: 1)\n"
    "  --fail-above PERCENT  exit with 1 if the run's length, or the metric's total, grew by more\n"
    "  --tsv, --json         every call path, or the changes, for other programs\n"
    "  --html FILE           one page with the whole call tree, for a browser\n"
    "  --no-source           keep source text out of the page\n"
    "  --view VIEW           logical (default): paths as written in Python or OpenMP; physical: as "
    "run\n"
    "  --threads N           analyse on N threads (default: one for each processor)\n"
    "\n"
    "Examples:\n"
    "  nacre diff 4-ranks.run 16-ranks.run --scaling strong\n"
    "  nacre diff main.run branch.run --fail-above 5\n";

struct request {
    struct diff_options diff;
    struct trace_options trace;
    const char *after, *metric, *html;
    int format;
    bool hides_source;
    double most_percent;
    struct error excess; /* empty unless that is passed */
};

static void print(const struct diff *diff, const struct request *request)
{
    if (request->html) {
        progress_yield_to(request->html);
        diff_write_page(request->html, diff, !request->hides_source, stderr);
    } else if (request->format == 'j') {
        diff_print_json(stdout, diff);
    } else if (request->format == 't') {
        diff_print_tsv(stdout, diff);
        EACH (note, diff->notes)
            complain(0, "%s", *note);
    } else {
        diff_print(stdout, diff);
    }
}

/* One run's events are gone before the other's are read. */
static void show(struct trace *trace, void *context)
{
    struct request *request = context;
    const struct profile *profiles[SIDES];
    if (request->html && workers_leads(trace))
        whole_file_check(request->html);
    for (enum side side = BEFORE; side < SIDES; side++) {
        if (side == AFTER)
            trace = read_another(trace, request->after, request->trace);
        enum metric metric = request->diff.metrics[side] = metric_required(trace, request->metric);
        trace->skips_causes = !metric_needs_causes(metric);
        profiles[side] = analyse_with(trace, NULL, NULL);
    }
    if (!profiles[BEFORE])
        return;
    const struct diff *diff = diff_find(profiles, request->diff);
    print(diff, request);
    double expected = diff_expected(diff), growth = diff_measured(diff) - expected;
    if (100 * growth > (request->most_percent + 1e-7) * fabs(expected))
        error_set(&request->excess, "%s, and --fail-above allows %g%%", words_verdict(diff),
                  request->most_percent);
}

static int take_option(void *context, int option)
{
    struct request *request = context;
    switch (option) {
    case 'm':
        request->metric = optarg;
        return 0;
    case 's':
        if (strcmp(optarg, "strong") != 0 && strcmp(optarg, "weak") != 0)
            return complain(EXIT_USAGE, "--scaling takes strong or weak, not '%s'", optarg);
        request->diff.scaling = *optarg == 's' ? SCALING_STRONG : SCALING_WEAK;
        return 0;
    case 'l':
        request->diff.by_line = true;
        return 0;
    case 'N':
        request->hides_source = true;
        return 0;
    case 'n':
        return take_share("--min", optarg, &request->diff.least_share);
    case 'a':
        if (!parse_number(optarg, 0, DBL_MAX, &request->most_percent))
            return complain(EXIT_USAGE, "--fail-above takes a percentage, not '%s'", optarg);
        return 0;
    default:
        return take_output(option, &request->format, &request->html);
    }
}

int command_diff(int argc, char **argv)
{
    static const struct option options[] = {{"metric", required_argument, NULL, 'm'},
                                            {"scaling", required_argument, NULL, 's'},
                                            {"lines", no_argument, NULL, 'l'},
                                            {"no-source", no_argument, NULL, 'N'},
                                            {"min", required_argument, NULL, 'n'},
                                            {"fail-above", required_argument, NULL, 'a'},
                                            OPTIONS_OF_OUTPUT,
                                            OPTION_VIEW,
                                            OPTION_THREADS,
                                            OPTION_HELP,
                                            {0}};
    static const struct syntax syntax = {.options = options, .take = take_option, .help = help};
    struct request request = {.diff.least_share = 0.01, .metric = "time", .most_percent = NAN};
    int status;
    if (!take_options(argc, argv, &syntax, &request, &request.trace, &status))
        return status;
    if (argc - optind != 2)
        return complain(EXIT_USAGE, "name two runs: nacre diff BEFORE AFTER");
    if (request.hides_source && !request.html)
        return complain(EXIT_USAGE, "--no-source goes with --html FILE");
    request.after = argv[optind + 1];
    status = read_and_show(1, argv + optind, &request.trace, show, &request);
    return !status && *request.excess.text ? complain(EXIT_BAD_INPUT, "%s", request.excess.text)
                                           : status;
}
