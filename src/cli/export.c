/* nacre export */
#include "report/export/export.h"
#include "base/whole_file.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/progress.h"
#include "cli/reading.h"
#include "report/nearest.h"
#include "trace/clocks.h"

static const char usage[] = "Usage: nacre export --format FORMAT -o PATH [RUN] [OPTIONS]\n"
                            "\n"
                            "Writes RUN (default: the newest run here) for another tool.\n"
                            "\n"
                            "  --format FORMAT    one of:\n";

static const char help[] =
    "  -o, --output PATH  where it goes\n"
    "  --metric NAME      for folded (default: time) and pprof (default: all)\n"
    "  --lines            tell the source lines of a function apart; otf2 and pprof always do\n"
    "  --loops            like --lines, and with loops as frames in folded and cube\n"
    "  --view VIEW        logical (default): as written in Python or OpenMP; physical: as run\n"
    "  --from SECONDS     export only from then on, counted from the start as in 'nacre dump'\n"
    "  --to SECONDS       and only until then\n"
    "  --threads N        work on N threads (default: one for each processor)\n"
    "\n"
    "Examples:\n"
    "  nacre export --format perfetto -o run.pftrace\n"
    "  nacre export --format folded --metric critical_path -o /dev/stdout | flamegraph.pl\n";

struct request {
    const struct export_format *format;
    const char *path;
    struct report_options report;
    struct trace_options trace;
    struct selection selection;
    const struct profile *profile;
};

static void print_profile(FILE *out, void *context)
{
    const struct request *request = context;
    request->format->print_profile(out, request->profile, &request->report);
}

static void export_profile(struct trace *trace, struct request *request)
{
    enum metric metric = request->report.metric;
    trace->skips_causes = metric != METRIC_NONE && !metric_needs_causes(metric);
    request->profile = analyse_with(trace, selection_window(&request->selection), NULL);
    if (!request->profile)
        return;
    bool has_values = metric == METRIC_NONE;
    EACH (row, request->profile->rows)
        has_values |= row->metric == metric;
    progress_yield_to(request->path);
    whole_file_write(request->path, print_profile, request);
    if (!has_values)
        complain(0, "%s is 0 throughout, so %s has no stacks", metric_of_trace(trace, metric).name,
                 request->path);
    report_gaps(stderr, request->profile);
}

static void export_trace(struct trace *trace, const struct request *request)
{
    trace_stage(trace, "matching messages and aligning clocks", 0);
    struct matching *matching = clocks_align(trace);
    if (request->selection.has_window)
        matching = excerpt_cut(matching, request->selection.window);
    workers_gather_notes(trace);
    request->format->write_trace(request->path, matching, request->report.lines);
    report_unread(stderr, trace);
}

static void show(struct trace *trace, void *context)
{
    struct request *request = context;
    if (request->selection.metric)
        request->report.metric = metric_required(trace, request->selection.metric);
    else if (request->format->metrics == EXPORTS_ONE_METRIC)
        request->report.metric = METRIC_TIME;
    if (workers_leads(trace))
        request->format->check(request->path);
    if (request->format->print_profile)
        export_profile(trace, request);
    else
        export_trace(trace, request);
}

static void print_formats(void)
{
    fputs(usage, stdout);
    for (const struct export_format *format = export_formats; format->name; format++)
        printf("      %-9s %s\n", format->name, format->purpose);
}

/* `name` is NULL if none was given. */
static int take_format(struct request *request, const char *name)
{
    char names[128] = "";
    for (request->format = export_formats; request->format->name; request->format++) {
        if (name && strcmp(name, request->format->name) == 0)
            return 0;
        size_t length = strlen(names);
        snprintf(names + length, sizeof names - length, "%s%s",
                 !length                   ? ""
                 : request->format[1].name ? ", "
                                           : " or ",
                 request->format->name);
    }
    return name ? complain(EXIT_USAGE, "--format takes %s, not '%s'", names, name)
                : complain(EXIT_USAGE, "choose a --format: %s", names);
}

static int take_option(void *context, int option)
{
    struct request *request = context;
    switch (option) {
    case 'F':
        return take_format(request, optarg);
    case 'o':
        request->path = optarg;
        return 0;
    default:
        return take_selection(option, &request->selection, &request->report);
    }
}

int command_export(int argc, char **argv)
{
    static const struct option options[] = {{"format", required_argument, NULL, 'F'},
                                            {"output", required_argument, NULL, 'o'},
                                            OPTIONS_OF_SELECTION,
                                            OPTION_VIEW,
                                            OPTION_THREADS,
                                            OPTION_HELP,
                                            {0}};
    static const struct syntax syntax = {.letters = ":ho:",
                                         .introduce = print_formats,
                                         .options = options,
                                         .take = take_option,
                                         .help = help};
    struct request request = {.report.metric = METRIC_NONE, .selection = SELECTION_OF_ALL};
    int status;
    if (!take_options(argc, argv, &syntax, &request, &request.trace, &status))
        return status;
    if (!request.format)
        return take_format(&request, NULL);
    if (!request.path || !*request.path)
        return complain(EXIT_USAGE, "say where it goes, with -o PATH");
    if (request.selection.metric && request.format->metrics == EXPORTS_ALL)
        return complain(EXIT_USAGE, "--metric does not go with --format %s", request.format->name);
    if (refuse_empty(&request.selection))
        return EXIT_USAGE;
    return read_and_show(argc - optind, argv + optind, &request.trace, show, &request);
}
