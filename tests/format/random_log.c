#include "random_log.h"

#include <stdlib.h>
#include <unistd.h>

enum { MOST_SITES = 300, MOST_RECORDS_A_STEP = 12 };

struct author {
    struct log_writer writer;
    struct expected_stream *expected;
    struct site_memory sites[MOST_SITES];
    uint64_t *seed, *next_request, ticks, cpu_ns;
    uint32_t thread;
};

uint64_t random_next(uint64_t *seed)
{
    *seed = *seed * UINT64_C(6364136223846793005) + 1;
    return *seed >> 20;
}

void log_begin(struct log_file *file, const char *path, uint64_t limit_bytes)
{
    unlink(path);
    if (log_file_create(file, path, limit_bytes, NULL) != 0)
        abort();
    uint64_t process[] = {41, 40, 777, 0, 123456789}, flags = MODULE_IS_PROGRAM, family = 0;
    uint64_t communicator[] = {0, 1, 6, 3, fold_sign(-2), 1, 2, fold_sign(4)};
    log_define(file, &(struct definition){DEFINE_PROCESS, process, 5, {"node", "/bin/app", "job"}});
    for (uint64_t ticks = 0; ticks <= 1000; ticks += 1000)
        log_define(file, &(struct definition){
                             DEFINE_ANCHOR, (uint64_t[]){ticks, ticks * NS_PER_TICK}, 2, {0}});
    for (int i = 0; i < MODULES; i++, flags = 0)
        log_define(file, &(struct definition){DEFINE_MODULE, &flags, 1, {"/lib/a b.so", "0f"}});
    for (int i = 0; i < CALLS; i++)
        log_define(file, &(struct definition){DEFINE_CALL, &family, 1, {"MPI_Send"}});
    for (int i = 0; i < COMMUNICATORS; i++, communicator[0]++)
        log_define(file, &(struct definition){DEFINE_COMMUNICATOR, communicator, 8, {0}});
    if (log_file_publish(file) != 0)
        abort();
}

static uint64_t below(struct author *author, uint64_t bound)
{
    return random_next(author->seed) % bound;
}

/* Of any length up to that many bits. */
static uint64_t any_size(struct author *author, unsigned bits)
{
    return below(author, UINT64_C(1) << below(author, bits));
}

/* Often the same as the last, and sometimes LOG_NONE. */
static uint32_t any_rank(struct author *author)
{
    return (uint32_t)any_size(author, 4) - 1;
}

static struct log_record *expect(struct author *author, enum log_record_kind kind)
{
    struct log_record *record = &author->expected->records[author->expected->count++];
    record->kind = kind;
    record->time_ns = author->ticks * NS_PER_TICK;
    return record;
}

static struct log_record *expect_later(struct author *author, enum log_record_kind kind)
{
    author->ticks += any_size(author, 30);
    author->cpu_ns += any_size(author, 30);
    return expect(author, kind);
}

static void begin_thread(struct author *author)
{
    author->cpu_ns = 0;
    struct log_record *record = expect_later(author, LOG_THREAD_BEGIN);
    record->thread.number = author->thread = any_size(author, 20);
    record->thread.cpu_ns = author->cpu_ns;
    log_write_thread_begin(&author->writer, author->ticks, author->thread, author->cpu_ns);
}

static void end_thread(struct author *author)
{
    struct log_record *record = expect_later(author, LOG_THREAD_END);
    record->thread.number = author->thread;
    record->thread.cpu_ns = author->cpu_ns;
    log_write_thread_end(&author->writer, author->ticks, author->cpu_ns);
}

static uint32_t any_path(struct author *author)
{
    return below(author, LOG_PATH_FIRST + author->writer.path_count);
}

static void add_path(struct author *author)
{
    struct log_record *record = expect(author, LOG_PATH);
    record->path.parent = any_path(author);
    record->path.module = (uint32_t)below(author, MODULES + 1) - 1;
    record->path.address = below(author, 9) ? any_size(author, 40) : UINT64_MAX;
    log_write_path(&author->writer, record->path.parent, record->path.module, record->path.address);
}

static void add_site(struct author *author)
{
    struct log_record *record = expect(author, LOG_SITE);
    record->site.path = any_path(author);
    record->site.call = below(author, CALLS);
    log_write_site(&author->writer, record->site.path, record->site.call);
}

static void add_sample(struct author *author, uint32_t path)
{
    struct log_record *record = expect_later(author, LOG_SAMPLE);
    record->sample.path = path;
    record->sample.cpu_ns = author->cpu_ns;
    log_write_sample(&author->writer, author->ticks, author->cpu_ns, path);
}

