/* What is written to a log is read back, and no damage gets past the reader's checks. */
#include "random_log.h"

#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

static char path[64];
static struct error error;

/* Returns how many records the stream has, all of which must be the expected ones. */
static size_t compare_stream(const struct log *log, uint32_t index,
                             const struct expected_stream *expected)
{
    struct log_stream *stream = log_stream_open(log, index, &error);
    size_t count = 0;
    for (struct log_record record;; count++) {
        memset(&record, 0, sizeof record);
        if (!log_stream_next(stream, &record))
            break;
        assert_true(count < expected->count);
        assert_memory_equal(&record, &expected->records[count], sizeof record);
    }
    log_stream_close(stream);
    return count;
}

/* Reads the stream to its end. Returns the number of records, the first of which are kept. */
static size_t read_records(const struct log *log, struct log_record *records, size_t room)
{
    struct log_stream *stream = log_stream_open(log, 0, &error);
    size_t count = 0;
    for (struct log_record record; log_stream_next(stream, &record); count++)
        if (count < room)
            records[count] = record;
    assert_false(log_stream_damaged(stream));
    log_stream_close(stream);
    return count;
}

static void overwrite(off_t offset, const void *bytes, size_t size)
{
    int descriptor = open(path, O_WRONLY);
    assert_int_equal(pwrite(descriptor, bytes, size, offset), size);
    close(descriptor);
}

static void definitions_are_read_back(void **state)
{
    (void)state;
    struct log_file file;
    log_begin(&file, path, UINT64_MAX);
    log_define(&file, &(struct definition){100, (uint64_t[]){1, 2}, 2, {"of a later release"}});
    log_define(&file, &(struct definition){DEFINE_UNKNOWN_MPI, (uint64_t[]){9}, 1, {"/m.so", "x"}});
    struct log *log = log_open(path, &error);
    const struct log_process *process = log_process(log);
    assert_false(process->damaged);
    assert_string_equal(process->host, "node");
    assert_string_equal(process->job, "job");
    assert_string_equal(process->unknown_mpi, "/m.so");
    assert_int_equal(process->parent_pid, 40);
    assert_int_equal(process->rank, LOG_NONE);
    assert_int_equal(process->module_count, MODULES);
    assert_true(process->modules[0].is_program && !process->modules[1].is_program);
    assert_int_equal(process->communicators[0].parent, LOG_NONE);
    const struct log_communicator *last = &process->communicators[2];
    assert_int_equal(last->parent, 1);
    assert_memory_equal(last->local.ranges, (&(struct log_rank_range){6, 3, -2}), 12);
    assert_memory_equal(last->remote.ranges, (&(struct log_rank_range){1, 2, 4}), 12);
    log_close(log);
}

static void random_records_are_read_back(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 10; seed++) {
        struct random_log *written = random_log_write(path, seed, seed * seed * 300);
        struct log *log = log_open(path, &error);
        assert_false(log_process(log)->damaged);
        assert_int_equal(log_process(log)->stream_count, STREAMS);
        for (uint32_t i = 0; i < STREAMS; i++)
            assert_int_equal(compare_stream(log, i, &written->streams[i]),
                             written->streams[i].count);
        log_close(log);
        random_log_free(written);
    }
}

