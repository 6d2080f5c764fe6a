/* Reads what a log defines: its process, modules, calls, communicators and texts. */
#include "format/grow.h"
#include "format/log_private.h"

enum outcome { READ_OK, READ_DAMAGED, READ_NO_MEMORY };

/* Each of the following gets cursors over one definition's numbers and strings. */
struct fields {
    struct cursor numbers, strings;
    uint64_t number_count;
};

static enum outcome checked(const struct fields *fields)
{
    return fields->numbers.failed || fields->strings.failed ? READ_DAMAGED : READ_OK;
}

static enum outcome read_process(struct log *log, struct fields *fields)
{
    struct log_process *process = &log->process;
    process->pid = cursor_number(&fields->numbers);
    process->parent_pid = cursor_number(&fields->numbers);
    process->birth = cursor_number(&fields->numbers);
    process->begin_ns = cursor_below(&fields->numbers, INT64_MAX);
    process->realtime_ns = cursor_number(&fields->numbers);
    process->host = cursor_string(&fields->strings);
    process->program = cursor_string(&fields->strings);
    process->job = cursor_string(&fields->strings);
    return checked(fields);
}

static enum outcome read_anchor(struct log *log, struct fields *fields)
{
    uint64_t ticks = cursor_number(&fields->numbers), ns = cursor_number(&fields->numbers);
    if (fields->numbers.failed)
        return READ_DAMAGED;
    return clock_map_add(&log->clock, ticks, ns) ? READ_OK : READ_NO_MEMORY;
}

static enum outcome read_module(struct log *log, struct fields *fields)
{
    uint64_t flags = cursor_number(&fields->numbers);
    const char *path = cursor_string(&fields->strings), *key = cursor_string(&fields->strings);
    /* The key becomes the name of a file. */
    if (checked(fields) != READ_OK || key[strspn(key, "0123456789abcdef")])
        return READ_DAMAGED;
    struct log_module *modules =
        grown_by_one(log->modules, log->process.module_count, sizeof *modules);
    if (!modules)
        return READ_NO_MEMORY;
    log->process.modules = log->modules = modules;
    modules[log->process.module_count++] = (struct log_module){
        path, key, flags & MODULE_IS_PROGRAM, flags & MODULE_IS_RECORDER, flags & MODULE_HAS_LINKS};
    return READ_OK;
}

static enum outcome read_code_block(struct log *log, struct fields *fields)
{
    struct log_code_block block;
    block.module = cursor_below(&fields->numbers, log->process.module_count);
    block.address = cursor_number(&fields->numbers);
    if (checked(fields) != READ_OK)
        return READ_DAMAGED;
    struct log_code_block *blocks =
        grown_by_one(log->code_blocks, log->process.code_block_count, sizeof block);
    if (!blocks)
        return READ_NO_MEMORY;
    log->process.code_blocks = log->code_blocks = blocks;
    blocks[log->process.code_block_count++] = block;
    return READ_OK;
}

static enum outcome read_call(struct log *log, struct fields *fields)
{
    enum call_family family = cursor_below(&fields->numbers, CALL_FAMILIES);
    const char *name = cursor_string(&fields->strings);
    if (checked(fields) != READ_OK)
        return READ_DAMAGED;
    struct log_call *calls = grown_by_one(log->calls, log->process.call_count, sizeof *calls);
    if (!calls)
        return READ_NO_MEMORY;
    log->process.calls = log->calls = calls;
    calls[log->process.call_count++] = (struct log_call){name, family};
    return READ_OK;
}

static enum outcome append_text(const char ***list, uint32_t *count, struct fields *fields)
{
    const char *text = cursor_string(&fields->strings);
    if (checked(fields) != READ_OK)
        return READ_DAMAGED;
    const char **texts = grown_by_one(*list, *count, sizeof *texts);
    if (!texts)
        return READ_NO_MEMORY;
    *list = texts;
    texts[(*count)++] = text;
    return READ_OK;
}

