#include "cli/reading.h"

#include "cli/capacity.h"
#include "cli/commands.h"
#include "cli/launched.h"
#include "cli/progress.h"
#include "format/run_directory.h"
#include "report/overview.h"
#include "report/report.h"
#include "team/team.h"
#include "trace/workers.h"

#include <dirent.h>
#include <errno.h>
#include <malloc.h>
#include <sys/stat.h>

struct reading {
    const char *path;
    struct trace_options options;
    void (*show)(struct trace *, void *);
    void *context;
};

static void close_folder(void *folder)
{
    closedir(folder);
}

static const char *newest_run(void)
{
    DIR *here = opendir(".");
    if (!here)
        fail("cannot list the current directory: %s", strerror(errno));
    heap_adopt(here, close_folder);
    const char *newest = NULL;
    int64_t newest_ns = INT64_MIN;
    for (const struct dirent *entry; (entry = readdir(here));) {
        struct stat status;
        if (strcmp(entry->d_name, "..") == 0 || !run_exists(entry->d_name) ||
            stat(entry->d_name, &status) != 0)
            continue;
        int64_t changed_ns = status.st_mtim.tv_sec * INT64_C(1000000000) + status.st_mtim.tv_nsec;
        if (changed_ns > newest_ns ||
            (newest && changed_ns == newest_ns && strverscmp(entry->d_name, newest) > 0)) {
            newest = heap_printf("%s", entry->d_name);
            newest_ns = changed_ns;
        }
    }
    if (!newest)
        fail("there is no run in the current directory; name one, or make one with 'nacre record'");
    return newest;
}

static void read_trace(void *context)
{
    struct reading *reading = context;
    if (!reading->path)
        reading->path = newest_run();
    progress_show(reading->options.meter);
    struct trace *trace = trace_read(reading->path, &reading->options);
    reading->show(trace, reading->context);
}

struct trace *read_another(const struct trace *first, const char *path,
                           struct trace_options options)
{
    options.team = first->team;
    options.meter = first->meter;
    options.admit = first->admit;
    heap_trim();
    progress_show(options.meter);
    return trace_read(path, &options);
}

const struct profile *analyse_with(struct trace *trace, const struct excerpt *excerpt,
                                   const struct planner *planner)
{
    progress_show(trace->meter);
    const struct profile *profile = analyse(trace, excerpt, planner);
    trace_stage(trace, "writing the results", 0);
    return workers_leads(trace) ? profile : NULL;
}

const struct profile *analyse_to_show(struct trace *trace, const struct excerpt *excerpt)
{
    return analyse_with(trace, excerpt, &gains_planner);
}

static bool run_reading(struct reading reading, struct error *error)
{
    /* Each thread's own arena would reserve 64 MB. */
    if (capacity_counts_addresses())
        mallopt(M_ARENA_MAX, 1);
    struct work_meter meter = {.stage = "starting"};
    reading.options.meter = &meter;
    reading.options.admit = capacity_admit;
    struct heap *heap = heap_new(error);
    bool done = heap && heap_guard(heap, read_trace, &reading, error);
    progress_hide();
    if (!done && reading.path && strcmp(error->text, OUT_OF_MEMORY) == 0)
        error_set(error,
                  "%s: " OUT_OF_MEMORY
                  "; allow more, or share the work among more processes, as in "
                  "'mpirun -n %u nacre report'",
                  reading.path, 2 * (reading.options.team ? reading.options.team->size : 1));
    heap_destroy(heap);
    return done;
}

static void tell_failure(const struct error *failure)
{
    complain(EXIT_BAD_INPUT, "%s", failure->text);
}

int read_and_show(int count, char **arguments, const struct trace_options *options,
                  void (*show)(struct trace *trace, void *context), void *context)
{
    if (count > 1)
        return complain(EXIT_USAGE, "one run at a time: '%s' is one too many", arguments[1]);
    struct reading reading = {count ? *arguments : NULL, *options, show, context};
    struct error error;
    if (!launched_join(&reading.options.team, &error))
        return launched_refuse(&error);
    bool done = run_reading(reading, &error);
    if (done && (fflush(stdout) != 0 || ferror(stdout)))
        done = error_set(&error, "cannot write the output: %s", strerror(errno));
    if (reading.options.team)
        done = team_leave(done ? NULL : &error, tell_failure);
    else if (!done)
        tell_failure(&error);
    return done ? 0 : EXIT_BAD_INPUT;
}

static void show_verdict(struct trace *trace, void *unused)
{
    (void)unused;
    report_verdict(stderr, analyse_to_show(trace, NULL));
}

bool print_verdict(const char *run, struct error *error)
{
    return run_reading((struct reading){run, {0}, show_verdict, NULL}, error);
}
