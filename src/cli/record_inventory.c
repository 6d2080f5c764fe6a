/* Lists the files that a recording leaves. A rank lists its own logs, and the first rank also what
 * all of them share. */
#include "base/files.h"
#include "cli/record.h"
#include "format/inventory.h"
#include "format/log_reader.h"
#include "format/run_directory.h"
#include "launch/process.h"

#include <string.h>
#include <sys/utsname.h>

struct stocktaking {
    const char *run;
    uint32_t rank; /* or NONE */
    struct inventory inventory;
};

/* A process may outlive the command, a courier may still be at work, and a cache may show another
 * host's log as it was. */
static bool is_final(const struct log_process *facts)
{
    struct utsname system;
    struct process_status status;
    bool has_ended = facts->seen_realtime_ns ? facts->is_gone : facts->ending != LOG_UNFINISHED;
    return has_ended && uname(&system) == 0 && strcmp(system.nodename, facts->host) == 0 &&
           !(process_status((pid_t)facts->pid, &status) && status.birth == facts->birth);
}

static void add_log(struct stocktaking *work, const char *path)
{
    struct error ignored;
    struct log *log = log_open(path, &ignored);
    bool is_settled = log && is_final(log_process(log));
    log_close(log);
    struct listed_file file = {.bytes = file_bytes(path)};
    if (is_settled)
        file.checksum = inventory_file_checksum(path, file.bytes);
    inventory_add(&work->inventory, path + strlen(work->run) + 1, file);
}

static void release_listing(void *listing)
{
    run_listing_free(listing);
}

static void add_logs(struct stocktaking *work)
{
    struct error ignored;
    struct run_listing *listing = NEW(struct run_listing, 1);
    if (!run_list(work->run, listing, &ignored))
        return;
    heap_adopt(listing, release_listing);
    const char *prefix = work->rank == NONE ? "" : heap_printf(RUN_RANK_PREFIX "%u.", work->rank);
    for (size_t i = 0; i < listing->log_count; i++)
        if (strncmp(basename(listing->logs[i]), prefix, strlen(prefix)) == 0)
            add_log(work, listing->logs[i]);
}

static void add_folder(struct stocktaking *work, const char *folder, bool takes_checksums)
{
    name_list names = inventory_folder(work->run, folder);
    EACH (name, names) {
        const char *path = heap_printf("%s/%s", work->run, *name);
        uint64_t bytes = file_bytes(path);
        inventory_add(&work->inventory, *name,
                      (struct listed_file){
                          bytes, takes_checksums ? inventory_file_checksum(path, bytes) : 0});
    }
}

static void take(void *context)
{
    struct stocktaking *work = context;
    add_logs(work);
    if (work->rank == NONE || work->rank == 0) {
        /* These are large, and have checksums of their own. */
        add_folder(work, RUN_MODULES_FOLDER, false);
        /* Other ranks may be writing to the rest. */
        add_folder(work, RUN_LOOPS_FOLDER, work->rank == NONE);
        add_folder(work, RUN_SOURCES_FOLDER, work->rank == NONE);
        add_folder(work, RUN_UNMEASURED_FOLDER, work->rank == NONE);
    }
    inventory_write(&work->inventory, work->run, work->rank);
}

void take_inventory(const char *run, const struct job *job)
{
    struct error ignored;
    struct heap *heap = heap_new(&ignored);
    if (heap)
        heap_guard(heap, take, &(struct stocktaking){run, .rank = *job->key ? job->rank : NONE},
                   &ignored);
    heap_destroy(heap);
}
