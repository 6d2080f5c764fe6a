#include "base/map.h"
#include "cli/record.h"
#include "cli/stat.h"
#include "counters/timers.h"

#include <dirent.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* How long a rank waits for the others to end. One whose program failed must not hold up the
 * launcher, which ends the job when it hears of that. */
static const double patience_s = 10, patience_after_failure_s = 0.5;
enum { LOOK_EVERY_US = 5000 };

static bool is_among(const char *option, const char *names)
{
    return strstr(names, heap_printf(" %s ", option + strspn(option, "-")));
}

/* A wrong guess would break the job, so an unknown option before an executable ends the search. */
size_t launcher_find_program(char *const command[])
{
    static const char pairs[] = " mca gmca prtemca pmixmca env genv ";
    static const char valued[] = " n np N c p J x map-by bind-to rank-by host hosts partition ";
    static const char flags[] = " oversubscribe allow-run-as-root use-hwthread-cpus tag-output "
                                "report-bindings prepend-rank exclusive label l ";
    if (!job_is_launcher(command[0]))
        return 0;
    size_t count = 0, at = 1;
    for (; command[count]; count++)
        if (strcmp(command[count], ":") == 0)
            return 0;
    for (; at + 1 < count && *command[at] == '-'; at++) {
        const char *option = command[at], *next = command[at + 1];
        if (is_among(option, pairs))
            at += 2;
        else if (strchr(option, '=') || is_among(option, flags) || *next == '-')
            continue;
        else if (is_among(option, valued) || !program_is_named_by(next))
            at++;
        else
            return 0;
    }
    return at < count && program_is_named_by(command[at]) ? at : 0;
}

static char *path_of(const struct tally *tally, const char *folder)
{
    return heap_printf("%s/tally.%s.%d", folder, tally->host, getpid());
}

bool tally_hand_in(const struct tally *tally, const char *folder)
{
    char *unfinished = heap_printf("%s/.%s.%d", folder, tally->host, getpid());
    FILE *file = fopen(unfinished, "we");
    if (!file)
        return false;
    bool is_written = fwrite(tally, sizeof *tally, 1, file) == 1;
    if (fclose(file) == 0 && is_written && rename(unfinished, path_of(tally, folder)) == 0)
        return true;
    unlink(unfinished);
    return false;
}

struct collection {
    struct tally *sum;
    struct strings hosts;
    TABLE(long long) host_values; /* by entry and host */
};

static void add_entry(struct collection *collection, uint32_t host, const struct tally_entry *entry)
{
    struct tally *sum = collection->sum;
    size_t i = 0;
    while (i < sum->count && strcmp(sum->entries[i].name, entry->name) != 0)
        i++;
    if (i == STAT_MOST_EVENTS)
        return;
    if (i == sum->count) {
        sum->entries[sum->count++] = *entry;
        sum->entries[i].value = 0;
        sum->entries[i].real_part = 0;
    }
    if (!entry->is_machine_wide) {
        sum->entries[i].value += entry->value;
        sum->entries[i].real_part += entry->real_part;
        return;
    }
    /* The ranks of a host have all counted the same thing; a level is the highest anywhere. */
    long long *most = ENTRY(collection->host_values, i, entry->is_level ? 0 : host);
    sum->entries[i].value += larger(0, entry->value - *most);
    *most = larger(*most, entry->value);
}

#define END(text) ((text)[sizeof(text) - 1] = '\0')

/* Whoever removes a file owns its tally. */
static void take_file(struct collection *collection, const char *path)
{
    struct tally tally;
    FILE *file = fopen(path, "re");
    bool is_read = file && fread(&tally, sizeof tally, 1, file) == 1;
    if (file)
        fclose(file);
    if (unlink(path) != 0 || !is_read || tally.count > STAT_MOST_EVENTS)
        return;
    END(tally.host);
    uint32_t host = strings_intern(&collection->hosts, tally.host);
    collection->sum->ranks++;
    collection->sum->lacks_kernel |= tally.lacks_kernel;
    collection->sum->missed_share = fmax(collection->sum->missed_share, tally.missed_share);
    collection->sum->seconds = fmax(collection->sum->seconds, tally.seconds);
    for (size_t i = 0; i < tally.count; i++) {
        END(tally.entries[i].name);
        END(tally.entries[i].units);
        add_entry(collection, host, &tally.entries[i]);
    }
}

static void take_files(struct collection *collection, const char *folder)
{
    struct dirent **names;
    int count = scandir(folder, &names, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        if (*names[i]->d_name != '.')
            take_file(collection, heap_printf("%s/%s", folder, names[i]->d_name));
        free(names[i]);
    }
    if (count >= 0)
        free(names);
}

void tallies_collect(const char *folder, struct tally *sum)
{
    *sum = (struct tally){0};
    take_files(&(struct collection){.sum = sum}, folder);
    rmdir(folder);
}

bool tallies_meet(const struct job *job, bool is_in_a_hurry, struct tally *tally)
{
    char *folder = heap_printf(".nacre-stat-%.200s", job->key);
    for (char *slash; (slash = strchr(folder, '/'));)
        *slash = '-';
    if ((mkdir(folder, 0777) != 0 && errno != EEXIST) || !tally_hand_in(tally, folder))
        return true;
    char *own = path_of(tally, folder);
    double seconds = is_in_a_hurry ? patience_after_failure_s : patience_s;
    long long end_ns = timer_real_ns() + (long long)(seconds * 1e9);
    bool is_to_print = true;
    if (job->rank == 0) {
        *tally = (struct tally){0};
        struct collection collection = {.sum = tally};
        for (take_files(&collection, folder); tally->ranks < job->size && timer_real_ns() < end_ns;
             take_files(&collection, folder))
            usleep(LOOK_EVERY_US);
    } else {
        while (access(own, F_OK) == 0 && timer_real_ns() < end_ns)
            usleep(LOOK_EVERY_US);
        is_to_print = unlink(own) == 0;
    }
    if (is_to_print)
        rmdir(folder);
    return is_to_print;
}
