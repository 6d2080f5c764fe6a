#include "record/memory.h"

#include "format/mappings.h"

#include <errno.h>

enum { BLOCK_BYTES = 1 << 17, ALIGNMENT = 16 };

struct arena_block {
    struct arena_block *previous;
    size_t size;
};

static void *map_pages(size_t size, int flags)
{
    int saved_errno = errno;
    void *pages =
        kernel_mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
    errno = saved_errno;
    return pages == MAP_FAILED ? NULL : pages;
}

void *pages_take(size_t size)
{
    return map_pages(size, 0);
}

void *pages_take_present(size_t size)
{
    return map_pages(size, MAP_POPULATE);
}

void pages_give_back(void *pages, size_t size)
{
    int saved_errno = errno;
    if (pages)
        kernel_munmap(pages, size);
    errno = saved_errno;
}

void *arena_take(struct arena *arena, size_t size)
{
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (size > arena->left_bytes) {
        size_t block_size = sizeof(struct arena_block) + size;
        if (block_size < BLOCK_BYTES)
            block_size = BLOCK_BYTES;
        struct arena_block *block = pages_take(block_size);
        if (!block)
            return NULL;
        *block = (struct arena_block){arena->block, block_size};
        *arena = (struct arena){block, block_size - sizeof *block, arena->total_bytes + block_size};
    }
    char *object = (char *)arena->block + arena->block->size - arena->left_bytes;
    arena->left_bytes -= size;
    return object;
}

void arena_clear(struct arena *arena)
{
    for (struct arena_block *block = arena->block, *previous; block; block = previous) {
        previous = block->previous;
        pages_give_back(block, block->size);
    }
    *arena = (struct arena){0};
}
