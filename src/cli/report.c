/* nacre report */
#include "report/report.h"
#include "base/whole_file.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/progress.h"
#include "cli/reading.h"
#include "report/html/page.h"
#include "report/nearest.h"
#include "report/words.h"
#include "trace/workers.h"

#include <stdlib.h>

static const char help[] =
    "Usage: nacre report [RUN] [OPTIONS]\n"
    "\n"
    "Sums up RUN (default: the newest run here): where the time goes, and why ranks wait.\n"
    "\n"
    "  --top-down      the call tree, from main down\n"
    "  --bottom-up     each function, and under it its callers\n"
    "  --flat          each function once\n"
    "  --metric NAME   what these show (default: time); '--metric list' names them all\n"
    "  --lines         tell the source lines of a function apart; trees show loops too\n"
    "  --loops         like --lines, and with loops in --tsv and --json as well\n"
    "  --view VIEW     logical (default): paths as written in Python or OpenMP; physical: as run\n"
    "  --min PERCENT   leave smaller entries out of a tree (default: 0.5)\n"
    "  --from SECONDS  analyse only from then on, counted from the run's start as in 'nacre dump'\n"
    "  --to SECONDS    and only until then; calls and waits that cross an edge are clipped\n"
    "  --tsv, --json   every value by call path, rank and thread, for other programs\n"
    "  --html FILE     one page with all of it, and a timeline, for a browser; works offline\n"
    "  --no-source     leave the program's source out of that page\n"
    "  --threads N     analyse on N threads (default: one for each processor)\n"
    "\n"
    "Examples:\n"
    "  nacre report --flat --lines                     the hottest source lines\n"
    "  nacre report --top-down --metric critical_path  what sets the run's length\n";

struct request {
    struct report_options report;
    struct trace_options trace;
    struct selection selection;
    const char *html;
    bool hides_source;
    int view, format; /* the options that chose them, or 0 */
};

static void write_page(const struct profile *profile, const struct request *request)
{
    static const char *const modes[] = {"top-down", "bottom-up", "flat"};
    struct page page = page_of_profile(profile);
    if (request->hides_source)
        page.source_run = NULL;
    if (request->selection.metric)
        page.first_metric = request->report.metric;
    if (request->view || request->selection.metric || request->report.lines)
        page.first_view = heap_printf("view=explore&mode=%s&lines=%d", modes[request->report.view],
                                      request->report.lines);
    progress_yield_to(request->html);
    page_write(request->html, &page, stderr);
    report_gaps(stderr, profile);
}

static void choose_metric(const struct trace *trace, struct request *request)
{
    struct run_ratio found = request->report.ratio =
        run_ratio_named(trace, request->selection.metric);
    if (found.ratio && request->html)
        fail("%s is a ratio; leave out --metric, and give the page the formula '%.0f * \"%s\" / "
             "\"%s\"'",
             found.ratio->name, (double)found.ratio->factor,
             metric_of_trace(trace, found.above).name, metric_of_trace(trace, found.below).name);
    request->report.metric =
        found.ratio ? found.below : metric_required(trace, request->selection.metric);
}

static void show(struct trace *trace, void *context)
{
    struct request *request = context;
    if (request->selection.metric)
        choose_metric(trace, request);
    trace->wants_chronicle = request->html;
    if (request->html && workers_leads(trace))
        whole_file_check(request->html);
    const struct profile *profile = analyse_to_show(trace, selection_window(&request->selection));
    if (!profile)
        return;
    if (request->html) {
        write_page(profile, request);
    } else if (request->format == 'j') {
        report_json(stdout, profile, &request->report);
    } else if (request->format || request->view || request->selection.metric) {
        (request->format ? report_tsv : report_tree)(stdout, profile, &request->report);
        report_gaps(stderr, profile);
    } else {
        report_summary(stdout, profile);
    }
}

static void list_counters(struct trace *trace, void *context)
{
    (void)context;
    EACH (counter, trace->counters)
        printf("%-35s %s\n", words_plain(counter->name), words_plain(counter->description));
    run_ratio_array allowed = run_ratios(trace);
    EACH (found, allowed)
        printf("%-35s %s\n", found->ratio->name, found->ratio->meaning);
}

/* A run's counters are listed too, if it is named. */
static int list_metrics(int count, char **runs, struct request *request)
{
    for (int metric = 0; metric < METRIC_COUNT; metric++)
        printf("%-35s %s\n", metrics[metric].name, metrics[metric].meaning);
    return count ? read_and_show(count, runs, &request->trace, list_counters, NULL) : 0;
}

/* Returns an exit status if it refuses the option. */
static int take_option(void *context, int option)
{
    struct request *request = context;
    switch (option) {
    case 'D':
    case 'U':
    case 'F':
        request->report.view = option == 'D'   ? VIEW_TOP_DOWN
                               : option == 'U' ? VIEW_BOTTOM_UP
                                               : VIEW_FLAT;
        return choose(&request->view, option, "--top-down, --bottom-up and --flat");
    case 't':
    case 'j':
    case 'H':
        return take_output(option, &request->format, &request->html);
    case 'S':
        request->hides_source = true;
        return 0;
    case 'n':
        return take_share("--min", optarg, &request->report.least_share);
    default:
        return take_selection(option, &request->selection, &request->report);
    }
}

int command_report(int argc, char **argv)
{
    static const struct option options[] = {{"top-down", no_argument, NULL, 'D'},
                                            {"bottom-up", no_argument, NULL, 'U'},
                                            {"flat", no_argument, NULL, 'F'},
                                            {"min", required_argument, NULL, 'n'},
                                            {"no-source", no_argument, NULL, 'S'},
                                            OPTIONS_OF_SELECTION,
                                            OPTIONS_OF_OUTPUT,
                                            OPTION_VIEW,
                                            OPTION_THREADS,
                                            OPTION_HELP,
                                            {0}};
    static const struct syntax syntax = {.options = options, .take = take_option, .help = help};
    struct request request = {.report = {.metric = METRIC_NONE, .least_share = 0.005},
                              .selection = SELECTION_OF_ALL};
    int status;
    if (!take_options(argc, argv, &syntax, &request, &request.trace, &status))
        return status;
    if (refuse_empty(&request.selection))
        return EXIT_USAGE;
    if (request.hides_source && !request.html)
        return complain(EXIT_USAGE, "--no-source goes with --html FILE");
    if (request.selection.metric && strcmp(request.selection.metric, "list") == 0)
        return list_metrics(argc - optind, argv + optind, &request);
    /* The summary has lines anyway, so --lines alone asks for the hottest ones. */
    if (request.report.lines && !request.view && !request.format)
        take_option(&request, 'F');
    return read_and_show(argc - optind, argv + optind, &request.trace, show, &request);
}