static enum outcome read_sde_fact(struct log *log, struct fields *fields)
{
    struct log_sde_fact fact = {.text = cursor_string(&fields->strings)};
    fact.kind = cursor_number(&fields->numbers);
    fact.event = cursor_number(&fields->numbers);
    for (int i = 0; i < 2; i++)
        fact.numbers[i] = cursor_number(&fields->numbers);
    if (checked(fields) != READ_OK)
        return READ_DAMAGED;
    struct log_sde_fact *facts =
        grown_by_one(log->sde_facts, log->process.sde_fact_count, sizeof fact);
    if (!facts)
        return READ_NO_MEMORY;
    log->process.sde_facts = log->sde_facts = facts;
    facts[log->process.sde_fact_count++] = fact;
    return READ_OK;
}

static enum outcome read_text(struct log *log, struct fields *fields)
{
    enum outcome outcome = append_text(&log->texts, &log->process.text_count, fields);
    log->process.texts = log->texts;
    return outcome;
}

static enum outcome read_note(struct log *log, struct fields *fields)
{
    enum outcome outcome = append_text(&log->notes, &log->process.note_count, fields);
    log->process.notes = log->notes;
    return outcome;
}

static const char *numbered_text(const struct log *log, struct cursor *numbers)
{
    uint64_t text = cursor_below(numbers, log->process.text_count);
    return numbers->failed ? NULL : log->texts[text];
}

static enum outcome read_logical_frame(struct log *log, struct fields *fields)
{
    struct log_logical_frame frame;
    frame.agent = numbered_text(log, &fields->numbers);
    frame.function = numbered_text(log, &fields->numbers);
    frame.file = numbered_text(log, &fields->numbers);
    frame.line = cursor_below(&fields->numbers, UINT32_MAX + UINT64_C(1));
    frame.module = cursor_number(&fields->numbers);
    frame.offset = cursor_number(&fields->numbers);
    if (checked(fields) != READ_OK)
        return READ_DAMAGED;
    struct log_logical_frame *frames =
        grown_by_one(log->logical_frames, log->process.logical_frame_count, sizeof *frames);
    if (!frames)
        return READ_NO_MEMORY;
    log->process.logical_frames = log->logical_frames = frames;
    frames[log->process.logical_frame_count++] = frame;
    return READ_OK;
}

static struct log_rank_range read_range(struct cursor *numbers)
{
    int64_t first = cursor_below(numbers, INT32_MAX), count = cursor_below(numbers, INT32_MAX);
    int64_t stride = unfold_sign(cursor_below(numbers, UINT32_MAX));
    int64_t last = first + (count - 1) * stride;
    if (count == 0 || last < 0 || last >= INT32_MAX || (count > 1 && stride == 0))
        numbers->failed = true;
    return (struct log_rank_range){first, count, (int32_t)stride};
}

static enum outcome read_communicator(struct log *log, struct fields *fields)
{
    uint32_t count = log->process.communicator_count;
    if (fields->number_count < 2)
        return READ_DAMAGED;
    uint32_t range_count = (fields->number_count - 2) / 3;
    uint32_t parent = (uint32_t)cursor_below(&fields->numbers, count + 1) - 1;
    uint32_t local_count = cursor_below(&fields->numbers, range_count + 1);

    struct log_communicator *all = grown_by_one(log->communicators, count, sizeof *all);
    if (!all)
        return READ_NO_MEMORY;
    log->process.communicators = log->communicators = all;
    struct log_rank_range *ranges = calloc(range_count + 1, sizeof *ranges);
    if (!ranges)
        return READ_NO_MEMORY;
    for (uint32_t i = 0; i < range_count; i++)
        ranges[i] = read_range(&fields->numbers);
    bool is_window = fields->number_count > 2 + 3 * range_count && cursor_number(&fields->numbers);
    if (fields->numbers.failed) {
        free(ranges);
        return READ_DAMAGED;
    }
    all[log->process.communicator_count++] =
        (struct log_communicator){parent,
                                  {ranges, local_count},
                                  {ranges + local_count, range_count - local_count},
                                  is_window};
    return READ_OK;
}

