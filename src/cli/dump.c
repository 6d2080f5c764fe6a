/* nacre dump */
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/reading.h"
#include "report/report.h"
#include "trace/clocks.h"

static const char help[] =
    "Usage: nacre dump [OPTIONS] [RUN]\n"
    "\n"
    "Prints the events of RUN (default: the newest run here), one a line, thread by thread.\n"
    "\n"
    "  --lines       give each frame its file and line\n"
    "  --view VIEW   logical (default): paths as written in Python or OpenMP; physical: as run\n"
    "  --notes       every note of a path that an agent has made, with its association\n"
    "\n"
    "Examples:\n"
    "  nacre dump --lines run | less\n"
    "  nacre dump | sort -s -g -k1,1  in order of time\n";

struct request {
    struct trace_options trace;
    bool lines;
};

static void show(struct trace *trace, void *context)
{
    const struct request *request = context;
    trace_stage(trace, "matching messages and aligning clocks", 0);
    clocks_align(trace);
    trace_stage(trace, "writing events", 0);
    report_events(stdout, trace, request->lines);
    workers_gather_notes(trace);
    report_unread(stderr, trace);
}

static int take_option(void *context, int option)
{
    struct request *request = context;
    if (option == 'N')
        request->trace.path_view = PATHS_NOTES;
    else
        request->lines = true;
    return 0;
}

int command_dump(int argc, char **argv)
{
    static const struct option options[] = {{"lines", no_argument, NULL, 'l'},
                                            {"notes", no_argument, NULL, 'N'},
                                            OPTION_VIEW,
                                            OPTION_HELP,
                                            {0}};
    static const struct syntax syntax = {.options = options, .take = take_option, .help = help};
    struct request request = {0};
    int status;
    if (!take_options(argc, argv, &syntax, &request, &request.trace, &status))
        return status;
    return read_and_show(argc - optind, argv + optind, &request.trace, show, &request);
}
