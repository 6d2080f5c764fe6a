#include "cli/capacity.h"

#include "cli/shell_word.h"
#include "launch/process.h"
#include "trace/workers.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

/* A limit, and how a worker's need counts against it. */
struct limit {
    const char *name;
    double free_bytes;
    double factor;    /* growing arrays reserve more than they touch */
    double mpi_bytes; /* what joining an MPI takes */
    bool is_for_host;
};

/* The number on the line that starts with `key`. */
static double number_in(const char *folder, const char *name, const char *key, double otherwise)
{
    char *path = heap_printf("%s/%s", folder, name), line[256];
    FILE *file = fopen(path, "re");
    double number = otherwise;
    while (file && fgets(line, sizeof line, file))
        if (strncmp(line, key, strlen(key)) == 0) {
            char *end;
            number = strtod(line + strlen(key), &end);
            number = end == line + strlen(key) ? otherwise : number;
            break;
        }
    if (file)
        fclose(file);
    heap_free(path);
    return number;
}

/* The tightest of a control group and those above it. Cached files give way, so they do not count.
 */
static double free_in_groups(const char *mount, const char *group, const char *limit,
                             const char *used_key)
{
    double least = INFINITY;
    char *folder = heap_printf("%s%.*s", mount, (int)strcspn(group, "\n"), group);
    for (; strlen(folder) >= strlen(mount); *strrchr(folder, '/') = 0)
        least = fmin(least, number_in(folder, limit, "", INFINITY) -
                                number_in(folder, "memory.stat", used_key, 0));
    heap_free(folder);
    return least;
}

static double free_in_cgroup(void)
{
    char text[PATH_MAX] = "\n";
    process_read(0, "cgroup", text + 1, sizeof text - 1);
    const char *first = strstr(text, ":memory:"), *second = strstr(text, "\n0::");
    if (first)
        return free_in_groups("/sys/fs/cgroup/memory", first + strlen(":memory:"),
                              "memory.limit_in_bytes", "total_rss ");
    return second
               ? free_in_groups("/sys/fs/cgroup", second + strlen("\n0::"), "memory.max", "anon ")
               : INFINITY;
}

static double limit_of(int resource)
{
    struct rlimit limit;
    bool is_set = getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
    return is_set ? (double)limit.rlim_cur : INFINITY;
}

static double free_under(int resource, const char *used_key)
{
    return limit_of(resource) - 1024 * number_in("/proc/self", "status", used_key, 0);
}

bool capacity_counts_addresses(void)
{
    return isfinite(limit_of(RLIMIT_AS));
}

static const char *in_words(double bytes)
{
    return bytes >= 1e9 ? heap_printf("%.1f GB", bytes / 1e9)
                        : heap_printf("%.0f MB", fmax(0, bytes / 1e6));
}

static double largest_share(const struct trace *trace, const uint64_t *need_bytes, uint32_t workers)
{
    uint64_t largest = 0, share = 0;
    for (uint32_t worker = 0, process = 0; worker < workers; worker++, share = 0) {
        for (; process < workers_first(trace, worker + 1, workers); process++)
            share += need_bytes[process];
        largest = share > largest ? share : largest;
    }
    return (double)largest;
}

static const double least_checked_bytes = 1e6;

/* The estimate is a low one, and the advice should work at the first try. */
static const double margin = 2;

/* Returns 0 if no number would. */
static uint32_t workers_to_fit(const struct trace *trace, const uint64_t *need_bytes, double room)
{
    uint32_t most = trace->processes.count;
    for (uint32_t workers = 2; workers < most; workers += 1 + workers / 16)
        if (margin * largest_share(trace, need_bytes, workers) <= room)
            return workers;
    return largest_share(trace, need_bytes, most) <= room ? most : 0;
}

static void refuse(const struct trace *trace, const uint64_t *need_bytes, const struct limit *limit)
{
    const char *facts =
        heap_printf("%s needs at least %s of memory, but %s leaves %s", trace->source,
                    in_words(limit->factor * largest_share(trace, need_bytes, 1)), limit->name,
                    in_words(limit->free_bytes));
    uint32_t without_mpi = workers_to_fit(trace, need_bytes, limit->free_bytes / limit->factor);
    if (!without_mpi)
        fail("%s; more workers cannot help, since one of its processes alone needs %s", facts,
             in_words(limit->factor * largest_share(trace, need_bytes, trace->processes.count)));

    double mpi_bytes = trace->team ? 0 : limit->mpi_bytes;
    uint32_t workers =
        workers_to_fit(trace, need_bytes, (limit->free_bytes - mpi_bytes) / limit->factor);
    const char *condition =
        !workers             ? heap_printf(", with %s more for MPI itself", in_words(mpi_bytes))
        : limit->is_for_host ? ", on enough hosts to give each process that much"
                             : "";
    char word[SHELL_WORD_BYTES];
    fail("%s; share the work%s: mpirun -n %u nacre report %s", facts, condition,
         workers ? workers : without_mpi, shell_word(word, trace->source));
}

void capacity_admit(const struct trace *trace, const uint64_t *need_bytes)
{
    /* Looking up the limits would take longer than the analysis. */
    if (largest_share(trace, need_bytes, 1) < least_checked_bytes)
        return;
    const struct limit limits[] = {
        {"'ulimit -v'", free_under(RLIMIT_AS, "VmSize:"), 1.4, 240e6, false},
        {"'ulimit -d'", free_under(RLIMIT_DATA, "VmData:"), 1.4, 40e6, false},
        {"the control group", free_in_cgroup(), 1, 0, true},
        {"this host", 1024 * number_in("/proc", "meminfo", "MemAvailable:", INFINITY), 1, 0, true},
    };
    double own = 0;
    for (uint32_t process = trace->first_owned; process < trace->end_owned; process++)
        own += (double)need_bytes[process];
    double on_host = own;
    if (trace->team)
        on_host = fmax(own, largest_share(trace, need_bytes, 1) * trace->team->size_on_host /
                                trace->team->size);
    for (const struct limit *limit = limits; limit < limits + COUNT_OF(limits); limit++)
        if (limit->factor * (limit->is_for_host ? on_host : own) > limit->free_bytes)
            refuse(trace, need_bytes, limit);
}