static enum outcome read_counter(struct log *log, struct fields *fields)
{
    struct log_counter counter;
    counter.name = cursor_string(&fields->strings);
    counter.unit = cursor_string(&fields->strings);
    counter.description = cursor_string(&fields->strings);
    if (checked(fields) != READ_OK)
        return READ_DAMAGED;
    struct log_counter *all = grown_by_one(log->counters, log->process.counter_count, sizeof *all);
    if (!all)
        return READ_NO_MEMORY;
    log->process.counters = log->counters = all;
    all[log->process.counter_count++] = counter;
    return READ_OK;
}

static enum outcome read_last_growth(struct log *log, struct fields *fields)
{
    struct log_last_growth growth;
    growth.thread = cursor_below(&fields->numbers, LOG_NONE);
    growth.counter = cursor_below(&fields->numbers, log->process.counter_count);
    growth.amount = unfold_sign(cursor_number(&fields->numbers));
    if (checked(fields) != READ_OK)
        return READ_DAMAGED;
    struct log_last_growth *all =
        grown_by_one(log->last_growths, log->process.last_growth_count, sizeof *all);
    if (!all)
        return READ_NO_MEMORY;
    log->process.last_growths = log->last_growths = all;
    all[log->process.last_growth_count++] = growth;
    return READ_OK;
}

static enum outcome read_unknown_mpi(struct log *log, struct fields *fields)
{
    log->process.unknown_mpi = cursor_string(&fields->strings);
    return checked(fields);
}

static enum outcome read_last_cpu(struct log *log, struct fields *fields)
{
    uint64_t stream = cursor_number(&fields->numbers);
    uint64_t cpu_ns = cursor_below(&fields->numbers, INT64_MAX);
    if (stream >= log->process.stream_count)
        return checked(fields);
    struct stream_index *index = &log->streams[stream];
    index->last_cpu_ns = cpu_ns;
    if (fields->number_count >= 4) {
        index->open_total = cursor_number(&fields->numbers);
        index->open_ticks = cursor_number(&fields->numbers);
    }
    return checked(fields);
}

static enum outcome read_definition(struct log *log, struct cursor *cursor)
{
    static enum outcome (*const readers[DEFINITION_KINDS])(struct log *, struct fields *) = {
        [DEFINE_PROCESS] = read_process,
        [DEFINE_ANCHOR] = read_anchor,
        [DEFINE_MODULE] = read_module,
        [DEFINE_CALL] = read_call,
        [DEFINE_CODE] = read_code_block,
        [DEFINE_TEXT] = read_text,
        [DEFINE_SDE] = read_sde_fact,
        [DEFINE_COUNTER] = read_counter,
        [DEFINE_COMMUNICATOR] = read_communicator,
        [DEFINE_UNKNOWN_MPI] = read_unknown_mpi,
        [DEFINE_LAST_CPU] = read_last_cpu,
        [DEFINE_LOGICAL_FRAME] = read_logical_frame,
        [DEFINE_LAST_GROWTH] = read_last_growth,
        [DEFINE_NOTE] = read_note,
    };
    uint64_t kind = cursor_number(cursor);
    struct fields fields = {.number_count = cursor_number(cursor)};
    uint64_t string_count = cursor_number(cursor);
    fields.numbers.at = cursor->at;
    for (uint64_t i = 0; i < fields.number_count && !cursor->failed; i++)
        cursor_number(cursor);
    fields.numbers.end = fields.strings.at = cursor->at;
    for (uint64_t i = 0; i < string_count && !cursor->failed; i++)
        cursor_string(cursor);
    fields.strings.end = cursor->at;
    if (cursor->failed)
        return READ_DAMAGED;
    return kind < DEFINITION_KINDS ? readers[kind](log, &fields) : READ_OK;
}

bool log_read_definitions(struct log *log)
{
    enum outcome outcome = READ_OK;
    for (size_t i = 0; i < log->definitions.chunk_count && outcome == READ_OK; i++) {
        struct cursor cursor = chunk_records(&log->definitions.chunks[i]);
        while (cursor.at < cursor.end && outcome == READ_OK)
            outcome = read_definition(log, &cursor);
    }
    log->process.damaged |= outcome == READ_DAMAGED;
    return outcome != READ_NO_MEMORY;
}
