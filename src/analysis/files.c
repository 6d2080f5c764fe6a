/* The bytes that each call path reads and writes, and the time and bytes of each file. */
#include "analysis/analysis.h"
#include "format/posix_marks.h"

struct counting {
    struct analysis *analysis;
    packet *packets; /* by process */
};

static void count_transfer(const struct trace *trace, struct timeline *timeline, uint32_t event,
                           struct file_use *files)
{
    const struct location *location = timeline->location;
    const struct detail *detail = &location->details.at[event_reference(location, event)];
    if (!detail_is_io(detail->kind))
        return;
    struct call call = call_at(trace, location, event_call(location, event));
    double length = (double)(call.leave - call.enter);
    double bytes = event_is_shown(location, event) ? (double)detail->value : 0;
    struct file_use *file = &files[detail->id];
    if (detail->kind == DETAIL_READ) {
        timeline_add(timeline, METRIC_IO_READ, call.path, bytes);
        file->bytes_read += bytes;
    } else if (detail->kind == DETAIL_WRITE) {
        timeline_add(timeline, METRIC_IO_WRITTEN, call.path, bytes);
        file->bytes_written += bytes;
    }
    if (detail->flag)
        timeline_add(timeline, METRIC_IO_INPUT, call.path, length);
    if (strcmp(trace->processes.at[timeline->process].files.texts.at[detail->id], NAME_PIPE) == 0)
        timeline_add(timeline, detail->flag ? METRIC_PIPE_INPUT : METRIC_PIPE_OUTPUT, call.path,
                     length);
    if (!detail->flag || !thread_is_helper(trace, timeline->process, timeline->is_participant))
        file->seconds += length / trace->ticks_per_second;
}

static void count_process(void *context, struct process *process)
{
    struct counting *counting = context;
    size_t count = process->files.texts.count;
    if (count == 0)
        return;
    struct file_use *files = NEW(struct file_use, count);
    EACH_TIMELINE (timeline, counting->analysis, process)
        for (uint32_t event = 0; event < timeline->location->events.count; event++)
            if (event_kind(timeline->location, event) == EVENT_DETAIL)
                count_transfer(counting->analysis->trace, timeline, event, files);
    packet *out = &counting->packets[process->id];
    for (size_t i = 0; i < count; i++) {
        pack_text(out, process->files.texts.at[i]);
        pack_real(out, files[i].seconds);
        pack_real(out, files[i].bytes_read);
        pack_real(out, files[i].bytes_written);
    }
    heap_free(files);
}

static int by_seconds(const void *left, const void *right)
{
    const struct file_use *a = left, *b = right;
    return a->seconds != b->seconds ? COMPARE(b->seconds, a->seconds) : strcmp(a->name, b->name);
}

void files_count(struct analysis *analysis)
{
    struct trace *trace = analysis->trace;
    struct counting counting = {analysis, NEW(packet, trace->processes.count)};
    workers_each(trace, count_process, &counting);
    workers_share(trace, counting.packets, TO_LEADER);
    struct strings names = {0};
    for (size_t process = 0; process < trace->processes.count; process++)
        for (struct unpacker in = unpacker_of(&counting.packets[process]); unpack_more(&in);) {
            uint32_t id = strings_intern(&names, unpack_text(&in));
            if (id == analysis->files.count)
                PUSH(analysis->files, (struct file_use){.name = names.texts.at[id]});
            struct file_use *file = &analysis->files.at[id];
            file->seconds += unpack_real(&in);
            file->bytes_read += unpack_real(&in);
            file->bytes_written += unpack_real(&in);
        }
    SORT(analysis->files, by_seconds);
    packets_free(counting.packets, trace->processes.count);
}