static void add_message(struct author *author, struct site_memory *site, enum operation_kind kind,
                        enum log_record_kind seen_as)
{
    struct envelope envelope = {below(author, COMMUNICATORS), any_rank(author), any_rank(author)};
    bool starts = kind == OPERATION_SEND_START || kind == OPERATION_POST;
    struct log_record *record = expect(author, seen_as);
    record->message.communicator = envelope.communicator;
    record->message.peer = envelope.peer;
    record->message.tag = envelope.tag;
    record->message.bytes = seen_as == LOG_SEND ? any_size(author, 40) : 0;
    record->message.request = starts ? (*author->next_request)++ : LOG_NO_REQUEST;
    log_write_message(&author->writer, site, kind, envelope, record->message.bytes,
                      record->message.request);
}

static void add_finish(struct author *author, struct site_memory *site, enum operation_kind kind,
                       enum log_record_kind seen_as)
{
    struct log_record *record = expect(author, seen_as);
    record->message.communicator = LOG_NONE;
    record->message.peer = any_rank(author);
    record->message.tag = any_rank(author);
    record->message.request = below(author, *author->next_request + 1);
    log_write_finish(&author->writer, site, kind, record->message.request, record->message.peer,
                     record->message.tag);
}

static void add_collective(struct author *author, struct site_memory *site)
{
    struct log_record *record = expect(author, LOG_COLLECTIVE);
    record->collective.communicator = below(author, COMMUNICATORS);
    record->collective.root = any_rank(author);
    record->collective.bytes_sent = any_size(author, 40);
    record->collective.bytes_received = any_size(author, 3);
    log_write_collective(&author->writer, site, record->collective.communicator,
                         record->collective.root, record->collective.bytes_sent,
                         record->collective.bytes_received);
}

static void add_polls(struct author *author)
{
    struct log_record *record = expect(author, LOG_POLLS);
    uint64_t ticks = any_size(author, 30);
    record->polls.count = any_size(author, 30);
    record->polls.inside_ns = ticks * NS_PER_TICK;
    log_write_polls(&author->writer, record->polls.count, ticks);
}

static void add_inside_call(struct author *author, struct site_memory *site)
{
    switch (below(author, 10)) {
    case 0:
        return add_message(author, site, OPERATION_SEND, LOG_SEND);
    case 1:
        return add_message(author, site, OPERATION_SEND_START, LOG_SEND);
    case 2:
        return add_message(author, site, OPERATION_POST, LOG_RECEIVE_POST);
    case 3:
        return add_message(author, site, OPERATION_RECEIVE, LOG_RECEIVE);
    case 4:
        return add_message(author, site, OPERATION_PROBE, LOG_PROBE);
    case 5:
        return add_finish(author, site, OPERATION_COMPLETE, LOG_COMPLETE);
    case 6:
        return add_finish(author, site, OPERATION_CANCELLED, LOG_CANCELLED);
    case 7:
        return add_collective(author, site);
    case 8:
        return add_polls(author);
    default:
        return add_sample(author, LOG_NONE);
    }
}

static void add_call(struct author *author)
{
    uint32_t site = below(author, author->writer.site_count);
    expect_later(author, LOG_ENTER)->enter.site = site;
    log_write_enter(&author->writer, author->ticks, site);
    for (uint64_t count = below(author, MOST_RECORDS_A_STEP - 2); count > 0; count--)
        add_inside_call(author, &author->sites[site]);
    expect_later(author, LOG_LEAVE);
    log_write_leave(&author->writer, author->ticks);
}

static void take_step(struct author *author)
{
    uint64_t choice = below(author, 20);
    if (choice == 0) {
        end_thread(author);
        begin_thread(author);
    } else if (choice < 4) {
        add_path(author);
    } else if (choice < 7) {
        add_sample(author, any_path(author));
    } else if (choice < 9 && author->writer.site_count < MOST_SITES) {
        add_site(author);
    } else {
        add_call(author);
    }
}

struct random_log *random_log_write(const char *path, uint64_t seed, size_t steps)
{
    struct random_log *log = calloc(1, sizeof *log);
    struct author *authors = calloc(STREAMS, sizeof *authors);
    if (!log || !authors)
        abort();
    uint64_t next_request = 0;
    log_begin(&log->file, path, UINT64_MAX);
    for (int i = 0; i < STREAMS; i++) {
        log->streams[i].records =
            calloc((steps + 1) * MOST_RECORDS_A_STEP, sizeof(struct log_record));
        if (!log->streams[i].records)
            abort();
        authors[i] = (struct author){.writer.file = &log->file,
                                     .expected = &log->streams[i],
                                     .seed = &seed,
                                     .next_request = &next_request};
        begin_thread(&authors[i]);
        add_site(&authors[i]);
    }
    for (size_t step = 0; step < steps; step++)
        take_step(&authors[random_next(&seed) % STREAMS]);
    free(authors);
    return log;
}

void random_log_free(struct random_log *log)
{
    for (int i = 0; i < STREAMS; i++)
        free(log->streams[i].records);
    free(log);
}
