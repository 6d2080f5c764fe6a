/* Opens a log: its header and its chunks. */
#include "base/files.h"
#include "format/grow.h"
#include "format/inventory.h"
#include "format/log_private.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* For a file system that maps nothing. The result is unmapped like a mapping of the file. */
static void *read_whole(int descriptor, size_t size)
{
    char *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t done = 0; bytes != MAP_FAILED && done < size;) {
        ssize_t got = pread(descriptor, bytes + done, size - done, (off_t)done);
        if (got <= 0) {
            munmap(bytes, size);
            return MAP_FAILED;
        }
        done += got;
    }
    return bytes;
}

/* The header is read before the size is, because a growing log is never shorter than it said. */
static bool map_descriptor(struct log *log, int descriptor, const char *path,
                           struct log_header *header, struct error *error)
{
    struct stat file;
    ssize_t got = pread(descriptor, header, sizeof *header, 0);
    if (got < 0 || fstat(descriptor, &file) != 0)
        return error_set(error, "cannot read %s: %s", path, strerror(errno));
    if (got != sizeof *header || memcmp(header->magic, LOG_MAGIC, sizeof header->magic) != 0)
        return error_set(error, "%s is not a log, or has lost its header", path);
    if (header->version > FORMAT_VERSION)
        return error_set(error, "%s has format version %u, newer than this release reads (%d)",
                         path, header->version, FORMAT_VERSION);
    void *bytes =
        log->is_copy ? MAP_FAILED : mmap(NULL, file.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    log->is_copy = bytes == MAP_FAILED;
    if (log->is_copy)
        bytes = read_whole(descriptor, file.st_size);
    if (bytes == MAP_FAILED)
        return error_set(error, "cannot map %s: %s", path, strerror(errno));
    log->bytes = bytes;
    log->size = file.st_size;
    return true;
}

static bool read_header(struct log *log, const char *path, struct error *error)
{
    struct stat status;
    int descriptor = regular_file_open(path, &status, error);
    if (descriptor < 0)
        return false;
    struct log_header header;
    bool mapped = map_descriptor(log, descriptor, path, &header, error);
    close(descriptor);
    if (!mapped)
        return false;
    log->process = (struct log_process){
        .ending = header.ending <= LOG_EXECED ? header.ending : LOG_UNFINISHED,
        .rank = header.rank,
        .world_size = header.world_size,
        .uses_mpi = header.uses_mpi,
        .dropped_samples = header.dropped_samples,
        .dropped_calls = header.dropped_calls,
        .reached_limit = header.reached_limit,
        .write_errno = header.write_errno,
        .became_launcher = header.became_launcher && header.ending == LOG_EXECED,
        .is_gone = header.is_gone,
        .seen_realtime_ns = header.seen_realtime_ns,
        .damaged = header.file_bytes > log->size || header.ending > LOG_EXECED,
    };
    return true;
}

static int compare_chunks(const void *left, const void *right)
{
    const struct log_chunk *a = left, *b = right;
    if (a->stream != b->stream)
        return a->stream < b->stream ? -1 : 1;
    return (a->sequence > b->sequence) - (a->sequence < b->sequence);
}

/* A thread that was killed while it added a chunk leaves blocks of zeros. */
static bool find_chunks(struct log *log)
{
    size_t offset = LOG_BLOCK_BYTES;
    while (offset + sizeof(struct chunk_header) <= log->size) {
        const struct chunk_header *header = (void *)((char *)log->bytes + offset);
        uint32_t magic = __atomic_load_n(&header->magic, __ATOMIC_ACQUIRE), size = header->size;
        if (magic != CHUNK_MAGIC || size == 0 || size % LOG_BLOCK_BYTES != 0) {
            log->process.damaged |= magic != 0;
            offset += LOG_BLOCK_BYTES;
            continue;
        }
        struct log_chunk *chunks = grown_by_one(log->chunks, log->chunk_count, sizeof *chunks);
        if (!chunks)
            return false;
        log->chunks = chunks;
        chunks[log->chunk_count++] =
            (struct log_chunk){header, header->stream, header->sequence,
                               size < log->size - offset ? size : log->size - offset, 0};
        offset += size;
    }
    if (log->chunk_count)
        qsort(log->chunks, log->chunk_count, sizeof *log->chunks, compare_chunks);
    return true;
}

/* The definitions sort last, so in a growing log they cover all that the streams hold. */
static bool index_streams(struct log *log, uint64_t *last_ticks)
{
    size_t most_streams = log->size / LOG_BLOCK_BYTES + 1;
    uint32_t count = 0;
    for (size_t i = 0; i < log->chunk_count; i++)
        if (log->chunks[i].stream < most_streams)
            count = log->chunks[i].stream + 1;
    log->streams = calloc(count + 1, sizeof *log->streams);
    if (!log->streams)
        return false;
    log->process.stream_count = count;

    for (size_t i = 0; i < log->chunk_count; i++) {
        struct log_chunk *chunk = &log->chunks[i];
        struct stream_index *stream = chunk->stream == DEFINITIONS_STREAM ? &log->definitions
                                      : chunk->stream < count ? &log->streams[chunk->stream]
                                                              : NULL;
        uint64_t used = __atomic_load_n(&chunk->header->used, __ATOMIC_ACQUIRE);
        if (!stream || chunk->sequence != stream->chunk_count || used < sizeof *chunk->header ||
            (stream->chunk_count && stream->chunks + stream->chunk_count != chunk)) {
            log->process.damaged = true;
            continue;
        }
        if (stream->chunk_count++ == 0)
            stream->chunks = chunk;
        log->process.damaged |= used > chunk->size;
        chunk->used = used < chunk->size ? used : chunk->size;
        if (used <= chunk->size && chunk->header->ticks > *last_ticks)
            *last_ticks = chunk->header->ticks;
    }
    return true;
}

/* A reader makes room for every rank, so one altered byte of the header could cost minutes. The
 * first communicator is the world, and tells its size again. */
static void check_world_size(struct log_process *process)
{
    if (!process->uses_mpi || !process->communicator_count)
        return;
    struct log_group world = process->communicators[0].local;
    uint64_t size = 0;
    for (uint32_t i = 0; i < world.range_count; i++)
        size += world.ranges[i].count;
    if (size && size < process->world_size) {
        process->world_size = size;
        process->damaged = true;
    }
}

static bool read_log(struct log *log, const char *path, struct error *error)
{
    uint64_t last_ticks = 0;
    if (!read_header(log, path, error))
        return false;
    if (!find_chunks(log) || !index_streams(log, &last_ticks) || !log_read_definitions(log))
        return error_set(error, "out of memory while reading %s", path);
    if (!log->process.host || log->clock.count == 0)
        return error_set(error, "%s is damaged: it does not say which process wrote it", path);

    check_world_size(&log->process);
    size_t position = log->clock.count - 1;
    log->process.end_ns = clock_map_ns(&log->clock, &position, last_ticks);
    if (log->process.begin_ns > log->clock.anchors[0].ns) {
        log->process.begin_ns = log->clock.anchors[0].ns;
        log->process.damaged = true;
    }
    return true;
}

static struct log *open_as(bool is_copy, const char *path, struct error *error)
{
    struct log *log = calloc(1, sizeof *log);
    if (log)
        log->is_copy = is_copy;
    if (!log) {
        error_set(error, "out of memory while reading %s", path);
    } else if (!read_log(log, path, error)) {
        log_close(log);
        return NULL;
    }
    return log;
}

struct log *log_open(const char *path, struct error *error)
{
    return open_as(false, path, error);
}

struct log *log_open_copy(const char *path, struct error *error)
{
    return open_as(true, path, error);
}

void log_close(struct log *log)
{
    if (!log)
        return;
    for (uint32_t i = 0; i < log->process.communicator_count; i++)
        free((void *)log->communicators[i].local.ranges);
    free(log->communicators);
    free(log->calls);
    free(log->sde_facts);
    free(log->counters);
    free(log->last_growths);
    free(log->texts);
    free(log->notes);
    free(log->logical_frames);
    free(log->modules);
    free(log->code_blocks);
    clock_map_free(&log->clock);
    free(log->streams);
    free(log->chunks);
    if (log->bytes)
        munmap(log->bytes, log->size);
    free(log);
}

void log_rest(const struct log *log)
{
    enum { LEAST_BYTES = 1 << 20 };
    if (!log->is_copy && log->size >= LEAST_BYTES)
        madvise(log->bytes, log->size, MADV_DONTNEED);
}

const struct log_process *log_process(const struct log *log)
{
    return &log->process;
}

uint64_t log_checksum(const struct log *log)
{
    return inventory_checksum(log->bytes, log->size);
}

uint64_t log_ticks_to_ns(const struct log *log, uint64_t ticks)
{
    size_t low = 0;
    for (size_t high = log->clock.count; high - low > 1;) {
        size_t middle = (low + high) / 2;
        *(log->clock.anchors[middle].ticks <= ticks ? &low : &high) = middle;
    }
    return clock_map_ns(&log->clock, &low, ticks);
}
