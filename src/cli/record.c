/* nacre record: runs a command with the recorder loaded into it. */
#include "cli/record.h"
#include "base/interruption.h"
#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/shell_word.h"
#include "format/run_directory.h"
#include "launch/injection.h"
#include "launch/plug_ins.h"
#include "launch/settings.h"
#include "launch/task_clock.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { SMALLEST_LIMIT_BYTES = 100000, FASTEST_RATE_HZ = 20000, PROCEED = -1 };

struct recording {
    char **command;
    const char *output; /* as the user gave it, or NULL */
    bool output_existed;
    enum run_claim claim;
    struct settings settings;
    struct counter_choice counters;
    struct job job; /* that this process is a rank of */
    char plug_ins[PATH_MAX];
    unsigned plug_in_count;
    char library[PATH_MAX];
    char run[PATH_MAX], absolute_run[PATH_MAX];
};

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

static bool parse_number(const char *text, double least, double most, double *number)
{
    char *end;
    *number = strtod(text, &end);
    return end > text && !*end && *number >= least && *number <= most;
}

static uint64_t realtime_ns_in(double seconds)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec + (uint64_t)(seconds * 1e9);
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

/* Returns PROCEED or an exit status. */
static int parse_arguments(int argc, char **argv, struct recording *recording)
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
    for (int word = 1, option; (option = getopt_long(argc, argv, "+:o:e:h", options, NULL)) != -1;
         word = optind) {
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
            if (!parse_number(optarg, 1, FASTEST_RATE_HZ, &number))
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
            if (!parse_number(optarg, 0, 1e9, &number))
                return complain(EXIT_USAGE, "'%s' is not a number of seconds", optarg);
            recording->settings.start_realtime_ns = realtime_ns_in(number);
            break;
        case 'h':
            fputs(usage, stdout);
            return 0;
        case ':':
            return complain(EXIT_USAGE, "%s needs a value", argv[word]);
        default:
            return complain(EXIT_USAGE, "record has no option %s; try 'nacre record --help'",
                            argv[word]);
        }
    }
    recording->command = argv + optind;
    if (optind == argc)
        return complain(EXIT_USAGE, "record needs a command to run, as in 'nacre record ./app'");
    return PROCEED;
}

static bool try_claim(struct recording *recording, struct error *error)
{
    sighandler_t on_large_file = signal(SIGXFSZ, SIG_IGN);
    recording->claim = run_claim(recording->run, recording->job.key, recording->job.rank, error);
    signal(SIGXFSZ, on_large_file);
    return recording->claim == RUN_CLAIMED;
}

/* All ranks of a job try the same names in the same order, so they end up in the same run. */
static bool claim_default_run(struct recording *recording, struct error *error)
{
    const char *program = basename(program_measured(recording->command));
    for (unsigned number = 1;; number++) {
        snprintf(recording->run, PATH_MAX, "nacre-%.200s-%u", program, number);
        if (try_claim(recording, error))
            return true;
        if (recording->claim == RUN_IN_USE)
            continue;
        /* Another user's run is no reason to give up, but what we have just begun to make is. */
        if (access(recording->run, F_OK) != 0 ||
            (recording->claim == RUN_NO_ROOM && access(recording->run, W_OK) == 0))
            return false;
    }
}

static bool claim_run(struct recording *recording, struct error *error)
{
    if (recording->output) {
        recording->output_existed = access(recording->output, F_OK) == 0;
        snprintf(recording->run, PATH_MAX, "%s", recording->output);
        if (!try_claim(recording, error))
            return false;
    } else if (!claim_default_run(recording, error)) {
        return false;
    }
    return realpath(recording->run, recording->absolute_run) ||
           error_set(error, "cannot open %s: %s", recording->run, strerror(errno));
}

/* Returns 0 or an errno value. */
static int start_command(const struct recording *recording, struct child *child)
{
    struct injection injection;
    char settings[SETTINGS_TEXT_BYTES];
    injection_init(&injection, recording->library, recording->absolute_run,
                   settings_write(&recording->settings, settings));
    injection_add(&injection, AGENTS_VARIABLE, recording->plug_ins);
    return child_start_recorded(child, recording->command, &injection);
}

/* It is also a last act. */
static void print_next_command(const void *name)
{
    char word[SHELL_WORD_BYTES], line[SHELL_WORD_BYTES + 64];
    char *end = stpcpy(line, "For the full report:  nacre report ");
    end = stpcpy(stpcpy(end, shell_word(word, name)), "\n");
    if (write(STDERR_FILENO, line, end - line) < 0)
        return;
}

static void remove_empty_run(const struct recording *recording)
{
    run_remove_empty(recording->run);
    if (!recording->output_existed && !*recording->job.key)
        rmdir(recording->run);
}

