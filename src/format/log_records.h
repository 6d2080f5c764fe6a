/* Encodes the records of a thread's stream. Each function commits one record. One that finds no
 * room says so and changes nothing, so the stream stays readable whatever is dropped. */
#pragma once

#include "format/log_reader.h"
#include "format/log_writer.h"

/* Room for any record and, after it, a leave and a thread's end, which therefore cannot fail. */
enum { RECORD_ROOM_BYTES = 128 };

static inline bool log_has_room(struct log_writer *writer)
{
    return __builtin_expect(writer->end - writer->at >= RECORD_ROOM_BYTES, 1) ||
           log_writer_grow(writer, RECORD_ROOM_BYTES);
}

/* Moves `*last` on to `now`, but never back. */
static inline uint64_t log_step(uint64_t *last, uint64_t now)
{
    uint64_t step = now > *last ? now - *last : 0;
    *last += step;
    return step;
}

static inline uint8_t *log_put_head(struct log_writer *writer, unsigned head, uint64_t number)
{
    uint8_t *at = writer->at;
    *at = (uint8_t)head;
    return put_number(at + 1, number);
}

/* Returns the path's number, or LOG_NONE. */
static inline uint32_t log_write_path(struct log_writer *writer, uint32_t parent, uint32_t module,
                                      uint64_t address)
{
    if (!log_has_room(writer))
        return LOG_NONE;
    uint32_t path = LOG_PATH_FIRST + writer->path_count++;
    uint8_t *at = put_number(log_put_head(writer, HEAD_PATH, path - parent), module + 1);
    log_writer_commit(writer, put_number(at, address));
    return path;
}

/* Returns the site's number, or LOG_NONE. */
static inline uint32_t log_write_site(struct log_writer *writer, uint32_t path, uint32_t call)
{
    if (!log_has_room(writer))
        return LOG_NONE;
    log_writer_commit(writer, put_number(log_put_head(writer, HEAD_SITE, path), call));
    return writer->site_count++;
}

static inline bool log_write_thread_begin(struct log_writer *writer, uint64_t ticks,
                                          uint32_t number, uint64_t cpu_ns)
{
    if (!log_has_room(writer))
        return false;
    uint8_t *at = log_put_head(writer, HEAD_THREAD_BEGIN, log_step(&writer->ticks, ticks));
    writer->cpu_ns = cpu_ns;
    log_writer_commit(writer, put_number(put_number(at, number), cpu_ns));
    return true;
}

static inline void log_write_thread_end(struct log_writer *writer, uint64_t ticks, uint64_t cpu_ns)
{
    uint8_t *at = log_put_head(writer, HEAD_THREAD_END, log_step(&writer->ticks, ticks));
    log_writer_commit(writer, put_number(at, log_step(&writer->cpu_ns, cpu_ns)));
}

/* The path is LOG_NONE inside a call. */
static inline bool log_write_sample(struct log_writer *writer, uint64_t ticks, uint64_t cpu_ns,
                                    uint32_t path)
{
    if (!log_has_room(writer))
        return false;
    unsigned head = path == LOG_NONE ? HEAD_SAMPLE_IN_CALL : HEAD_SAMPLE;
    uint8_t *at = log_put_head(writer, head, log_step(&writer->ticks, ticks));
    at = put_number(at, log_step(&writer->cpu_ns, cpu_ns));
    log_writer_commit(writer, path == LOG_NONE ? at : put_number(at, path));
    return true;
}

static inline bool log_write_enter(struct log_writer *writer, uint64_t ticks, uint32_t site)
{
    if (!log_has_room(writer))
        return false;
    uint64_t step = log_step(&writer->ticks, ticks);
    uint8_t *at;
    if (site <= HEAD_LOW_MASK) {
        at = log_put_head(writer, HEAD_ENTER | site, step);
    } else {
        at = log_put_head(writer, HEAD_ENTER_FAR | (site & HEAD_LOW_MASK), site >> HEAD_LOW_BITS);
        at = put_number(at, step);
    }
    log_writer_commit(writer, at);
    return true;
}

static inline void log_write_leave(struct log_writer *writer, uint64_t ticks)
{
    uint64_t step = log_step(&writer->ticks, ticks);
    log_writer_commit(
        writer, log_put_head(writer, HEAD_LEAVE | (step & HEAD_LOW_MASK), step >> HEAD_LOW_BITS));
}

