/* Writes logs of random records, and keeps what a reader should find in them. */
#pragma once

#include "format/log_records.h"

enum { STREAMS = 3, MODULES = 4, CALLS = 5, COMMUNICATORS = 3, NS_PER_TICK = 4 };

struct expected_stream {
    struct log_record *records;
    size_t count;
};

struct random_log {
    struct log_file file;
    struct expected_stream streams[STREAMS];
};

uint64_t random_next(uint64_t *seed);

/* Makes a log in which tick t is t * NS_PER_TICK, with its definitions and no stream. */
void log_begin(struct log_file *file, const char *path, uint64_t limit_bytes);

/* The streams take turns, so their chunks are mixed. Each ends inside a thread. */
struct random_log *random_log_write(const char *path, uint64_t seed, size_t steps);
void random_log_free(struct random_log *log);