/* These bytes follow docs/format.md, and must mean the same in every release. */
static void the_first_format_keeps_its_meaning(void **state)
{
    (void)state;
    static const uint8_t bytes[] = {
        0x03, 10, 0,    5,       /* thread 0 begins at tick 10 */
        0x01, 2,  1,    0x81, 1, /* path 2: module 0, address 129, under the root */
        0x02, 2,  4,             /* site 0: call 4 on path 2 */
        0x40, 5,                 /* enter at tick 15 */
        0x9a, 4,  0xe8, 7,       /* request 0 sends 1000 bytes to rank 3 */
        0xb0,                    /* and completes */
        0x21, 2,                 /* leave at tick 80 */
        0x05, 20, 7,    2,       /* a sample on path 2 at tick 100 */
    };
    struct log_file file;
    struct log_writer writer = {.file = &file};
    log_begin(&file, path, UINT64_MAX);
    assert_true(log_has_room(&writer));
    log_writer_commit(&writer, mempcpy(writer.at, bytes, sizeof bytes));

    struct log_record records[8] = {0};
    struct log *log = log_open(path, &error);
    assert_int_equal(read_records(log, records, 8), 8);
    assert_int_equal(records[1].path.address, 129);
    assert_int_equal(records[2].site.call, 4);
    assert_int_equal(records[3].time_ns, 15 * NS_PER_TICK);
    assert_int_equal(records[4].kind, LOG_SEND);
    assert_int_equal(records[4].message.peer, 3);
    assert_int_equal(records[4].message.bytes, 1000);
    assert_int_equal(records[5].kind, LOG_COMPLETE);
    assert_int_equal(records[5].message.request, 0);
    assert_int_equal(records[6].time_ns, 80 * NS_PER_TICK);
    assert_int_equal(records[7].sample.cpu_ns, 12);
    log_close(log);
}

static void time_follows_the_anchors_and_threads_end_with_their_image(void **state)
{
    (void)state;
    struct log_file file;
    struct log_writer writer = {.file = &file};
    log_begin(&file, path, UINT64_MAX);
    log_define(&file, &(struct definition){DEFINE_ANCHOR, (uint64_t[]){2000, 10000}, 2, {0}});
    log_define(&file, &(struct definition){DEFINE_LAST_CPU, (uint64_t[]){0, 99}, 2, {0}});
    log_write_thread_begin(&writer, 1500, 6, 0);
    log_write_enter(&writer, 3000, log_write_site(&writer, LOG_PATH_ROOT, 0));
    file.header->ending = LOG_EXITED;

    struct log_record records[5] = {0};
    struct log *log = log_open(path, &error);
    assert_int_equal(read_records(log, records, 5), 5);
    assert_int_equal(records[0].time_ns, 7000);  /* half-way between two anchors */
    assert_int_equal(records[2].time_ns, 15000); /* beyond the last, at the mean rate */
    assert_int_equal(records[3].kind, LOG_LEAVE);
    assert_int_equal(records[4].kind, LOG_THREAD_END);
    assert_int_equal(records[4].thread.number, 6);
    assert_int_equal(records[4].thread.cpu_ns, 99);
    assert_int_equal(log_process(log)->end_ns, 15000);
    log_close(log);
}

static void a_full_log_keeps_all_that_it_accepted(void **state)
{
    (void)state;
    struct log_file file;
    struct log_writer writer = {.file = &file};
    log_begin(&file, path, 300000);
    log_write_thread_begin(&writer, 0, 0, 0);
    uint64_t samples = 0;
    while (log_write_sample(&writer, samples, 0, LOG_PATH_ROOT))
        samples++;
    log_write_thread_end(&writer, samples, 0);
    assert_in_range(file.header->file_bytes, 290000, 300000);

    struct log *log = log_open(path, &error);
    assert_true(log_process(log)->reached_limit);
    assert_int_equal(read_records(log, NULL, 0), samples + 2);
    log_close(log);
}

static void a_log_cut_short_gives_a_prefix_and_says_so(void **state)
{
    (void)state;
    uint64_t seed = 7;
    struct random_log *written = random_log_write(path, seed, 3000);
    size_t readable = 0;
    for (off_t size = (off_t)written->file.header->file_bytes - 1; size >= 0;
         size -= 1 + (off_t)(random_next(&seed) % 400)) {
        assert_int_equal(truncate(path, size), 0);
        struct log *log = log_open(path, &error);
        if (!log) {
            assert_true(size < 2 * LOG_BLOCK_BYTES);
            assert_non_null(strstr(error.text, path));
            continue;
        }
        assert_true(log_process(log)->damaged);
        for (uint32_t i = 0; i < log_process(log)->stream_count; i++)
            readable += compare_stream(log, i, &written->streams[i]);
        log_close(log);
    }
    assert_true(readable > 0);
    random_log_free(written);
}

