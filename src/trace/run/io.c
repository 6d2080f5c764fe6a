/* Turns the marks of reads, writes and syncs into events. */
#include "format/posix_marks.h"
#include "trace/run/reading.h"

/* Each text is looked up once, however many calls name it. */
typedef TABLE(uint32_t) file_table; /* by image and text: the process's id plus 1 */

static void add_bytes(struct location *location, uint64_t bytes)
{
    size_t count = location->details.count;
    while (count && location->details.at[count - 1].kind == DETAIL_COUNTER)
        count--;
    if (count && detail_is_io(location->details.at[count - 1].kind))
        location->details.at[count - 1].value = bytes;
}

static void take(struct reading *reading, void *state, const struct log_record *record)
{
    static const enum detail_kind kinds[] = {DETAIL_READ, DETAIL_READ, DETAIL_WRITE, DETAIL_SYNC};
    const struct log_process *facts = reading->image->facts;
    uint64_t text = record->mark.numbers[0], kind = record->mark.kind;
    if (reading->in_call && kind == MARK_IO_BYTES)
        add_bytes(reading->location, record->mark.numbers[0]);
    if (!reading->in_call || kind > MARK_IO_SYNC || text >= facts->text_count)
        return;
    uint32_t *file = ENTRY(*(file_table *)state, reading->image - reading->source->images, text);
    if (!*file)
        *file = strings_intern(&reading->process->files, facts->texts[text]) + 1;
    location_add_detail(reading->location, (ticks)record->time_ns,
                        (struct detail){kinds[kind - MARK_IO_READ], kind == MARK_IO_INPUT,
                                        *file - 1, .value = record->mark.numbers[1]});
}

static void finish(struct reading *reading, void *state)
{
    (void)reading;
    TABLE_RELEASE(*(file_table *)state);
}

const struct mark_reader io_marks = {sizeof(file_table), take, finish};
