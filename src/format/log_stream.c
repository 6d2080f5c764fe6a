/* Decodes one thread stream, and checks that each record fits those before it. */
#include "format/control_marks.h"
#include "format/grow.h"
#include "format/log_private.h"

enum place { BETWEEN_THREADS, IN_THREAD, IN_CALL };

struct log_stream {
    const struct log *log;
    const struct stream_index *index;
    size_t next_chunk, clock_position;
    struct cursor cursor;
    enum place place;
    bool has_told_open_total, lacks_memory;
    uint64_t ticks, time_ns, cpu_ns, next_request, last_finished;
    uint32_t path_count, site_count, site, thread_number;
    struct site_memory *sites;
};

struct log_stream *log_stream_open(const struct log *log, uint32_t index, struct error *error)
{
    if (index >= log->process.stream_count) {
        error_set(error, "the log of %s has no stream %u", log->process.program, index);
        return NULL;
    }
    struct log_stream *stream = malloc(sizeof *stream);
    if (!stream) {
        error_set(error, "out of memory while reading the log of %s", log->process.program);
        return NULL;
    }
    *stream = (struct log_stream){
        .log = log, .index = &log->streams[index], .path_count = LOG_PATH_FIRST};
    return stream;
}

void log_stream_close(struct log_stream *stream)
{
    if (stream)
        free(stream->sites);
    free(stream);
}

bool log_stream_damaged(const struct log_stream *stream)
{
    return stream->cursor.failed;
}

bool log_stream_lacks_memory(const struct log_stream *stream)
{
    return stream->lacks_memory;
}

static void require(struct log_stream *stream, bool condition)
{
    stream->cursor.failed |= !condition;
}

static void move(struct log_stream *stream, enum place from, enum place to)
{
    require(stream, stream->place == from);
    stream->place = to;
}

static void advance_time(struct log_stream *stream, uint64_t step)
{
    require(stream, !__builtin_add_overflow(stream->ticks, step, &stream->ticks));
    uint64_t ns = clock_map_ns(&stream->log->clock, &stream->clock_position, stream->ticks);
    require(stream, ns <= stream->log->process.end_ns);
    if (ns > stream->time_ns)
        stream->time_ns = ns;
}

static uint64_t read_cpu_step(struct log_stream *stream)
{
    return stream->cpu_ns += cursor_below(&stream->cursor, INT64_MAX - stream->cpu_ns);
}

static void read_path(struct log_stream *stream, struct log_record *record)
{
    struct cursor *cursor = &stream->cursor;
    uint32_t distance = cursor_below(cursor, stream->path_count + UINT64_C(1));
    require(stream, distance > 0 && stream->path_count < LOG_NONE);
    record->kind = LOG_PATH;
    record->path.parent = stream->path_count++ - distance;
    record->path.module = (uint32_t)cursor_below(cursor, stream->log->process.module_count + 1) - 1;
    record->path.address = cursor_number(cursor);
}

static void read_site(struct log_stream *stream, struct log_record *record)
{
    record->kind = LOG_SITE;
    record->site.path = cursor_below(&stream->cursor, stream->path_count);
    record->site.call = cursor_below(&stream->cursor, stream->log->process.call_count);
    struct site_memory *sites = grown_by_one(stream->sites, stream->site_count, sizeof *sites);
    stream->lacks_memory = !sites;
    require(stream, sites);
    if (sites) {
        stream->sites = sites;
        sites[stream->site_count++] = (struct site_memory){0};
    }
}

static void read_thread_begin(struct log_stream *stream, struct log_record *record)
{
    move(stream, BETWEEN_THREADS, IN_THREAD);
    advance_time(stream, cursor_number(&stream->cursor));
    record->kind = LOG_THREAD_BEGIN;
    record->thread.number = stream->thread_number = cursor_below(&stream->cursor, LOG_NONE);
    stream->cpu_ns = 0;
    record->thread.cpu_ns = read_cpu_step(stream);
}

