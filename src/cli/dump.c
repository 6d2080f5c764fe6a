/* nacre dump */
#include "cli/commands.h"
#include "cli/reading.h"
#include "report/report.h"
#include "trace/clocks.h"

#include <getopt.h>

static const char help[] =
    "Usage: nacre dump [--lines] [RUN]\n"
    "\n"
    "Prints the events of RUN (default: the newest run here), one a line, thread by thread.\n"
    "\n"
    "  --lines   give each frame its file and line\n"
    "\n"
    "In order of time:  nacre dump | sort -s -g -k1,1\n";

static void show(struct trace *trace, void *lines)
{
    clocks_align(trace);
    report_events(stdout, trace, *(bool *)lines);
}

int command_dump(int argc, char **argv)
{
    static const struct option options[] = {
        {"lines", no_argument, NULL, 'l'}, {"help", no_argument, NULL, 'h'}, {0}};
    bool lines = false;
    for (int option; (option = getopt_long(argc, argv, ":h", options, NULL)) != -1;) {
        if (option == 'h')
            return fputs(help, stdout) < 0;
        if (option != 'l')
            return refuse_option(argv, option);
        lines = true;
    }
    return read_and_show(argc - optind, argv + optind, &(struct trace_options){0}, show, &lines);
}
