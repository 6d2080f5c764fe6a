/* The command's entry: chooses a subcommand. */
#include "base/plain_text.h"
#include "cli/commands.h"
#include "cli/launched.h"
#include "report/report.h"
#include "symbols/symbols.h"

#include <signal.h>
#include <stdarg.h>
#include <string.h>

static const struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *purpose;
} commands[] = {
    {"record", command_record, "run a program and measure it"},
    {"report", command_report, "show where the time goes, and why ranks wait"},
    {"diff", command_diff, "show what changed between two runs, or what does not scale"},
    {"predict", command_predict, "tell how long a run would take with some code made quicker"},
    {"export", command_export, "write a run for Vampir, Scalasca, Cube, Perfetto, pprof or others"},
    {"dump", command_dump, "print a run's events, one a line"},
    {"counters", command_counters, "list the events that can be counted on this machine"},
    {"stat", command_stat, "run a program, and print the totals of some events"},
};
enum { COMMAND_COUNT = sizeof commands / sizeof *commands };

int complain(int status, const char *format, ...)
{
    if (status == EXIT_USAGE && launched_follows())
        return status;
    struct error message;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message.text, sizeof message.text, format, arguments);
    va_end(arguments);
    const char *hint = strchr(message.text, '\r')
                           ? " (the ? is a carriage return: was the script saved on Windows?)"
                           : "";
    fprintf(stderr, "nacre: %s%s\n", make_plain(message.text), hint);
    return status;
}

int run_guarded(void (*work)(void *), void *context)
{
    struct error error;
    struct heap *heap = heap_new(&error);
    bool is_done = heap && heap_guard(heap, work, context, &error);
    heap_destroy(heap);
    return is_done ? 0 : complain(EXIT_BAD_INPUT, "%s", error.text);
}

static void print_usage(FILE *out)
{
    fputs("Usage: nacre COMMAND [OPTIONS]\n\n"
          "Finds the source line that makes a parallel program slow, with no recompiling.\n\n",
          out);
    for (int i = 0; i < COMMAND_COUNT; i++)
        fprintf(out, "  %-9s %s\n", commands[i].name, commands[i].purpose);
    fputs("\n"
          "  -h, --help  print this; after a command, its options and some examples\n"
          "  --version   print the version\n"
          "\nExamples:\n  nacre record mpirun -n 4 ./app\n  nacre report\n",
          out);
}

static int run_command(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(launched_follows() ? stdout : stderr);
        return EXIT_USAGE;
    }
    bool is_help = strcmp(argv[1], "help") == 0;
    if (is_help && argc > 2) {
        argv[1] = argv[2];
        argv[2] = "--help";
    } else if (is_help || strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0) {
        print_usage(stdout);
        return 0;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("nacre " NACRE_VERSION);
        return 0;
    }
    for (int i = 0; i < COMMAND_COUNT; i++)
        if (strcmp(argv[1], commands[i].name) == 0)
            return commands[i].run(argc - 1, argv + 1);
    if (strchr(argv[1], '/'))
        return complain(EXIT_USAGE, "'%s' is not a command; to measure it: nacre record %s",
                        argv[1], argv[1]);
    return complain(EXIT_USAGE, "'%s' is not a command; try 'nacre --help'", argv[1]);
}

static void on_crash(int number)
{
    symbols_leave_if_starved();
    signal(number, SIG_DFL);
    raise(number);
}

/* What is ignored stays so for a measured program, and a sanitizer keeps its handler. */
static void catch_crash(int number)
{
    struct sigaction action = {.sa_handler = on_crash, .sa_flags = SA_NODEFER}, before;
    if (sigaction(number, NULL, &before) == 0 && before.sa_handler == SIG_DFL)
        sigaction(number, &action, NULL);
}

int main(int argc, char **argv)
{
    report_prepare_json();
    catch_crash(SIGSEGV);
    catch_crash(SIGABRT);
    /* Under a launcher `record` and `stat` measure one rank, and the other commands share one task.
     */
    if (argc < 2 || (strcmp(argv[1], "record") != 0 && strcmp(argv[1], "stat") != 0)) {
        launched_find();
        signal(SIGXFSZ, SIG_IGN); /* ulimit -f is then an error like a full disk */
    }
    int status = run_command(argc, argv);
    /* A failure here would have the first process killed before it has said why. */
    return status == EXIT_USAGE && launched_follows() ? 0 : status;
}
