#include "cli/reading.h"

#include "cli/commands.h"
#include "format/run_directory.h"
#include "report/report.h"

#include <dirent.h>
#include <errno.h>
#include <getopt.h>
#include <sys/stat.h>

struct reading {
    const char *path;
    const struct trace_options *options;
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
    reading->show(trace_read(reading->path ? reading->path : newest_run(), reading->options),
                  reading->context);
}

static bool run_reading(struct reading *reading, struct error *error)
{
    struct heap *heap = heap_new(error);
    bool done = heap && heap_guard(heap, read_trace, reading, error);
    heap_destroy(heap);
    return done;
}

int read_and_show(int count, char **arguments, const struct trace_options *options,
                  void (*show)(struct trace *trace, void *context), void *context)
{
    if (count > 1)
        return complain(EXIT_USAGE, "one run at a time: '%s' is one too many", arguments[1]);
    struct error error;
    if (!run_reading(&(struct reading){count ? *arguments : NULL, options, show, context}, &error))
        return complain(EXIT_BAD_INPUT, "%s", error.text);
    if (fflush(stdout) != 0 || ferror(stdout))
        return complain(EXIT_BAD_INPUT, "cannot write the output: %s", strerror(errno));
    return 0;
}

static void show_verdict(struct trace *trace, void *out)
{
    report_verdict(out, analyse(trace, NULL));
}

bool print_verdict(FILE *out, const char *run, struct error *error)
{
    return run_reading(&(struct reading){run, &(struct trace_options){0}, show_verdict, out},
                       error);
}

int refuse_option(char **argv, int result)
{
    return complain(EXIT_USAGE, "%s %s; try 'nacre %s --help'", argv[optind - 1],
                    result == ':' ? "needs a value" : "is not an option", argv[0]);
}
