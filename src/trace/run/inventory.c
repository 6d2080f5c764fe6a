/* Compares a run with the inventory that `record` took of it. */
#include "format/inventory.h"
#include "format/run_directory.h"
#include "trace/run/reader.h"

#include <sys/stat.h>

enum mishap { NO_MISHAP, MISSING, DAMAGED, MISHAP_COUNT };

static const struct kind {
    const char *folder, *consequence;
} kinds[] = {
    {RUN_LOGS_FOLDER "/", "the report lacks what was recorded there"},
    {RUN_MODULES_FOLDER "/", "names and lines need the program's own files, unchanged"},
    {RUN_LOOPS_FOLDER "/", "loops need the program's own files, unchanged"},
    {RUN_SOURCES_FOLDER "/", "a page may lack some of the source"},
    {RUN_UNMEASURED_FOLDER "/", "the report may not say what ran unmeasured, or why"},
};
enum { KIND_OF_LOGS, KIND_COUNT = COUNT_OF(kinds) };

struct tally {
    const char *first;
    size_t count;
};

/* KIND_COUNT for that of a later release. */
static size_t kind_of(const char *name)
{
    size_t kind = 0;
    while (kind < KIND_COUNT && strncmp(name, kinds[kind].folder, strlen(kinds[kind].folder)) != 0)
        kind++;
    return kind;
}

/* Whoever reads a log tells of its damage. */
static enum mishap mishap_of(const char *path, size_t kind, struct listed_file listed)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return MISSING;
    if (kind == KIND_OF_LOGS)
        return NO_MISHAP;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        (uint64_t)status.st_size < listed.bytes)
        return DAMAGED;
    uint64_t checksum = listed.checksum ? inventory_file_checksum(path, listed.bytes) : 0;
    return checksum && checksum != listed.checksum ? DAMAGED : NO_MISHAP;
}

static void note(struct trace *trace, struct tally tally, size_t kind, enum mishap mishap)
{
    strings_intern(
        &trace->notes,
        heap_printf("%s%s %s, so %s.", tally.first,
                    tally.count > 1 ? heap_printf(" and %zu more are", tally.count - 1) : " is",
                    mishap == MISSING ? "missing" : "damaged or cut short",
                    kinds[kind].consequence));
}

/* Returns for each listed file whether it is a log that is open. */
static bool *find_logs(struct run *run, const struct inventory *inventory)
{
    bool *is_open = NEW(bool, inventory->files.count);
    EACH (image, run->images) {
        const char *name = basename(image->path) - strlen(kinds[KIND_OF_LOGS].folder);
        uint32_t number = strings_find(&inventory->names, name);
        if (number != NONE) {
            is_open[number] = true;
            image->checksum = inventory->files.at[number].checksum;
        }
    }
    return is_open;
}

void run_check_inventory(struct run *run)
{
    struct trace *trace = run->trace;
    struct inventory inventory = inventory_read(trace->source);
    if (inventory.damaged_lists.count)
        strings_intern(&trace->notes,
                       heap_printf("%s is damaged or cut short, so other losses may go unnoticed.",
                                   *inventory.damaged_lists.at));
    const bool *is_open = find_logs(run, &inventory);
    struct tally tallies[KIND_COUNT][MISHAP_COUNT] = {0};
    for (size_t i = 0; i < inventory.files.count; i++) {
        size_t kind = kind_of(inventory.names.texts.at[i]);
        if (is_open[i] || kind == KIND_COUNT)
            continue;
        const char *path = heap_printf("%s/%s", trace->source, inventory.names.texts.at[i]);
        struct tally *tally = &tallies[kind][mishap_of(path, kind, inventory.files.at[i])];
        if (tally->count++ == 0)
            tally->first = path;
    }
    for (size_t kind = 0; kind < KIND_COUNT; kind++)
        for (enum mishap mishap = MISSING; mishap < MISHAP_COUNT; mishap++)
            if (tallies[kind][mishap].count)
                note(trace, tallies[kind][mishap], kind, mishap);
}
