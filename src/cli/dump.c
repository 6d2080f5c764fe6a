/* nacre dump */
#include "cli/commands.h"
#include "cli/reading.h"
#include "report/report.h"
#include "trace/clocks.h"

#include <getopt.h>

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

static void show(struct trace *trace, void *lines)
{
    trace_stage(trace, "matching messages and aligning clocks", 0);
    clocks_align(trace);
    trace_stage(trace, "writing events", 0);
    report_events(stdout, trace, *(bool *)lines);
    workers_gather_notes(trace);
    report_unread(stderr, trace);
}

int command_dump(int argc, char **argv)
{
    static const struct option options[] = {{"lines", no_argument, NULL, 'l'},
                                            {"view", required_argument, NULL, 'V'},
                                            {"notes", no_argument, NULL, 'N'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    struct trace_options trace = {0};
    bool lines = false;
    for (int option; (option = getopt_long(argc, argv, ":h", options, NULL)) != -1;) {
        if (option == 'h')
            return fputs(help, stdout) < 0;
        if (option == 'l')
            lines = true;
        else if (option == 'N')
            trace.path_view = PATHS_NOTES;
        else if (option != 'V')
            return refuse_option(argv, option);
        else if (take_view_option(&trace, optarg))
            return EXIT_USAGE;
    }
    return read_and_show(argc - optind, argv + optind, &trace, show, &lines);
}
