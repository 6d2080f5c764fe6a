/* Opens and closes a trace. */
#include "library/library.h"

#include "trace/clocks.h"

#include <stdlib.h>

struct opening {
    struct nacre_trace *trace;
    const char *path;
    struct nacre_trace_options options;
};

static void list_locations(struct nacre_trace *trace, bool *uses)
{
    const struct trace *model = trace->model;
    ticks first = INT64_MAX, last = INT64_MIN;
    trace->processes = NEW(struct public_process, model->processes.count);
    EACH (process, model->processes) {
        trace->processes[process->id].first_location = trace->locations.count;
        EACH (location, process->threads) {
            PUSH(trace->locations,
                 (struct public_location){.process = process, .location = location});
            index_build(&LAST(trace->locations), uses);
            trace->info.events += LAST(trace->locations).count;
        }
        first = smaller(first, process_period(process).begin);
        last = larger(last, process_period(process).end);
    }
    trace->origin = first;
    trace->info.duration = first < last ? (double)(last - first) / model->ticks_per_second : 0;
}

static void summarise(struct nacre_trace *trace)
{
    struct trace *model = trace->model;
    EACH (process, model->processes)
        EACH (note, process->notes)
            strings_intern(&model->notes, *note);
    struct nacre_trace_info *info = &trace->info;
    info->processes = model->processes.count;
    info->ranks = model->rank_count;
    info->locations = trace->locations.count;
    info->regions = trace->regions.values.count;
    info->call_sites = trace->call_sites.values.count;
    info->call_paths = trace->call_paths.count;
    info->groups = model->groups.count;
    info->communicators = model->communicators.count;
    info->windows = model->windows.count;
    info->counters = model->counters.count;
    info->note_count = model->notes.texts.count;
    info->notes = (const char *const *)model->notes.texts.at;
}

static void read_trace(void *context)
{
    struct opening *opening = context;
    struct nacre_trace *trace = opening->trace;
    trace->model = trace_read(heap_printf("%s", opening->path),
                              &(struct trace_options){.threads = opening->options.threads});
    if (opening->options.align_clocks) {
        trace->matching = clocks_align(trace->model);
        trace->has_matching = true;
    }
    bool *uses = NEW(bool, trace->model->tree.paths.count);
    list_locations(trace, uses);
    definitions_build(trace, uses);
    heap_free(uses);
    summarise(trace);
}

int nacre_trace_open(const char *path, const struct nacre_trace_options *options,
                     struct nacre_trace **trace)
{
    if (trace)
        *trace = NULL;
    if (!path || !*path || !trace)
        return refuse(EINVAL, "opening a trace needs a path, and a place for the result");
    struct nacre_trace_options known;
    int result = struct_read(&known, options, sizeof known);
    if (result)
        return result;
    struct nacre_trace *opened = malloc(sizeof *opened);
    if (!opened)
        return refuse(ENOMEM, "out of memory");
    *opened =
        (struct nacre_trace){.heap = heap_new(last_error()), .building = PTHREAD_MUTEX_INITIALIZER};
    struct opening opening = {opened, path, known};
    result = opened->heap ? run_guarded(opened, read_trace, &opening, EIO) : -ENOMEM;
    if (result)
        nacre_trace_close(opened);
    else
        *trace = opened;
    return result;
}

void nacre_trace_close(struct nacre_trace *trace)
{
    if (!trace)
        return;
    heap_destroy(trace->heap);
    free(trace);
}

int nacre_trace_get_info(const struct nacre_trace *trace, struct nacre_trace_info *info)
{
    return trace ? struct_write(info, &trace->info, sizeof trace->info) : refuse_null_trace();
}
