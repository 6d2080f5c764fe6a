/* An open log, as the reader of its definitions leaves it for the readers of its streams. */
#pragma once

#include "format/clock_map.h"
#include "format/cursor.h"
#include "format/encoding.h"
#include "format/log_reader.h"

struct log_chunk {
    const struct chunk_header *header;
    uint32_t stream, sequence;
    uint32_t size; /* as far as the file goes */
    uint32_t used; /* when the log was opened */
};

struct stream_index {
    const struct log_chunk *chunks;
    size_t chunk_count;
    uint64_t last_cpu_ns;            /* of a thread that lived until the image ended */
    uint64_t open_total, open_ticks; /* of the call that it was in then, if it kept a profile */
};

struct log {
    struct log_process process;
    void *bytes;
    size_t size;
    bool is_copy;
    struct log_chunk *chunks; /* by stream and sequence */
    size_t chunk_count;
    struct stream_index *streams, definitions;
    struct clock_map clock;
    struct log_module *modules;
    struct log_code_block *code_blocks;
    struct log_call *calls;
    struct log_sde_fact *sde_facts;
    struct log_counter *counters;
    struct log_last_growth *last_growths;
    const char **texts, **notes;
    struct log_logical_frame *logical_frames;
    struct log_communicator *communicators;
};

/* Stops at damage, because definitions are numbered by their order. False if memory runs out. */
bool log_read_definitions(struct log *log);

static inline struct cursor chunk_records(const struct log_chunk *chunk)
{
    const uint8_t *start = (const uint8_t *)chunk->header;
    return (struct cursor){start + sizeof *chunk->header, start + chunk->used, false};
}