/* The promises of log_reader.h. Returns whether the stream was found damaged. */
static bool check_promises(const struct log *log, uint32_t index)
{
    const struct log_process *process = log_process(log);
    struct log_stream *stream = log_stream_open(log, index, &error);
    uint32_t paths = LOG_PATH_FIRST, sites = 0;
    uint64_t time_ns = 0;
    bool in_call = false;
    for (struct log_record record; log_stream_next(stream, &record); time_ns = record.time_ns) {
        assert_in_range(record.time_ns, time_ns, process->end_ns);
        if (record.kind == LOG_PATH) {
            assert_true(record.path.parent < paths++);
            assert_true(record.path.module + 1 <= process->module_count);
        } else if (record.kind == LOG_SITE) {
            assert_true(record.site.path < paths && record.site.call < process->call_count);
            sites++;
        } else if (record.kind == LOG_SAMPLE) {
            assert_true(in_call ? record.sample.path == LOG_NONE : record.sample.path < paths);
        } else if (record.kind == LOG_ENTER) {
            assert_true(!in_call && record.enter.site < sites);
            in_call = true;
        } else if (record.kind >= LOG_LEAVE && record.kind != LOG_MARK) {
            assert_true(in_call);
            in_call = record.kind != LOG_LEAVE;
        }
        if (record.kind >= LOG_SEND && record.kind <= LOG_PROBE)
            assert_true(record.message.communicator < process->communicator_count);
    }
    bool damaged = log_stream_damaged(stream);
    log_stream_close(stream);
    return damaged;
}

static void a_corrupted_log_breaks_no_promise(void **state)
{
    (void)state;
    enum { TRIALS = 4000 };
    uint64_t seed = 11;
    struct random_log *written = random_log_write(path, seed, 600);
    size_t size = written->file.header->file_bytes, noticed = 0;
    uint8_t *original = malloc(size);
    int descriptor = open(path, O_RDONLY);
    assert_int_equal(read(descriptor, original, size), size);
    close(descriptor);

    for (int trial = 0; trial < TRIALS; trial++) {
        overwrite(0, original, size);
        for (int i = 0; i <= trial % 4; i++) {
            /* The headers and definitions lie near the starts of blocks. */
            size_t block = random_next(&seed) % (size / LOG_BLOCK_BYTES) * LOG_BLOCK_BYTES;
            size_t within = random_next(&seed) % (40 << trial % 7);
            uint64_t rubbish = trial % 5 ? random_next(&seed) : UINT64_MAX;
            overwrite((off_t)(block + within), &rubbish, trial % 3 ? 1 : sizeof rubbish);
        }
        struct log *log = log_open(path, &error);
        bool damaged = !log || log_process(log)->damaged;
        for (uint32_t i = 0; log && i < log_process(log)->stream_count; i++)
            damaged |= check_promises(log, i);
        noticed += damaged;
        log_close(log);
    }
    assert_true(noticed > TRIALS / 4);
    free(original);
    random_log_free(written);
}

static void a_newer_log_is_refused(void **state)
{
    (void)state;
    struct log_file file;
    log_begin(&file, path, UINT64_MAX);
    file.header->version++;
    assert_null(log_open(path, &error));
    assert_non_null(strstr(error.text, "newer"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(definitions_are_read_back),
        cmocka_unit_test(random_records_are_read_back),
        cmocka_unit_test(the_first_format_keeps_its_meaning),
        cmocka_unit_test(time_follows_the_anchors_and_threads_end_with_their_image),
        cmocka_unit_test(a_full_log_keeps_all_that_it_accepted),
        cmocka_unit_test(a_log_cut_short_gives_a_prefix_and_says_so),
        cmocka_unit_test(a_corrupted_log_breaks_no_promise),
        cmocka_unit_test(a_newer_log_is_refused),
    };
    snprintf(path, sizeof path, "test_format.%d.log", getpid());
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    unlink(path);
    return failures;
}
