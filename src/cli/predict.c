/* nacre predict */
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/reading.h"
#include "report/prediction.h"

static const char help[] =
    "Usage: nacre predict [RUN] CHANGE... [OPTIONS]\n"
    "\n"
    "Replays RUN (default: the newest run here) with some changes, and tells how long it would "
    "take.\n"
    "CODE is a function or a FILE:LINE, with all that it calls.\n"
    "\n"
    "  --without CODE         as if it were not there\n"
    "  --faster CODE=PERCENT  as if it took so much less time\n"
    "  --ideal-network        as if MPI moved data in no time\n"
    "  --json                 the answer, for other programs\n"
    "  --view VIEW            logical (default): code as written in Python or OpenMP; physical: as "
    "run\n"
    "  --threads N            analyse on N threads (default: one for each processor)\n"
    "\n"
    "Examples:\n"
    "  nacre predict --without refine_mesh\n"
    "  nacre predict --faster relax.c:14=50 --ideal-network\n";

enum { MOST_CHANGES = 256 };

struct request {
    struct change changes[MOST_CHANGES];
    struct question question;
    struct trace_options trace;
    bool wants_json;
};

static void show(struct trace *trace, void *context)
{
    struct request *request = context;
    /* A wrong name is told before the long work. */
    for (size_t i = 0; i < request->question.count; i++)
        heap_free(code_paths(trace, request->changes[i].code));
    struct planner planner = {prediction_plan, &request->question};
    const struct profile *profile = analyse_with(trace, NULL, &planner);
    if (profile)
        (request->wants_json ? prediction_print_json : prediction_print)(stdout, profile,
                                                                         &request->question);
}

static int add_change(struct request *request, const char *code, double percent)
{
    if (request->question.count == MOST_CHANGES)
        return complain(EXIT_USAGE, "at most %d changes at a time", MOST_CHANGES);
    request->changes[request->question.count++] = (struct change){code, percent / 100};
    return 0;
}

/* A C++ operator's name may hold an equals sign too. */
static int add_faster(struct request *request, char *text)
{
    char *sign = strrchr(text, '=');
    double percent;
    if (!sign || sign == text || !parse_number(sign + 1, 0, 100, &percent))
        return complain(EXIT_USAGE,
                        "--faster takes CODE=PERCENT, from 0 to 100, as in 'solve=30'; not '%s'",
                        text);
    *sign = 0;
    return add_change(request, text, percent);
}

static int take_option(void *context, int option)
{
    struct request *request = context;
    switch (option) {
    case 'w':
        return add_change(request, optarg, 100);
    case 'f':
        return add_faster(request, optarg);
    case 'i':
        request->question.has_ideal_network = true;
        return 0;
    default:
        request->wants_json = true;
        return 0;
    }
}

int command_predict(int argc, char **argv)
{
    static const struct option options[] = {{"without", required_argument, NULL, 'w'},
                                            {"faster", required_argument, NULL, 'f'},
                                            {"ideal-network", no_argument, NULL, 'i'},
                                            {"json", no_argument, NULL, 'j'},
                                            OPTION_VIEW,
                                            OPTION_THREADS,
                                            OPTION_HELP,
                                            {0}};
    static const struct syntax syntax = {.options = options, .take = take_option, .help = help};
    struct request request = {.question.changes = request.changes};
    int status;
    if (!take_options(argc, argv, &syntax, &request, &request.trace, &status))
        return status;
    if (!request.question.count && !request.question.has_ideal_network)
        return complain(EXIT_USAGE, "name a change: --without CODE, --faster CODE=PERCENT or "
                                    "--ideal-network");
    return read_and_show(argc - optind, argv + optind, &request.trace, show, &request);
}
