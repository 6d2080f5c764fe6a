#include "format/log_writer.h"

#include "format/log_buffer.h"
#include "format/mappings.h"
#include "format/own_io.h"
#include "format/spin_lock.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    CHUNK_MOST_BYTES = 1 << 20,
    GROWTH_DIVISOR = 8, /* a chunk is this part of its stream so far, which bounds the waste */
    /* But a young stream doubles: a chunk costs five system calls, whatever its size. */
    DOUBLED_MOST_BYTES = 1 << 15,
    SAMPLES_DIVISOR = 8, /* the part of the size limit that is kept for samples */
    /* The first chunks of the definitions and of the first thread, which every log has. */
    SPARE_BLOCKS = 2,
};

/* Writing zeros reserves the disk, so that touching the mapping cannot raise SIGBUS, and fills the
 * page cache, so that touching it reads nothing. */
static int reserve(int descriptor, uint64_t offset, size_t size)
{
    static char zeros[CHUNK_MOST_BYTES]; /* one large write gets larger pages in the cache */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && offset + size > limit.rlim_cur)
        return EFBIG; /* trying would raise SIGXFSZ */
    while (size > 0) {
        size_t part = size < sizeof zeros ? size : sizeof zeros;
        long written = own_write(syscall(SYS_pwrite64, descriptor, zeros, part, offset));
        if (written <= 0 && errno != EINTR)
            return written < 0 ? errno : ENOSPC;
        if (written > 0) {
            offset += written;
            size -= written;
        }
    }
    return 0;
}

/* Returns a descriptor, or -1 with errno set, which is ESRCH if the courier is gone. */
static int open_for_growth(struct log_file *file, int flags)
{
    int error = file->buffer.is_used ? log_buffer_make_room(file) : 0;
    if (error) {
        errno = error;
        return -1;
    }
    int descriptor = syscall(SYS_openat, AT_FDCWD, file->path, O_RDWR | O_CLOEXEC | flags, 0666);
    if (!file->buffer.is_used ||
        (descriptor < 0 ? errno != ENOENT : log_buffer_is(file, descriptor)))
        return descriptor;
    if (descriptor >= 0)
        syscall(SYS_close, descriptor);
    errno = ESRCH;
    return -1;
}

/* Maps `size` new bytes at the end of the file. Returns 0 or an errno value. */
static int extend(struct log_file *file, int open_flags, size_t size, void **memory)
{
    int descriptor = open_for_growth(file, open_flags);
    if (descriptor < 0)
        return errno;
    uint64_t offset = __atomic_fetch_add(&file->claimed_bytes, size, __ATOMIC_RELAXED);
    int error = reserve(descriptor, offset, size);
    if (!error) {
        *memory =
            kernel_mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, (off_t)offset);
        error = *memory == MAP_FAILED ? errno : 0;
    }
    syscall(SYS_close, descriptor);
    /* Threads may store out of order, which leaves a smaller size that is still true. */
    if (!error && file->header)
        __atomic_store_n(&file->header->file_bytes, offset + size, __ATOMIC_RELEASE);
    return error;
}

static int create_in_place(struct log_file *file, const char *path)
{
    size_t length = strlen(path);
    memset(file, 0, sizeof *file);
    memcpy(file->path, path, length + 1);
    file->path[length] = UNPUBLISHED_MARK;
    void *memory = NULL;
    int error =
        extend(file, O_CREAT | O_EXCL, (size_t)(1 + SPARE_BLOCKS) * LOG_BLOCK_BYTES, &memory);
    if (error && error != EEXIST)
        unlink(file->path);
    file->header = error ? NULL : memory;
    file->spare_blocks = SPARE_BLOCKS;
    return error;
}

static int create_in_buffer(struct log_file *file, const char *path, const char *courier)
{
    memset(file, 0, sizeof *file);
    uint64_t mask = swap_signal_mask(UINT64_MAX);
    int error = log_buffer_start(file, path, courier);
    swap_signal_mask(mask);
    return error;
}

/* Either way is better than none, so each stands in for the other. */
static int create(struct log_file *file, const char *path, const char *courier)
{
    bool needs_buffer = courier && log_buffer_is_needed(path);
    if (needs_buffer && create_in_buffer(file, path, courier) == 0)
        return 0;
    int error = create_in_place(file, path);
    if (error && courier && !needs_buffer && create_in_buffer(file, path, courier) == 0)
        return 0;
    return error;
}

int log_file_create(struct log_file *file, const char *path, uint64_t limit_bytes,
                    const char *courier)
{
    if (strlen(path) + 2 > sizeof file->path)
        return ENAMETOOLONG;
    int saved_errno = errno;
    int error = create(file, path, courier);
    errno = saved_errno;
    if (error || !file->header)
        return error;
    file->limit_bytes = limit_bytes;
    file->definitions.file = file;
    *file->header = (struct log_header){.magic = LOG_MAGIC,
                                        .version = FORMAT_VERSION,
                                        .file_bytes = file->claimed_bytes,
                                        .rank = UINT32_MAX,
                                        .world_size = UINT32_MAX};
    return 0;
}

static int drop_unpublished_mark(struct log_file *file)
{
    char unpublished[sizeof file->path];
    size_t length = strlen(file->path);
    memcpy(unpublished, file->path, length + 1);
    file->path[length - 1] = 0;
    return rename(unpublished, file->path) == 0 ? 0 : errno;
}

int log_file_publish(struct log_file *file)
{
    int saved_errno = errno;
    int error = file->buffer.is_used ? log_buffer_flush(file) : drop_unpublished_mark(file);
    errno = saved_errno;
    return error;
}

