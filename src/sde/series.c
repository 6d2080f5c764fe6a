#include "sde/series.h"

#include "sde/lanes.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { FIRST_CHUNK_BYTES = 4096, HUGE_PAGE_BYTES = 2 << 20, CHUNK_GROWTH = 4 };

struct chunk {
    struct chunk *next;
    size_t bytes;
    _Alignas(CACHE_LINE) char values[];
};

static bool add_run(struct series *series, const char *values, size_t count)
{
    struct run *last = series->run_count ? &series->runs[series->run_count - 1] : NULL;
    if (last && last->values + last->count * series->value_size == values) {
        last->count += count;
    } else {
        if (!series->runs || series->run_count == series->run_capacity) {
            size_t capacity = 2 * series->run_capacity + 8;
            struct run *runs = reallocarray(series->runs, capacity, sizeof *runs);
            if (!runs)
                return false;
            series->runs = runs;
            series->run_capacity = capacity;
        }
        series->runs[series->run_count++] = (struct run){values, count};
    }
    series->count += count;
    return true;
}

static bool collect(const struct source *recorder)
{
    struct series *series = recorder->series;
    for (struct shard *shard = recorder->owner->shards; shard; shard = shard->next) {
        if (shard->serial != recorder->serial)
            continue;
        size_t count = __atomic_load_n(&shard->total, __ATOMIC_ACQUIRE) - shard->collected;
        if (count == 0)
            continue;
        if (!add_run(series, shard->uncollected, count))
            return false;
        shard->uncollected += count * series->value_size;
        shard->collected += count;
    }
    return true;
}

/* Most of what recording costs is the first touch of each page, so a long series gets huge ones. */
static struct chunk *new_chunk(const struct chunk *last, size_t value_size)
{
    size_t bytes = last ? CHUNK_GROWTH * last->bytes : FIRST_CHUNK_BYTES;
    if (bytes > HUGE_PAGE_BYTES)
        bytes = HUGE_PAGE_BYTES;
    if (bytes < sizeof *last + value_size)
        bytes = sizeof *last + value_size;
    void *memory;
    if (posix_memalign(&memory, bytes == HUGE_PAGE_BYTES ? bytes : CACHE_LINE, bytes) != 0)
        return NULL;
    if (bytes == HUGE_PAGE_BYTES)
        madvise(memory, bytes, MADV_HUGEPAGE);
    struct chunk *chunk = memory;
    *chunk = (struct chunk){.bytes = bytes};
    return chunk;
}

static bool make_room(const struct source *recorder, struct shard *shard)
{
    struct series *series = recorder->series;
    if (shard->at != shard->end)
        return true;
    size_t size = series->value_size;
    struct chunk *chunk = collect(recorder) ? new_chunk(shard->chunk, size) : NULL;
    if (!chunk)
        return false;
    if (shard->chunk) {
        shard->chunk->next = series->full_chunks;
        series->full_chunks = shard->chunk;
    }
    shard->chunk = chunk;
    shard->value_size = size;
    shard->uncollected = shard->at = chunk->values;
    shard->end = chunk->values + (chunk->bytes - sizeof *chunk) / size * size;
    return true;
}

static inline void append(struct shard *shard, size_t size, const void *value)
{
    char *at = shard->at;
    shard->at = at + size;
    memcpy(at, value, size);
    shard_add(shard, 1);
}

__attribute__((noinline)) static int record_slowly(void *handle, size_t size, const void *value)
{
    if (!handle)
        return SDE_OK;
    int status = SDE_EINVAL, saved_errno = errno;
    sde_lock();
    const struct source *recorder = source_of_handle(handle, SOURCE_RECORDER);
    if (recorder && value && size == recorder->series->value_size) {
        struct shard *shard = shard_prepare(recorder);
        status = shard && make_room(recorder, shard) ? SDE_OK : SDE_ENOMEM;
        if (status == SDE_OK)
            append(shard, size, value);
    }
    sde_unlock();
    errno = saved_errno;
    return status;
}

__attribute__((noinline)) static int append_any(struct shard *shard, size_t size, const void *value)
{
    append(shard, size, value);
    return SDE_OK;
}

int papi_sde_record(void *recorder, size_t value_size, const void *value)
{
    struct shard *shard = shard_recall(recorder, SOURCE_RECORDER);
    if (!shard || shard->at == shard->end || shard->value_size != value_size || !value)
        return record_slowly(recorder, value_size, value);
    if (value_size == sizeof(uint64_t))
        append(shard, sizeof(uint64_t), value);
    else if (value_size == sizeof(uint32_t))
        append(shard, sizeof(uint32_t), value);
    else
        return append_any(shard, value_size, value);
    return SDE_OK;
}

/* A chunk that is not full is its thread's, which may be writing to it. */
static void forget_values(struct series *series)
{
    for (struct chunk *next; series->full_chunks; series->full_chunks = next) {
        next = series->full_chunks->next;
        free(series->full_chunks);
    }
    series->count = series->run_count = 0;
}

int papi_sde_reset_recorder(void *recorder)
{
    if (!recorder)
        return SDE_OK;
    sde_lock();
    const struct source *source = source_of_handle(recorder, SOURCE_RECORDER);
    int status = !source ? SDE_EINVAL : collect(source) ? SDE_OK : SDE_ENOMEM;
    if (status == SDE_OK) {
        __atomic_fetch_add(&source->owner->zero, source->series->count, __ATOMIC_RELEASE);
        forget_values(source->series);
    }
    sde_unlock();
    return status;
}

void series_free(struct series *series)
{
    forget_values(series);
    free(series->runs);
    free(series);
}

int series_copy(const struct source *recorder, void **copy)
{
    const struct series *series = recorder->series;
    char *at = *copy = collect(recorder) ? malloc(series->count * series->value_size + 1) : NULL;
    if (!at)
        return SDE_ENOMEM;
    for (size_t i = 0; i < series->run_count; i++)
        at = mempcpy(at, series->runs[i].values, series->runs[i].count * series->value_size);
    return SDE_OK;
}

int series_quantile(const struct source *recorder, unsigned percent, void **copy)
{
    const struct series *series = recorder->series;
    *copy = NULL;
    if (!collect(recorder))
        return SDE_ENOMEM;
    if (series->count == 0)
        return SDE_OK;
    const void *value =
        series_select(series, percent < 100 ? series->count * percent / 100 : series->count - 1);
    if (!value || !(*copy = malloc(series->value_size)))
        return SDE_ENOMEM;
    memcpy(*copy, value, series->value_size);
    return SDE_OK;
}