static void end_thread(struct log_stream *stream, struct log_record *record, uint64_t cpu_ns)
{
    move(stream, IN_THREAD, BETWEEN_THREADS);
    record->kind = LOG_THREAD_END;
    record->thread.number = stream->thread_number;
    record->thread.cpu_ns = cpu_ns;
}

static void read_sample(struct log_stream *stream, struct log_record *record, enum place place)
{
    move(stream, place, place);
    advance_time(stream, cursor_number(&stream->cursor));
    record->kind = LOG_SAMPLE;
    record->sample.cpu_ns = read_cpu_step(stream);
    record->sample.path =
        place == IN_CALL ? LOG_NONE : cursor_below(&stream->cursor, stream->path_count);
}

static void read_polls(struct log_stream *stream, struct log_record *record)
{
    move(stream, IN_CALL, IN_CALL);
    record->kind = LOG_POLLS;
    record->polls.count = cursor_number(&stream->cursor);
    record->polls.inside_ns = clock_map_duration_ns(&stream->log->clock, stream->clock_position,
                                                    cursor_number(&stream->cursor));
}

static void read_mark(struct log_stream *stream, struct log_record *record)
{
    uint64_t head = cursor_number(&stream->cursor), count = head & 7;
    require(stream, stream->place != BETWEEN_THREADS && count <= MARK_MOST_NUMBERS);
    advance_time(stream, cursor_number(&stream->cursor));
    record->kind = LOG_MARK;
    record->mark.kind = head >> 3;
    for (unsigned i = 0; i < MARK_MOST_NUMBERS; i++)
        record->mark.numbers[i] = i < count ? cursor_number(&stream->cursor) : 0;
}

static void read_enter(struct log_stream *stream, struct log_record *record, uint64_t site)
{
    move(stream, IN_THREAD, IN_CALL);
    require(stream, site < stream->site_count);
    advance_time(stream, cursor_number(&stream->cursor));
    record->kind = LOG_ENTER;
    record->enter.site = stream->site = site;
}

/* Requests that went by while the process was stopped leave gaps in the numbers. */
static uint64_t checked_request(struct log_stream *stream, uint64_t request)
{
    require(stream, request != LOG_NO_REQUEST);
    return request;
}

static void read_operation(struct log_stream *stream, struct log_record *record, unsigned head)
{
    static const enum log_record_kind kinds[] = {
        [OPERATION_SEND] = LOG_SEND,
        [OPERATION_SEND_START] = LOG_SEND,
        [OPERATION_COLLECTIVE] = LOG_COLLECTIVE,
        [OPERATION_COMPLETE] = LOG_COMPLETE,
        [OPERATION_CANCELLED] = LOG_CANCELLED,
        [OPERATION_POST] = LOG_RECEIVE_POST,
        [OPERATION_RECEIVE] = LOG_RECEIVE,
        [OPERATION_PROBE] = LOG_PROBE,
    };
    move(stream, IN_CALL, IN_CALL);
    if (stream->cursor.failed)
        return;
    enum operation_kind kind = (head & ~HEAD_OPERATION) >> OPERATION_FIELDS;
    uint64_t *fields = site_fields(&stream->sites[stream->site], kind);
    for (unsigned i = 0; i < OPERATION_FIELDS; i++)
        if (head >> i & 1)
            fields[i] = cursor_number(&stream->cursor);

    record->kind = kinds[kind];
    bool finishes = kind == OPERATION_COMPLETE || kind == OPERATION_CANCELLED;
    require(stream, finishes || fields[0] < stream->log->process.communicator_count);
    if (kind == OPERATION_COLLECTIVE) {
        record->collective.communicator = fields[0];
        record->collective.root = (uint32_t)fields[1] - 1;
        record->collective.bytes_sent = fields[2];
        record->collective.bytes_received = fields[3];
        return;
    }
    record->message.communicator = finishes ? LOG_NONE : fields[0];
    record->message.peer = (uint32_t)fields[1] - 1;
    record->message.tag = (uint32_t)fields[2] - 1;
    record->message.bytes = fields[3];
    record->message.request = LOG_NO_REQUEST;
    if (finishes) {
        stream->last_finished += (uint64_t)unfold_sign(fields[0]);
        record->message.request = checked_request(stream, stream->last_finished);
    } else if (kind == OPERATION_SEND_START || kind == OPERATION_POST) {
        record->message.request = checked_request(stream, stream->next_request++);
    }
}

