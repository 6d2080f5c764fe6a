/* Memory straight from the kernel: the program's malloc may be its own, and is not safe in a signal
 * handler. All of it starts as zeros, and no function changes errno. */
#pragma once

#include <stddef.h>

void *pages_take(size_t size);
/* For a table, whose pages would each fault twice: when first read, and when first written. */
void *pages_take_present(size_t size);
void pages_give_back(void *pages, size_t size);

/* Small objects that are all freed together. It starts as zeros. */
struct arena {
    struct arena_block *block;
    size_t left_bytes, total_bytes;
};

void *arena_take(struct arena *arena, size_t size);
void arena_clear(struct arena *arena);
