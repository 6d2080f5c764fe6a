/* nacre stat: runs a command, and prints the totals of some events. */
#include "cli/stat.h"
#include "base/whole_file.h"
#include "cli/commands.h"
#include "cli/record.h"
#include "report/words.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char usage[] =
    "Usage: nacre stat [-e EVENT,...] [--json FILE] [--] COMMAND...\n"
    "\n"
    "Runs COMMAND, and prints the totals of its threads, children and ranks on standard error.\n"
    "\n"
    "  -e, --event EVENT,...  what to count; 'nacre counters' lists the events (default: CPU "
    "time,\n"
    "                         switches, faults, cycles, instructions, branches and I/O)\n"
    "  --json FILE            write the totals there instead\n"
    "\n"
    "Examples:\n"
    "  nacre stat -e PAPI_TOT_CYC,PAPI_DP_OPS ./app input\n"
    "  nacre stat -e 'sde:::*' ./app\n"
    "  nacre stat mpirun -n 4 ./app\n"
    "  srun nacre stat ./app\n";

struct request {
    char **command;
    struct counter_choice events;
    name_array sde_names;
    const char *json;
    const char *folder; /* of the stat that has had a launcher start this one */
    struct job job;
    bool has_run;
    int status; /* a wait status once it has run; before that, the exit status of a failure */
};

/* The last two may be NULL. */
static bool run(struct request *request, char *const command[], struct counting *counting,
                const struct injection *injection)
{
    struct child child;
    int failure = injection ? child_start_recorded(&child, command, injection)
                            : child_start(&child, command, environ);
    if (failure) {
        request->status = cannot_run(command[0], failure);
        return false;
    }
    request->status = child_wait_looking(&child, counting ? counting_look : NULL, counting);
    request->has_run = true;
    /* Whoever read our standard error may be gone, and that must not change how we end. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    return true;
}

static void show(const struct request *request, struct tally *tally, const char *who)
{
    const char *program = words_plain(basename(program_measured(request->command)));
    if (request->json)
        whole_file_write(request->json, tally_print_json, tally);
    else
        tally_print(stderr, tally, heap_printf("%s%s%s", program, *who ? ": " : "", who));
    stat_sde_name_missing(&request->sde_names, tally);
}

/* Has the launcher start a stat for each rank: so ranks on other hosts count, and it does not. */
static bool count_through_launcher(struct request *request)
{
    size_t program = launcher_find_program(request->command);
    char *self = NEW(char, PATH_MAX), *here = NEW(char, PATH_MAX);
    if (!program || !realpath("/proc/self/exe", self) || !getcwd(here, PATH_MAX))
        return false;
    char *folder = heap_printf("%s/.nacre-stat-XXXXXX", here);
    if (!mkdtemp(folder))
        return false;
    ARRAY(char *) words = {0};
    for (size_t i = 0; request->command[i]; i++) {
        if (i == program) {
            PUSH(words, self);
            PUSH(words, "stat");
            PUSH(words, heap_printf("--hand-in=%s", folder));
            for (size_t list = 0; list < request->events.list_count; list++)
                PUSH(words, heap_printf("--event=%s", request->events.lists[list]));
        }
        /* Some launchers also look in the working directory. */
        bool is_here = i == program && program_find(request->command[i], here) != 0;
        PUSH(words, heap_printf("%s%s", is_here ? "./" : "", request->command[i]));
    }
    PUSH(words, NULL);
    run(request, words.at, NULL, NULL);
    struct tally *sum = NEW(struct tally, 1);
    tallies_collect(folder, sum);
    if (sum->ranks)
        show(request, sum, words_counted(sum->ranks, "rank", "ranks"));
    return true;
}

/* A rank that is left alone with its tally prints it, so that nothing is lost. */
static void show_as_rank(struct request *request, struct tally *tally)
{
    const struct job *job = &request->job;
    bool knows_size = job->size != UINT32_MAX;
    if (request->folder ? tally_hand_in(tally, request->folder)
                        : knows_size && !tallies_meet(job, request->status != 0, tally))
        return;
    const char *ranks = words_counted(job->size, "rank", "ranks");
    if (tally->ranks == job->size) {
        show(request, tally, ranks);
    } else if (job->rank == 0 && knows_size) {
        show(request, tally, heap_printf("only %s of %s", words_count(tally->ranks), ranks));
    } else {
        request->json = NULL;
        show(request, tally, heap_printf("rank %u alone", job->rank));
    }
}

static void count(void *context)
{
    struct request *request = context;
    event_array events = {0};
    for (size_t i = 0; i < request->events.list_count; i++)
        events_resolve(request->events.lists[i], &events, &request->sde_names);
    stat_sde_check(&request->sde_names);
    bool is_launcher = job_is_launcher(request->command[0]);
    if (!is_launcher)
        job_find(&request->job);
    if (request->json && (!*request->job.key || request->job.rank == 0))
        whole_file_check(request->json);
    if (count_through_launcher(request))
        return;

    if (!request->events.list_count)
        counting_add_usual(&events);
    struct injection *injection = request->sde_names.count ? NEW(struct injection, 1) : NULL;
    const char *sde_run = injection ? stat_sde_prepare(injection) : NULL;
    struct counting *counting = counting_start(events);
    if (!run(request, request->command, counting, injection))
        return;
    struct tally *tally = NEW(struct tally, 1);
    counting_finish(counting, tally);
    if (sde_run)
        stat_sde_finish(sde_run, &request->sde_names, tally);
    if (*request->job.key || request->folder)
        show_as_rank(request, tally);
    else
        show(request, tally, is_launcher ? "the launcher and what it ran on this host" : "");
}

int command_stat(int argc, char **argv)
{
    static const struct option options[] = {{"event", required_argument, NULL, 'e'},
                                            {"json", required_argument, NULL, 'j'},
                                            {"hand-in", required_argument, NULL, 'i'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    struct request request = {0};
    opterr = 0;
    for (int option; (option = getopt_long(argc, argv, "+:e:h", options, NULL)) != -1;) {
        if (option == 'h')
            return fputs(usage, stdout) < 0;
        if (option == 'j')
            request.json = optarg;
        else if (option == 'i')
            request.folder = optarg;
        else if (option != 'e')
            return refuse_option(argv, option);
        else if (counters_choose_list(&request.events, optarg) != 0)
            return EXIT_USAGE;
    }
    request.command = argv + optind;
    if (optind == argc)
        return complain(EXIT_USAGE, "stat needs a command to run, as in 'nacre stat ./app'");
    int failure = run_guarded(count, &request);
    return request.has_run ? child_imitate_end(request.status) : failure ? failure : request.status;
}
