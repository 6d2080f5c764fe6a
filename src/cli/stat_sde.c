/* Software-defined events exist only inside a program, so the recorder keeps a profile of it in a
 * temporary run, and their totals are read from that. */
#include "analysis/profile.h"
#include "cli/commands.h"
#include "cli/record.h"
#include "cli/stat.h"
#include "format/run_directory.h"
#include "report/words.h"

#include <errno.h>
#include <fnmatch.h>
#include <ftw.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

void stat_sde_check(const name_array *names)
{
    static const char *const quantiles[] = {":MIN", ":Q1", ":MED", ":Q3", ":MAX"};
    EACH (name, *names)
        for (size_t i = 0; i < COUNT_OF(quantiles); i++)
            if (strcmp(strrchr(*name, ':'), quantiles[i]) == 0)
                fail("%s is no total; 'nacre record' gives a recorder's distribution", *name);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

static void remove_run(void *run)
{
    enum { OPEN_FOLDERS = 4 };
    nftw(run, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    free(run);
}

const char *stat_sde_prepare(struct injection *injection)
{
    char library[PATH_MAX], settings[SETTINGS_TEXT_BYTES];
    struct error error;
    if (!recorder_find(library, &error))
        fail("%s", error.text);
    const char *parent = getenv("TMPDIR");
    if (!parent || !*parent)
        parent = P_tmpdir;
    char *folder = heap_printf("%s/nacre-stat-XXXXXX", parent);
    char *run = mkdtemp(folder) ? realpath(folder, NULL) : NULL;
    if (!run)
        fail("cannot make a folder in %s: %s", parent, strerror(errno));
    heap_adopt(run, remove_run);
    if (run_claim(run, "", 0, &error) != RUN_CLAIMED)
        fail("%s", error.text);
    injection_init(injection, library, run,
                   settings_write(&(struct settings){.profile_only = true}, settings));
    return run;
}

/* The name of a recorder or a counting set stands for its totals. */
static bool is_meant(const char *wanted, const char *name)
{
    size_t length = strlen(wanted);
    return fnmatch(wanted, name, 0) == 0 ||
           (strncmp(wanted, name, length) == 0 && strchr(":", name[length]));
}

struct totalling {
    const char *run;
    const name_array *names;
    struct tally *tally;
};

static void add_total(struct tally *tally, const struct counter *counter, double total)
{
    if (tally->count == STAT_MOST_EVENTS)
        fail("stat counts at most %d events; 'nacre record' has no such limit", STAT_MOST_EVENTS);
    struct tally_entry *entry = &tally->entries[tally->count++];
    bool is_whole = fabs(total) < 0x1p62 && total == floor(total);
    *entry = (struct tally_entry){.is_level = counter->kind == COUNTER_GAUGE,
                                  .value = is_whole ? (long long)total : 0,
                                  .real_part = is_whole ? 0 : total};
    snprintf(entry->name, sizeof entry->name, "%s", counter->name);
}

static void add_totals(void *context)
{
    const struct totalling *totalling = context;
    struct trace *trace = trace_read(totalling->run, &(struct trace_options){.threads = 1});
    const struct profile *profile = analyse(trace, NULL, NULL);
    uint32_t void_sum = NONE;
    EACH (summary, profile->sde.events) {
        const struct counter *counter = &trace->counters.at[summary->counter];
        bool is_wanted = false;
        EACH (name, *totalling->names)
            is_wanted |= is_meant(*name, counter->name);
        /* Values of an unknown type have no sum. */
        if (counter->sde->form == SDE_VALUES && !summary->is_seen)
            void_sum = summary->counter + SDE_SUM_AFTER_VALUES;
        if (!is_wanted || counter->sde->form == SDE_VALUES || summary->counter == void_sum)
            continue;
        add_total(totalling->tally, counter, summary->total);
        EACH (note, trace->notes.texts)
            if (strncmp(*note, heap_printf("%s ", counter->name), strlen(counter->name) + 1) == 0)
                complain(0, "%s", words_plain(*note));
    }
}

/* The other events' totals are good whatever happens here. */
void stat_sde_finish(const char *run, const name_array *names, struct tally *tally)
{
    struct error error;
    if (!heap_guard(heap_current(), add_totals, &(struct totalling){run, names, tally}, &error))
        complain(0, "%s", error.text);
}

void stat_sde_name_missing(const name_array *names, const struct tally *tally)
{
    EACH (name, *names) {
        bool is_found = false;
        for (size_t i = 0; i < tally->count; i++)
            is_found |= is_meant(*name, tally->entries[i].name);
        if (!is_found)
            complain(0, "the program published no %s; -e '" SDE_PREFIX "*' shows all that it does",
                     words_plain(*name));
    }
}