static void say(void *unused, const char *sentence)
{
    (void)unused;
    complain(0, "%s", sentence);
}

static void sum_up(const struct recording *recording, struct module_saver *saver, bool was_warned)
{
    static const struct work_meter saving = {.stage = "saving the program's symbols"};
    bool is_rank = *recording->job.key, speaks = !is_rank || recording->job.rank == 0;
    /* The logs are whole by now, so whoever has no patience for the rest loses little. */
    struct last_act advice = {print_next_command, recording->run, NULL};
    if (speaks) {
        interruption_hold();
        last_act_add(&advice);
        interruption_allow();
        progress_show(&saving);
    }
    bool has_logs = module_saver_finish(saver);
    progress_hide();
    struct error error;
    bool is_readable = has_logs && (is_rank || print_verdict(recording->run, &error));
    last_act_remove(&advice);
    if (!has_logs) {
        if (!was_warned && !run_list_unmeasured(recording->run, say, NULL))
            complain(0, "nothing was recorded: the recorder ran in no process of %s",
                     recording->command[0]);
        remove_empty_run(recording);
    } else if (!is_readable) {
        complain(0, "%s", error.text);
    } else if (speaks) {
        if (is_rank)
            run_list_unmeasured(recording->run, say, NULL);
        print_next_command(recording->run);
    }
}

static bool warn_of_obstacle(const struct recording *recording)
{
    char path[PATH_MAX];
    const char *program = program_measured(recording->command);
    if (program_find(program, path) != 0)
        snprintf(path, sizeof path, "%s", program);
    const char *obstacle = program_obstacle(path);
    if (obstacle && (!*recording->job.key || recording->job.rank == 0))
        complain(0, "%s %s, so the recorder cannot be loaded into it; it runs unmeasured", program,
                 obstacle);
    if (obstacle)
        program_note_obstacle(recording->absolute_run, path);
    return obstacle;
}

/* Now, while the job can still be called off. Each thread finds it out for itself too. */
static void warn_of_refused_rate(const struct recording *recording)
{
    uint64_t period_ns = recording->settings.period_ns, tick_ns = kernel_tick_ns();
    if (!period_ns || period_ns >= tick_ns || (*recording->job.key && recording->job.rank != 0))
        return;
    void *clock = task_clock_start(period_ns, SIGURG, 1); /* a signal that is ignored */
    if (!clock)
        complain(0, "that rate needs perf events, which are refused (%s); sampling at %.0f Hz",
                 strerror(errno), 1e9 / (double)tick_ns);
    task_clock_stop(clock);
}

/* A job may have waited for hours, and is worth more than its measurement. */
static int run_unmeasured(const struct recording *recording, const struct error *error)
{
    if (!*recording->job.key || recording->job.rank == 0)
        complain(0, "%s; the program runs on, unmeasured", error->text);
    remove_empty_run(recording);
    execvp(recording->command[0], recording->command);
    return cannot_run(recording->command[0], errno);
}

int command_record(int argc, char **argv)
{
    struct recording recording = {.command = argv};
    int status = parse_arguments(argc, argv, &recording);
    if (status != PROCEED)
        return status;
    char path[PATH_MAX];
    int failure = program_find(recording.command[0], path);
    if (failure)
        return cannot_run(recording.command[0], failure);

    if (recording.counters.list_count) {
        if ((status = counters_plan(&recording.counters)) != 0)
            return status;
        recording.settings.counters = recording.counters.plan;
    }

    /* A launcher starts a job of its own, even from a shell that is itself a step of Slurm's. */
    if (!job_is_launcher(recording.command[0]))
        job_find(&recording.job);
    struct error error;
    if (!recorder_find(recording.library, &error) || !claim_run(&recording, &error))
        return recording.claim == RUN_NO_ROOM ? run_unmeasured(&recording, &error)
                                              : complain(EXIT_BAD_INPUT, "%s", error.text);

    bool was_warned = warn_of_obstacle(&recording);
    warn_of_refused_rate(&recording);
    struct child child;
    failure = start_command(&recording, &child);
    if (failure) {
        remove_empty_run(&recording);
        return cannot_run(recording.command[0], failure);
    }
    /* Saving a module may pass the limit on a file's size, and our death would be the child's. */
    signal(SIGXFSZ, SIG_IGN);
    struct module_saver *saver = module_saver_start(recording.absolute_run, &recording.job);
    status = child_wait(&child);
    death_note(recording.absolute_run, child.pid, status);
    /* Whoever read our standard error may be gone, and that must not change how we end. */
    signal(SIGPIPE, SIG_IGN);
    sum_up(&recording, saver, was_warned);
    return child_imitate_end(status);
}