static void note_failure(struct log_file *file, int error)
{
    /* The program may give descriptors back. Nothing else is worth a system call a record. */
    if (error != EMFILE && error != ENFILE) {
        __atomic_store_n(&file->broken, true, __ATOMIC_RELAXED);
        __atomic_store_n(&file->trace_stopped, true, __ATOMIC_RELAXED);
    }
    if (__atomic_exchange_n(&file->header->write_errno, error, __ATOMIC_RELAXED) == 0 &&
        file->on_failure)
        file->on_failure(error);
}

void log_file_flush(struct log_file *file)
{
    int saved_errno = errno;
    int error = file->buffer.is_used ? log_buffer_flush(file) : 0;
    if (error)
        note_failure(file, error);
    errno = saved_errno;
}

/* Definitions are exempt: they are few, and the times of all records depend on the anchors. */
static bool within_limit(struct log_file *file, size_t size)
{
    uint64_t total = __atomic_load_n(&file->claimed_bytes, __ATOMIC_RELAXED) + size;
    if (total > file->limit_bytes - file->limit_bytes / SAMPLES_DIVISOR) {
        file->header->reached_limit = true;
        __atomic_store_n(&file->trace_stopped, true, __ATOMIC_RELAXED);
    }
    return total <= file->limit_bytes;
}

static size_t next_chunk_size(const struct log_writer *writer, size_t bytes)
{
    size_t size = writer->mapped_bytes / GROWTH_DIVISOR;
    if (size < DOUBLED_MOST_BYTES)
        size =
            writer->mapped_bytes < DOUBLED_MOST_BYTES ? writer->mapped_bytes : DOUBLED_MOST_BYTES;
    if (size > CHUNK_MOST_BYTES)
        size = CHUNK_MOST_BYTES;
    if (writer->file->trace_stopped)
        size = 0;
    if (size < bytes + sizeof(struct chunk_header))
        size = bytes + sizeof(struct chunk_header);
    return (size + LOG_BLOCK_BYTES - 1) / LOG_BLOCK_BYTES * LOG_BLOCK_BYTES;
}

static void start_chunk(struct log_writer *writer, struct chunk_header *chunk, size_t size)
{
    struct log_file *file = writer->file;
    if (writer->chunk)
        kernel_munmap(writer->chunk, writer->chunk->size);
    else if (writer == &file->definitions)
        writer->stream = DEFINITIONS_STREAM;
    else
        writer->stream = __atomic_fetch_add(&file->stream_count, 1, __ATOMIC_RELAXED);
    *chunk = (struct chunk_header){.stream = writer->stream,
                                   .sequence = writer->chunk_count++,
                                   .size = size,
                                   .used = sizeof *chunk};
    __atomic_store_n(&chunk->magic, CHUNK_MAGIC, __ATOMIC_RELEASE);
    writer->chunk = chunk;
    writer->at = (uint8_t *)(chunk + 1);
    writer->end = (uint8_t *)chunk + size;
    writer->mapped_bytes += size;
}

static void *take_spare_block(struct log_file *file)
{
    if (__atomic_load_n(&file->spare_blocks, __ATOMIC_RELAXED) <= 0)
        return NULL;
    ptrdiff_t left = __atomic_sub_fetch(&file->spare_blocks, 1, __ATOMIC_RELAXED);
    return left < 0 ? NULL : (char *)file->header + (SPARE_BLOCKS - left) * LOG_BLOCK_BYTES;
}

bool log_writer_grow(struct log_writer *writer, size_t bytes)
{
    struct log_file *file = writer->file;
    if (!file || __atomic_load_n(&file->broken, __ATOMIC_RELAXED))
        return false;
    size_t size = next_chunk_size(writer, bytes);
    if (writer != &file->definitions && !within_limit(file, size))
        return false;

    int saved_errno = errno;
    uint64_t mask = swap_signal_mask(UINT64_MAX);
    void *memory = size == LOG_BLOCK_BYTES ? take_spare_block(file) : NULL;
    int error = memory ? 0 : extend(file, 0, size, &memory);
    if (error || !memory)
        note_failure(file, error);
    else
        start_chunk(writer, memory, size);
    swap_signal_mask(mask);
    errno = saved_errno;
    return !error;
}

void log_writer_orphan(struct log_writer *writer)
{
    int saved_errno = errno;
    writer->file = NULL;
    if (writer->chunk)
        kernel_mmap(writer->chunk, writer->end - (uint8_t *)writer->chunk, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    errno = saved_errno;
}

static bool append_definition(struct log_writer *writer, const struct definition *definition)
{
    enum { MOST_STRINGS = sizeof definition->strings / sizeof *definition->strings };
    size_t bytes = (3 + definition->number_count) * NUMBER_MOST_BYTES, string_count = 0;
    while (string_count < MOST_STRINGS && definition->strings[string_count])
        bytes += strlen(definition->strings[string_count++]) + 1;
    if ((size_t)(writer->end - writer->at) < bytes && !log_writer_grow(writer, bytes))
        return false;

    uint8_t *at = put_number(writer->at, definition->kind);
    at = put_number(at, definition->number_count);
    at = put_number(at, string_count);
    for (size_t i = 0; i < definition->number_count; i++)
        at = put_number(at, definition->numbers[i]);
    for (size_t i = 0; i < string_count; i++)
        at = (uint8_t *)stpcpy((char *)at, definition->strings[i]) + 1;
    log_writer_commit(writer, at);
    return true;
}

uint32_t log_define(struct log_file *file, const struct definition *definition)
{
    uint64_t mask = swap_signal_mask(UINT64_MAX);
    spin_lock(&file->defining);
    uint32_t index = append_definition(&file->definitions, definition)
                         ? file->defined[definition->kind]++
                         : LOG_WRITE_FAILED;
    spin_unlock(&file->defining);
    swap_signal_mask(mask);
    return index;
}