static inline bool log_write_polls(struct log_writer *writer, uint64_t count, uint64_t inside_ticks)
{
    if (!log_has_room(writer))
        return false;
    log_writer_commit(writer, put_number(log_put_head(writer, HEAD_POLLS, count), inside_ticks));
    return true;
}

static inline uint8_t *log_put_mark_head(struct log_writer *writer, uint64_t ticks, unsigned kind,
                                         unsigned count)
{
    uint8_t *at = log_put_head(writer, HEAD_MARK, kind << 3 | count);
    return put_number(at, log_step(&writer->ticks, ticks));
}

/* With `ticks` 0 the mark has the time of the record before it. */
static inline bool log_write_mark(struct log_writer *writer, uint64_t ticks, unsigned kind,
                                  unsigned count, const uint64_t *numbers)
{
    if (kind < MARKS_OF_CONTROL && __builtin_expect(writer->divert != NULL, 0))
        return true;
    if (!log_has_room(writer))
        return false;
    uint8_t *at = log_put_mark_head(writer, ticks, kind, count);
    for (unsigned i = 0; i < count; i++)
        at = put_number(at, numbers[i]);
    log_writer_commit(writer, at);
    return true;
}

/* The caller has made room. */
static inline void log_put_operation(struct log_writer *writer, struct site_memory *site,
                                     enum operation_kind kind,
                                     const uint64_t fields[OPERATION_FIELDS])
{
    uint64_t *last = site_fields(site, kind);
    uint8_t *head = writer->at, *at = head + 1;
    unsigned changed = 0;
#pragma GCC unroll 4
    for (unsigned i = 0; i < OPERATION_FIELDS; i++) {
        if (fields[i] != last[i]) {
            changed |= 1U << i;
            last[i] = fields[i];
            at = put_number(at, fields[i]);
        }
    }
    *head = (uint8_t)(HEAD_OPERATION | kind << OPERATION_FIELDS | changed);
    log_writer_commit(writer, at);
}

/* Whom a message is for or from. The peer and the tag may be LOG_NONE. */
struct envelope {
    uint32_t communicator, peer, tag;
};

struct diverted_operation {
    enum operation_kind kind;
    struct envelope envelope;
    uint64_t request;
};

static inline bool log_diverts(struct log_writer *writer, enum operation_kind kind,
                               struct envelope envelope, uint64_t request)
{
    if (__builtin_expect(!writer->divert, 1))
        return false;
    writer->divert(writer, &(struct diverted_operation){kind, envelope, request});
    return true;
}

/* A send, a post, a receive or a probe. Only a started send and a post have a request. */
static inline bool log_write_message(struct log_writer *writer, struct site_memory *site,
                                     enum operation_kind kind, struct envelope envelope,
                                     uint64_t bytes, uint64_t request)
{
    if (log_diverts(writer, kind, envelope, request))
        return true;
    if (!log_has_room(writer))
        return false;
    if (request != LOG_NO_REQUEST) {
        if (request != writer->next_request)
            writer->at = log_put_head(writer, HEAD_NEXT_REQUEST, request);
        writer->next_request = request + 1;
    }
    log_put_operation(
        writer, site, kind,
        (uint64_t[]){envelope.communicator, envelope.peer + 1, envelope.tag + 1, bytes});
    return true;
}

/* A request has completed or was cancelled. */
static inline bool log_write_finish(struct log_writer *writer, struct site_memory *site,
                                    enum operation_kind kind, uint64_t request, uint32_t peer,
                                    uint32_t tag)
{
    if (log_diverts(writer, kind, (struct envelope){LOG_NONE, peer, tag}, request))
        return true;
    if (!log_has_room(writer))
        return false;
    uint64_t step = fold_sign((int64_t)(request - writer->last_finished));
    writer->last_finished = request;
    log_put_operation(writer, site, kind, (uint64_t[]){step, peer + 1, tag + 1, 0});
    return true;
}

static inline bool log_write_collective(struct log_writer *writer, struct site_memory *site,
                                        uint32_t communicator, uint32_t root, uint64_t bytes_sent,
                                        uint64_t bytes_received)
{
    if (log_diverts(writer, OPERATION_COLLECTIVE, (struct envelope){communicator, root, 0}, 0))
        return true;
    if (!log_has_room(writer))
        return false;
    log_put_operation(writer, site, OPERATION_COLLECTIVE,
                      (uint64_t[]){communicator, root + 1, bytes_sent, bytes_received});
    return true;
}
