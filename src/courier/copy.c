#include "courier/copy.h"

#include "format/grow.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct open_chunk {
    uint64_t offset;
    const struct chunk_header *live;
    struct chunk_header noted; /* as far as this round copies it */
    uint64_t copied;           /* of its bytes; 0 until it has a place in the copy */
    bool has_successor, is_complete;
};

static int write_at(int target, const void *bytes, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t written =
            pwrite(target, (const char *)bytes + done, size - done, (off_t)(offset + done));
        if (written <= 0)
            return written < 0 ? errno : ENOSPC;
        done += written;
    }
    return 0;
}

static int add_chunk(struct copy *copy, uint64_t offset, uint32_t size)
{
    struct open_chunk *open = grown_by_one(copy->open, copy->open_count, sizeof *open);
    if (!open)
        return ENOMEM;
    copy->open = open;
    const struct chunk_header *live =
        mmap(NULL, size, PROT_READ, MAP_SHARED, copy->buffer, (off_t)offset);
    if (live == MAP_FAILED)
        return errno;
    struct open_chunk added = {.offset = offset, .live = live};
    for (size_t i = 0; i < copy->open_count; i++)
        if (open[i].live->stream == live->stream)
            (open[i].offset < offset ? &open[i] : &added)->has_successor = true;
    size_t place = copy->open_count++;
    for (; place > 0 && open[place - 1].offset > offset; place--)
        open[place] = open[place - 1];
    open[place] = added;
    return 0;
}

static int add_gap(struct copy *copy, uint64_t offset)
{
    uint64_t *gaps = grown_by_one(copy->gaps, copy->gap_count, sizeof *gaps);
    if (!gaps)
        return ENOMEM;
    copy->gaps = gaps;
    gaps[copy->gap_count++] = offset;
    return 0;
}

/* Takes the block at `*offset` for a chunk or a gap, and moves past that. */
static int examine(struct copy *copy, uint64_t *offset)
{
    uint64_t start = *offset;
    struct chunk_header header = {0};
    /* The magic number is written last, so it is read first. */
    if (pread(copy->buffer, &header.magic, sizeof header.magic, (off_t)start) < 0 ||
        (header.magic == CHUNK_MAGIC &&
         pread(copy->buffer, &header, sizeof header, (off_t)start) < 0))
        return errno;
    bool is_chunk = header.size > 0 && header.size % LOG_BLOCK_BYTES == 0;
    *offset += is_chunk ? header.size : LOG_BLOCK_BYTES;
    return is_chunk ? add_chunk(copy, start, header.size) : add_gap(copy, start);
}

static int find_chunks(struct copy *copy)
{
    struct stat buffer;
    if (fstat(copy->buffer, &buffer) != 0)
        return errno;
    uint64_t *gaps = copy->gaps, offset = LOG_BLOCK_BYTES;
    size_t gap_count = copy->gap_count;
    copy->gaps = NULL;
    copy->gap_count = 0;
    int error = 0;
    for (size_t i = 0; i < gap_count && !error; i++)
        if (gaps[i] >= offset) {
            offset = gaps[i];
            error = examine(copy, &offset);
        }
    free(gaps);
    if (offset < copy->seen_bytes)
        offset = copy->seen_bytes;
    while (!error && offset + LOG_BLOCK_BYTES <= (uint64_t)buffer.st_size)
        error = examine(copy, &offset);
    copy->seen_bytes = offset;
    return error;
}

static bool holds_definitions(const struct open_chunk *chunk)
{
    return chunk->live->stream == DEFINITIONS_STREAM;
}

/* A chunk that became ready behind the search leaves a hole in its stream until the next round. */
static bool follows_hole(const struct copy *copy, const struct open_chunk *chunk)
{
    for (const struct open_chunk *before = chunk; before-- > copy->open;)
        if (before->live->stream == chunk->live->stream)
            return !before->noted.magic || before->live->sequence + 1 != chunk->live->sequence;
    return !chunk->copied && chunk->live->sequence > 0;
}

static int note_chunks(struct copy *copy, bool definitions)
{
    int error = find_chunks(copy);
    for (size_t i = 0; i < copy->open_count; i++) {
        struct open_chunk *chunk = &copy->open[i];
        if (holds_definitions(chunk) != definitions || follows_hole(copy, chunk))
            continue;
        /* In this order, the time is never earlier than the last record's. */
        uint64_t used = __atomic_load_n(&chunk->live->used, __ATOMIC_ACQUIRE);
        chunk->noted = *chunk->live;
        chunk->noted.used = used < chunk->noted.size ? used : chunk->noted.size;
        chunk->is_complete = chunk->has_successor;
    }
    return error;
}

/* A reader maps the file before it looks at the chunks, so each must have its full length first. A
 * hole would not do: on a full disk, even reading one may raise SIGBUS. */
static int place_chunk(struct copy *copy, int target, struct open_chunk *chunk)
{
    static char zeros[1 << 16];
    for (uint64_t end = chunk->offset + chunk->noted.size; copy->written_bytes < end;) {
        uint64_t left = end - copy->written_bytes, size = left < sizeof zeros ? left : sizeof zeros;
        int error = write_at(target, zeros, size, copy->written_bytes);
        if (error)
            return error;
        copy->written_bytes += size;
    }
    struct chunk_header empty = chunk->noted;
    chunk->copied = empty.used = sizeof empty;
    return write_at(target, &empty, sizeof empty, chunk->offset);
}

static int write_chunk(struct copy *copy, int target, struct open_chunk *chunk)
{
    int error = chunk->noted.magic && !chunk->copied ? place_chunk(copy, target, chunk) : 0;
    uint64_t from = copy->has_totals ? sizeof chunk->noted : chunk->copied;
    uint64_t used = chunk->noted.used;
    if (error || used <= from)
        return error;
    chunk->copied = used;
    error = write_at(target, (const char *)chunk->live + from, used - from, chunk->offset + from);
    return error ? error : write_at(target, &chunk->noted, sizeof chunk->noted, chunk->offset);
}

static bool successor_is_copied(const struct copy *copy, const struct open_chunk *chunk)
{
    for (const struct open_chunk *after = chunk + 1; after < copy->open + copy->open_count; after++)
        if (after->live->stream == chunk->live->stream)
            return after->copied;
    return false;
}

static void free_complete_chunks(struct copy *copy)
{
    size_t kept = 0;
    for (size_t i = 0; i < copy->open_count; i++) {
        const struct open_chunk *chunk = &copy->open[i];
        if (!chunk->is_complete || !successor_is_copied(copy, chunk)) {
            copy->open[kept++] = *chunk;
            continue;
        }
        munmap((void *)chunk->live, chunk->noted.size);
        (void)fallocate(copy->buffer, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                        (off_t)chunk->offset, chunk->noted.size);
    }
    copy->open_count = kept;
}

/* The definitions must cover all that the threads' records refer to, so they are noted last and
 * written first. */
int copy_chunks(struct copy *copy, int target)
{
    int error = note_chunks(copy, false);
    if (!error)
        error = note_chunks(copy, true);
    for (int definitions = 1; definitions >= 0; definitions--)
        for (size_t i = 0; i < copy->open_count && !error; i++)
            if (holds_definitions(&copy->open[i]) == definitions)
                error = write_chunk(copy, target, &copy->open[i]);
    if (!error)
        free_complete_chunks(copy);
    return error;
}

int copy_header(const struct copy *copy, int target, struct log_header header)
{
    header.file_bytes = copy->written_bytes;
    return write_at(target, &header, sizeof header, 0);
}
