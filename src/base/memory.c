#include "base/memory.h"

#include <malloc.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

struct block {
    struct block *previous, *next;
    _Alignas(max_align_t) size_t size; /* with this header */
    uint16_t ring;
    bool is_mapped;
};

/* A heap lists its blocks in several rings, so that threads seldom want the same lock. */
enum { RINGS = 16, CACHE_LINE_BYTES = 64 };

struct ring {
    pthread_mutex_t lock;
    struct block head;
    char gap[CACHE_LINE_BYTES];
};

/* Large blocks are mappings of their own, so that they grow without being copied and go back to the
 * system when freed. The largest are worth huge pages, which waste a little at the end. */
enum { MAPPED_BYTES = 256 << 10, HUGE_BYTES = 16 << 20 };

struct adopted {
    struct adopted *next;
    void *resource;
    void (*release)(void *);
};

struct heap {
    struct ring rings[RINGS];
    atomic_uint guards; /* so far */
    struct adopted *_Atomic adopted;
};

struct guard {
    struct heap *heap;
    struct error *error;
    unsigned ring;
    jmp_buf exit;
};

static _Thread_local struct guard *guard;

static const char out_of_memory[] = OUT_OF_MEMORY;

static struct block *sized(struct block *block, size_t size, bool is_mapped)
{
    if (block) {
        block->size = size;
        block->is_mapped = is_mapped;
    }
    return block;
}

static struct block *mapped(void *memory, size_t size)
{
    if (memory == MAP_FAILED)
        return NULL;
    if (size >= HUGE_BYTES)
        madvise(memory, size, MADV_HUGEPAGE);
    return sized(memory, size, true);
}

static struct block *block_zeroed(size_t size)
{
    if (size < MAPPED_BYTES)
        return sized(calloc(1, size), size, false);
    return mapped(mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
                  size);
}

static void block_free(struct block *block)
{
    if (block && block->is_mapped)
        munmap(block, block->size);
    else
        free(block);
}

static struct block *block_resized(struct block *old, size_t size)
{
    bool was_mapped = old && old->is_mapped;
    if (!was_mapped && size < MAPPED_BYTES)
        return sized(realloc(old, size), size, false);
    if (was_mapped && size >= MAPPED_BYTES)
        return mapped(mremap(old, old->size, size, MREMAP_MAYMOVE), size);
    struct block *block = block_zeroed(size);
    if (block && old) {
        memcpy(block + 1, old + 1, smaller(old->size, size) - sizeof *old);
        block_free(old);
    }
    return block;
}

struct heap *heap_new(struct error *error)
{
    struct heap *heap = calloc(1, sizeof *heap);
    if (!heap) {
        error_set(error, out_of_memory);
        return NULL;
    }
    for (struct ring *ring = heap->rings; ring < heap->rings + RINGS; ring++)
        *ring = (struct ring){PTHREAD_MUTEX_INITIALIZER,
                              .head = {.previous = &ring->head, .next = &ring->head}};
    return heap;
}

void heap_destroy(struct heap *heap)
{
    if (!heap)
        return;
    for (struct adopted *item = heap->adopted, *next; item; item = next) {
        next = item->next;
        item->release(item->resource);
        free(item);
    }
    for (struct ring *ring = heap->rings; ring < heap->rings + RINGS; ring++)
        for (struct block *block = ring->head.next, *next; block != &ring->head; block = next) {
            next = block->next;
            block_free(block);
        }
    free(heap);
}

bool heap_guard(struct heap *heap, void (*work)(void *), void *context, struct error *error)
{
    struct guard *outer = guard,
                 inner = {heap, error, .ring = outer ? outer->ring : heap->guards++ % RINGS};
    guard = &inner;
    if (setjmp(inner.exit)) {
        guard = outer;
        return false;
    }
    work(context);
    guard = outer;
    return true;
}

struct heap *heap_current(void)
{
    return guard->heap;
}

void fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(guard->error->text, sizeof guard->error->text, format, arguments);
    va_end(arguments);
    longjmp(guard->exit, 1);
}

void heap_adopt(void *resource, void (*release)(void *))
{
    struct adopted *item = malloc(sizeof *item);
    if (!item) {
        release(resource);
        fail(out_of_memory);
    }
    *item = (struct adopted){NULL, resource, release};
    item->next = atomic_exchange(&guard->heap->adopted, item);
}

static void *link_block(struct block *block)
{
    if (!block)
        fail(out_of_memory);
    block->ring = guard->ring;
    struct ring *ring = &guard->heap->rings[block->ring];
    pthread_mutex_lock(&ring->lock);
    block->previous = &ring->head;
    block->next = ring->head.next;
    block->next->previous = ring->head.next = block;
    pthread_mutex_unlock(&ring->lock);
    return block + 1;
}

static struct block *unlink_block(void *memory)
{
    if (!memory)
        return NULL;
    struct block *block = (struct block *)memory - 1;
    struct ring *ring = &guard->heap->rings[block->ring];
    pthread_mutex_lock(&ring->lock);
    block->previous->next = block->next;
    block->next->previous = block->previous;
    pthread_mutex_unlock(&ring->lock);
    return block;
}

static size_t block_size(size_t count, size_t size)
{
    if (count > (PTRDIFF_MAX - sizeof(struct block)) / size)
        fail(out_of_memory);
    return sizeof(struct block) + count * size;
}

void *heap_zeroed(size_t count, size_t size)
{
    return link_block(block_zeroed(block_size(count, size)));
}

void *heap_scratch(size_t count, size_t size)
{
    size_t bytes = block_size(count, size);
    return link_block(bytes < HUGE_BYTES ? sized(malloc(bytes), bytes, false)
                                         : block_zeroed(bytes));
}

void *heap_resize(void *block, size_t count, size_t size)
{
    size_t bytes = block_size(count, size);
    struct block *old = unlink_block(block), *resized = block_resized(old, bytes);
    if (resized)
        return link_block(resized);
    if (old)
        link_block(old);
    fail(out_of_memory);
}

void heap_free(void *block)
{
    block_free(unlink_block(block));
}

void heap_trim(void)
{
    malloc_trim(0);
}

char *heap_printf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = NEW(char, size);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void *array_grow(void *items, size_t *capacity, size_t needed, size_t size)
{
    size_t doubled = *capacity ? 2 * *capacity : 4;
    size_t wanted = needed > doubled ? needed : doubled;
    items = heap_resize(items, wanted, size);
    *capacity = wanted;
    return items;
}
