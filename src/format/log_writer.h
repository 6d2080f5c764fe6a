/* Appends to a log from inside the measured process, through shared mappings, so that each record
 * is in the file as soon as it is committed. Everything here is safe in a signal handler, keeps
 * errno, is no cancellation point, and holds no descriptor between calls. */
#pragma once

#include "format/encoding.h"

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

#define LOG_WRITE_FAILED UINT32_MAX
#define UNPUBLISHED_MARK '~'

struct diverted_operation;

/* One stream, which one thread at a time writes. It starts as zeros but for `file`. */
struct log_writer {
    uint8_t *at, *end;
    struct chunk_header *chunk;
    uint64_t ticks, cpu_ns, next_request, last_finished; /* what the next record is coded against */
    uint32_t path_count, site_count;
    uint32_t stream, chunk_count;
    uint64_t mapped_bytes;
    struct log_file *file; /* NULL once orphaned */
    /* Set while the thread keeps no trace. It gets the operations, and events' marks are dropped.
     */
    void (*divert)(struct log_writer *, const struct diverted_operation *);
};

struct log_file {
    struct log_header *header;
    void (*on_failure)(int error); /* called the first time that the log cannot grow */
    uint64_t limit_bytes;
    uint64_t claimed_bytes;
    uint32_t stream_count;
    int32_t spare_blocks; /* mapped with the header and not yet chunks, if positive */
    bool trace_stopped;   /* near the limit: what room is left is for the profile */
    bool broken;
    bool defining; /* the lock of what follows */
    struct log_writer definitions;
    uint32_t defined[DEFINITION_KINDS];
    struct log_buffer {
        bool is_used;
        uint64_t device, inode;
    } buffer; /* see log_buffer.h */
    char path[PATH_MAX];
};

/* Makes the file under a name that readers pass over. `courier` is the program for file systems
 * that need one, or NULL. Returns 0 or an errno value. */
int log_file_create(struct log_file *file, const char *path, uint64_t limit_bytes,
                    const char *courier);

/* Gives the file its name, once the process is defined and before any other thread writes. */
int log_file_publish(struct log_file *file);

/* Returns once what is committed can be read in the run. */
void log_file_flush(struct log_file *file);

struct definition {
    enum definition_kind kind;
    const uint64_t *numbers;
    size_t number_count;
    const char *strings[3]; /* up to the first NULL */
};

/* From any thread. Returns how many of this kind came before, or LOG_WRITE_FAILED. */
uint32_t log_define(struct log_file *file, const struct definition *definition);

/* Moves to a new chunk with room for `bytes`. */
bool log_writer_grow(struct log_writer *writer, size_t bytes);

/* In the child of a fork: whatever is still written goes nowhere. */
void log_writer_orphan(struct log_writer *writer);

static inline void log_writer_commit(struct log_writer *writer, uint8_t *end)
{
    struct chunk_header *chunk = writer->chunk;
    writer->at = end;
    chunk->ticks = writer->ticks;
    __atomic_store_n(&chunk->used, end - (uint8_t *)chunk, __ATOMIC_RELEASE);
}
