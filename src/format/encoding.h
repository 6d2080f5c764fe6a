/* The bytes of a log, as docs/format.md describes them. Runs must open in every later release, so
 * nothing here is renumbered or moved: a change takes a spare code, and raises FORMAT_VERSION if an
 * older reader would misread it. */
#pragma once

#include <stdint.h>

enum { FORMAT_VERSION = 1 };

#define LOG_MAGIC "NACRELOG"
#define LOG_SUFFIX ".log"

/* The header fills the first block, and each chunk a whole number of blocks. */
enum { LOG_BLOCK_BYTES = 4096 };

struct log_header {
    char magic[8];
    uint32_t version;
    uint32_t ending;     /* enum log_ending */
    uint64_t file_bytes; /* the file has been at least this long */
    uint64_t dropped_samples, dropped_calls;
    uint32_t rank, world_size;
    uint32_t uses_mpi, reached_limit;
    int32_t write_errno;
    uint32_t is_gone;          /* from a courier, or `record` as the parent: whether it was gone, */
    uint64_t seen_realtime_ns; /* and when it last looked */
    uint32_t has_totals; /* records change after they are committed, until their chunk is full */
    uint32_t became_launcher; /* by its exec, and the process had done next to nothing until then */
};

/* Eighteen years. Readers believe no longer uptime or duration, so that sums do not overflow. */
#define LOG_MOST_NS (UINT64_C(1) << 59)

enum { CHUNK_MAGIC = 0x4b4e4843 };
#define DEFINITIONS_STREAM UINT32_MAX

struct chunk_header {
    uint32_t magic;
    uint32_t stream;
    uint32_t sequence; /* within the stream, from 0 */
    uint32_t size;     /* with this header */
    uint64_t used;     /* where the last whole record ends, from the start of this header */
    uint64_t ticks;    /* the time of the latest record */
};

/* A definition is its kind, how many numbers and strings it has, and then those. A reader skips
 * the kinds, numbers and strings that it does not know. */
enum definition_kind {
    DEFINE_PROCESS,      /* pid, parent, birth, begin_ns, realtime_ns; host, program, job */
    DEFINE_ANCHOR,       /* ticks, CLOCK_MONOTONIC */
    DEFINE_MODULE,       /* flags; path, key */
    DEFINE_CALL,         /* family; name */
    DEFINE_COMMUNICATOR, /* parent + 1, local ranges, then first, count and stride of each range */
    DEFINE_UNKNOWN_MPI,  /* ; path */
    DEFINE_LAST_CPU, /* stream, its thread's CPU clock at the image's end; in a profile, the key and
                        ticks of its open call */
    DEFINE_TEXT,     /* ; a name that marks refer to by number */
    DEFINE_LOGICAL_FRAME, /* the texts of agent, function and file; line, logical pointer */
    DEFINE_NOTE,          /* ; a sentence for the report */
    DEFINE_SDE,           /* see sde_marks.h */
    DEFINE_COUNTER,       /* ; name, unit, description */
    DEFINE_CODE,          /* module, and the address of a block that paths lead into */
    DEFINE_LAST_GROWTH, /* thread, counter, signed amount: what another thread's exit left unread */
    DEFINITION_KINDS
};

enum { CODE_BLOCK_BYTES = 64 };

enum { MODULE_IS_PROGRAM = 1, MODULE_IS_RECORDER = 2, MODULE_HAS_LINKS = 4 };

/* The first byte of a record in a thread's stream. Times and CPU clocks are steps from the last. */
enum record_head {
    HEAD_PATH = 1,       /* this path's number less its parent's, module + 1, address */
    HEAD_SITE,           /* path, call */
    HEAD_THREAD_BEGIN,   /* time, number, the whole CPU clock */
    HEAD_THREAD_END,     /* time, CPU clock */
    HEAD_SAMPLE,         /* time, CPU clock, path */
    HEAD_SAMPLE_IN_CALL, /* time, CPU clock */
    HEAD_POLLS,          /* count, ticks inside */
    HEAD_NEXT_REQUEST,   /* the number of the next request to start */
    HEAD_MARK,           /* kind << 3 | how many numbers, time, the numbers */
    /* Codes up to 0x1f are spare. */
    HEAD_LEAVE = 0x20,     /* | the time's low bits; the rest of the time */
    HEAD_ENTER = 0x40,     /* | site; time */
    HEAD_ENTER_FAR = 0x60, /* | the site's low bits; the rest of the site, time */
    HEAD_OPERATION = 0x80, /* | kind << 4 | a bit for each field that follows */
};
enum { HEAD_LOW_BITS = 5, HEAD_LOW_MASK = (1 << HEAD_LOW_BITS) - 1 };

/* An operation has four fields, and stores those that differ from the last ones at its site.
 * Peers, tags and roots are stored plus 1, so that "none" is 0. */
enum operation_kind {
    OPERATION_SEND,       /* communicator, peer, tag, bytes */
    OPERATION_SEND_START, /* the same, and takes the next request number */
    OPERATION_COLLECTIVE, /* communicator, root, bytes sent, bytes received */
    OPERATION_COMPLETE,   /* signed step from the last request that finished, peer, tag */
    OPERATION_CANCELLED,  /* the same step */
    OPERATION_POST,       /* communicator, peer, tag, and takes the next request number */
    OPERATION_RECEIVE,    /* communicator, peer, tag */
    OPERATION_PROBE,      /* the same */
};
enum { OPERATION_FIELDS = 4 };

/* Receives have a memory of their own, because one call may both send and receive. */
struct site_memory {
    uint64_t fields[2][OPERATION_FIELDS];
};

static inline uint64_t *site_fields(struct site_memory *site, enum operation_kind kind)
{
    return site->fields[kind >= OPERATION_POST];
}

enum { NUMBER_MOST_BYTES = 10 };

/* Seven bits a byte, lowest first. The top bit says that more follow. */
static inline uint8_t *put_number(uint8_t *at, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    return at;
}

/* The same in a fixed number of bytes, so that it can be changed later. */
static inline uint8_t *put_padded_number(uint8_t *at, uint64_t value, int bytes)
{
    for (; bytes > 1; bytes--, value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = value & 0x7f;
    return at;
}

/* Moves the sign to the lowest bit, so that small negative numbers are short too. */
static inline uint64_t fold_sign(int64_t value)
{
    return (uint64_t)value << 1 ^ (uint64_t)(value >> 63);
}

static inline int64_t unfold_sign(uint64_t value)
{
    return (int64_t)(value >> 1 ^ -(value & 1));
}
