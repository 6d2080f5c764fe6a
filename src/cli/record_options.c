/* The command line of `nacre record`. */
#include "base/now.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/recording.h"
#include "launch/plug_ins.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { SMALLEST_LIMIT_BYTES = 100000, FASTEST_RATE_HZ = 20000 };

static const char usage[] =
    "Usage: nacre record [-o DIR] [OPTIONS] [--] COMMAND...\n"
    "\n"
    "Runs COMMAND, samples all its threads and child processes, and traces its MPI calls.\n"
    "\n"
    "  -o, --output DIR       a new or empty directory for the run (default: nacre-PROGRAM-N)\n"
    "  -e, --event EVENT,...  charge these counters to call paths; EVENT@N samples every N events\n"
    "  --rate HZ              samples a second of CPU time, 1 to 20000 (default: the kernel's "
    "tick)\n"
    "  --profile              keep totals and no trace: a small run, with no analysis of waits\n"
    "  --delay SECONDS        measure nothing until then\n"
    "  --agent FILE           load an agent, which shows a runtime's frames as they are meant\n"
    "  --size-limit SIZE      the most that one process writes, such as 200M (default: 1G)\n"
    "\n"
    "Examples:\n"
    "  nacre record ./app input\n"
    "  nacre record mpirun -n 4 ./app\n"
    "  srun nacre record -o run ./app\n";

static bool parse_size(const char *text, struct recording *recording)
{
    static const char units[] = "KMGT";
    char *end;
    double bytes = strtod(text, &end);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end++)) : NULL;
    end += unit && toupper((unsigned char)*end) == 'B';
    for (const char *step = units; unit && step <= unit; step++)
        bytes *= 1000;
    if (!(bytes >= SMALLEST_LIMIT_BYTES && bytes < 1e18) || (unit ? *end : !isdigit(end[-1])))
        return false;
    recording->settings.size_limit_bytes = (uint64_t)bytes;
    return true;
}

/* Opens it too, so that a fault shows now and not after the run. Returns 0 or an exit status. */
static int add_agent(struct recording *recording, const char *file)
{
    char path[PATH_MAX];
    const char *why;
    if (!realpath(file, path))
        return complain(EXIT_BAD_INPUT, "cannot open the agent %s: %s", file, strerror(errno));
    if (!plug_in_open(path, &why))
        return complain(EXIT_BAD_INPUT, "%s is not an agent: %s", file, why);
    if (++recording->plug_in_count > MOST_PLUG_INS)
        return complain(EXIT_USAGE, "there may be at most %d agents", MOST_PLUG_INS);
    if (!plug_ins_add(recording->plug_ins, path))
        return complain(EXIT_USAGE, "the agents' paths are too long");
    return 0;
}

int recording_parse(int argc, char **argv, struct recording *recording)
{
    static const struct option options[] = {{"output", required_argument, NULL, 'o'},
                                            {"size-limit", required_argument, NULL, 's'},
                                            {"rate", required_argument, NULL, 'r'},
                                            {"profile", no_argument, NULL, 'p'},
                                            {"agent", required_argument, NULL, 'A'},
                                            {"delay", required_argument, NULL, 'd'},
                                            {"event", required_argument, NULL, 'e'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    double number;
    opterr = 0;
    for (int option; (option = getopt_long(argc, argv, "+:o:e:h", options, NULL)) != -1;) {
        switch (option) {
        case 'o':
            recording->output = optarg;
            break;
        case 'e':
            if (counters_choose_list(&recording->counters, optarg) != 0)
                return EXIT_USAGE;
            break;
        case 's':
            if (!parse_size(optarg, recording))
                return complain(EXIT_USAGE, "'%s' is not a size of at least 100K", optarg);
            break;
        case 'r':
            if (strchr(optarg, '%') || !parse_number(optarg, 1, FASTEST_RATE_HZ, &number))
                return complain(EXIT_USAGE, "'%s' is not a rate from 1 to %d", optarg,
                                FASTEST_RATE_HZ);
            recording->settings.period_ns = (uint64_t)(1e9 / number);
            break;
        case 'A': {
            int status = add_agent(recording, optarg);
            if (status)
                return status;
            break;
        }
        case 'p':
            recording->settings.profile_only = true;
            break;
        case 'd':
            if (strchr(optarg, '%') || !parse_number(optarg, 0, 1e9, &number))
                return complain(EXIT_USAGE, "'%s' is not a number of seconds", optarg);
            recording->settings.start_realtime_ns =
                now_ns(CLOCK_REALTIME) + (uint64_t)(number * 1e9);
            break;
        case 'h':
            fputs(usage, stdout);
            return 0;
        default:
            return refuse_option(argv, option);
        }
    }
    recording->command = argv + optind;
    if (optind == argc)
        return complain(EXIT_USAGE, "record needs a command to run, as in 'nacre record ./app'");
    return PROCEED;
}