/* Returns false for a record that only steers the decoding. */
static bool read_record(struct log_stream *stream, struct log_record *record)
{
    struct cursor *cursor = &stream->cursor;
    unsigned head = *cursor->at++, low = head & HEAD_LOW_MASK;
    if (head >= HEAD_OPERATION) {
        read_operation(stream, record, head);
        return true;
    }
    switch (head < HEAD_LEAVE ? head : head - low) {
    case HEAD_ENTER:
        read_enter(stream, record, low);
        break;
    case HEAD_ENTER_FAR:
        read_enter(stream, record, cursor_number(cursor) << HEAD_LOW_BITS | low);
        break;
    case HEAD_LEAVE:
        move(stream, IN_CALL, IN_THREAD);
        advance_time(stream, cursor_number(cursor) << HEAD_LOW_BITS | low);
        record->kind = LOG_LEAVE;
        break;
    case HEAD_PATH:
        read_path(stream, record);
        break;
    case HEAD_SITE:
        read_site(stream, record);
        break;
    case HEAD_THREAD_BEGIN:
        read_thread_begin(stream, record);
        break;
    case HEAD_THREAD_END:
        advance_time(stream, cursor_number(cursor));
        end_thread(stream, record, read_cpu_step(stream));
        break;
    case HEAD_SAMPLE:
        read_sample(stream, record, IN_THREAD);
        break;
    case HEAD_SAMPLE_IN_CALL:
        read_sample(stream, record, IN_CALL);
        break;
    case HEAD_POLLS:
        read_polls(stream, record);
        break;
    case HEAD_MARK:
        read_mark(stream, record);
        break;
    case HEAD_NEXT_REQUEST:
        stream->next_request = cursor_number(cursor);
        return false;
    default:
        require(stream, false);
    }
    return true;
}

/* A thread that lived until its image ended wrote no end of its own. */
static bool end_with_image(struct log_stream *stream, struct log_record *record)
{
    const struct log_process *process = &stream->log->process;
    if (stream->place == BETWEEN_THREADS || process->ending == LOG_UNFINISHED || process->damaged)
        return false;
    record->time_ns = process->end_ns;
    if (stream->place == IN_CALL) {
        stream->place = IN_THREAD;
        record->kind = LOG_LEAVE;
    } else if (stream->index->open_total && !stream->has_told_open_total) {
        stream->has_told_open_total = true;
        record->kind = LOG_MARK;
        record->mark = (typeof(record->mark)){
            MARK_TOTAL, {stream->index->open_total, 1, stream->index->open_ticks}};
    } else {
        uint64_t last_cpu_ns = stream->index->last_cpu_ns;
        end_thread(stream, record, last_cpu_ns > stream->cpu_ns ? last_cpu_ns : stream->cpu_ns);
    }
    return true;
}

bool log_stream_next(struct log_stream *stream, struct log_record *record)
{
    struct cursor *cursor = &stream->cursor;
    while (!cursor->failed) {
        if (cursor->at != cursor->end) {
            if (read_record(stream, record)) {
                record->time_ns = stream->time_ns;
                return !cursor->failed;
            }
        } else if (stream->next_chunk < stream->index->chunk_count) {
            *cursor = chunk_records(&stream->index->chunks[stream->next_chunk++]);
        } else {
            return end_with_image(stream, record);
        }
    }
    return false;
}
