#include "trace/run/reader.h"

#include "base/files.h"
#include "format/run_directory.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

/* At the peak of the analysis; see docs/large-traces.md. */
enum { MEMORY_PER_LOG_BYTE = 12 };

/* Linux allows a process this many mappings unless it is told otherwise. */
enum { USUAL_MAPPINGS = 65530, SMALL_LOG_BYTES = 64 << 10 };

static void release_listing(void *listing)
{
    run_listing_free(listing);
}

static void release_log(void *log)
{
    log_close(log);
}

static void add_note(void *trace, const char *sentence)
{
    strings_intern(&((struct trace *)trace)->notes, sentence);
}

/* Each log takes a mapping, and a quarter of those are left for the analysis. */
static size_t most_mapped_logs(size_t wanted)
{
    FILE *file = wanted > USUAL_MAPPINGS / 4 ? fopen("/proc/sys/vm/max_map_count", "re") : NULL;
    char text[32];
    size_t mappings =
        file && fgets(text, sizeof text, file) ? strtoul(text, NULL, 10) : USUAL_MAPPINGS;
    if (file)
        fclose(file);
    return mappings / 4 * 3;
}

/* Whether the small logs must be copied, to leave the mappings to the large ones. */
static bool lacks_mappings(const char *run, const struct run_listing *listing)
{
    size_t most = most_mapped_logs(listing->log_count), large = 0;
    for (size_t i = 0; listing->log_count > most && i < listing->log_count; i++)
        large += file_bytes(listing->logs[i]) > SMALL_LOG_BYTES;
    if (large > most)
        fail("%s has %zu large logs, and this host can map %zu; ask its administrator for "
             "'sysctl vm.max_map_count=%zu'",
             run, large, most, 2 * listing->log_count);
    return listing->log_count > most;
}

static void open_logs(struct run *run)
{
    struct trace *trace = run->trace;
    struct error error;
    struct run_listing *listing = NEW(struct run_listing, 1);
    if (!run_list(trace->source, listing, &error))
        fail("%s", error.text);
    heap_adopt(listing, release_listing);
    if (run_list_unmeasured(trace->source, add_note, trace) && listing->log_count == 0)
        fail("%s: no process was recorded: %s", trace->source, LAST(trace->notes.texts));
    if (listing->log_count == 0)
        fail("%s: no process was recorded in this run, or %s/" RUN_LOGS_FOLDER
             " has lost its files",
             trace->source, trace->source);
    bool copies = lacks_mappings(trace->source, listing);
    for (size_t i = 0; i < listing->log_count; i++) {
        bool is_copied = copies && file_bytes(listing->logs[i]) <= SMALL_LOG_BYTES;
        errno = 0;
        struct log *log = (is_copied ? log_open_copy : log_open)(listing->logs[i], &error);
        if (!log && errno == ENOMEM)
            fail(OUT_OF_MEMORY);
        if (!log) {
            strings_intern(&trace->notes, heap_printf("A log was left out: %s.", error.text));
            continue;
        }
        heap_adopt(log, release_log);
        PUSH(run->images,
             (struct image){.path = listing->logs[i], .log = log, .facts = log_process(log)});
        run_find_fate(&LAST(run->images));
    }
    if (run->images.count == 0)
        fail("%s", error.text);
}

static void number_modules(struct run *run)
{
    struct strings keys = {0};
    EACH (image, run->images) {
        image->modules = NEW(uint32_t, image->facts->module_count);
        for (uint32_t i = 0; i < image->facts->module_count; i++) {
            const struct log_module *module = &image->facts->modules[i];
            image->modules[i] = strings_intern(&keys, *module->key ? module->key : module->path);
            if (image->modules[i] == run->modules.count)
                PUSH(run->modules, *module);
        }
        for (uint32_t i = 0; i < image->facts->note_count; i++)
            add_note(run->trace, image->facts->notes[i]);
        if (image->facts->unknown_mpi)
            strings_intern(&run->trace->notes,
                           heap_printf("%s is an MPI that this build of Nacre does not know: it "
                                       "was sampled, but its calls were not recorded.",
                                       image->facts->unknown_mpi));
    }
}

static uint64_t weigh(void *context, uint32_t process)
{
    const struct run_process *source = &((struct run *)context)->processes.at[process];
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < source->image_count; i++)
        bytes += file_bytes(source->images[i].path);
    return MEMORY_PER_LOG_BYTE * bytes;
}

static void read_events(void *run, struct process *process)
{
    run_read_events(run, process);
    ((struct run *)run)->trace->meter->done++;
}

void run_read(struct trace *trace)
{
    struct run run = {.trace = trace};
    trace->ticks_per_second = 1e9;
    trace->is_sampled = true;
    open_logs(&run);
    run_check_inventory(&run);
    run_find_processes(&run);
    number_modules(&run);
    run_number_counters(&run);
    run_identify_communicators(&run);
    run_define_sde(&run);
    workers_divide(trace, weigh, &run);
    trace_stage(trace, "reading events", trace->end_owned - trace->first_owned);
    workers_each(trace, read_events, &run);
    run_find_helpers(&run);
    run_line_up_clocks(&run);
    trace_stage(trace, "naming functions and lines", 0);
    run_name_paths(&run);
    workers_unify_trees(trace);
}
