#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

void array_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    /* Most of what the analysis sorts is in order already. */
    const char *item = items;
    for (size_t i = 1; i < count; i++, item += size)
        if (compare(item, item + size) > 0) {
            qsort(items, count, size, compare);
            return;
        }
}

/* Merges ordered runs of keys two by two. Returns whichever buffer holds the result. */
static uint64_t *merge_runs(uint64_t *keys, uint64_t *spare, id_array *ends)
{
    while (ends->count > 1) {
        size_t merged = 0;
        for (size_t run = 0, out = 0; run < ends->count; run += 2) {
            size_t a = out, middle = ends->at[run], b = middle;
            size_t end = run + 1 < ends->count ? ends->at[run + 1] : middle;
            while (out < end) {
                bool takes_a = b == end || (a < middle && keys[a] < keys[b]);
                spare[out++] = keys[takes_a ? a : b];
                a += takes_a;
                b += !takes_a;
            }
            ends->at[merged++] = end;
        }
        ends->count = merged;
        uint64_t *filled = spare;
        spare = keys;
        keys = filled;
    }
    return keys;
}

void array_sort_by(void *items, size_t count, size_t size, size_t field)
{
    if (count < 2)
        return;
    char *bytes = items;
    id_array ends = {0};
    uint64_t *keys = heap_scratch(2 * count, sizeof *keys);
    for (size_t i = 0; i < count; i++) {
        uint32_t key;
        memcpy(&key, bytes + i * size + field, sizeof key);
        keys[i] = (uint64_t)key << 32 | i;
        if (i && keys[i] < keys[i - 1])
            PUSH(ends, i);
    }
    if (ends.count) {
        PUSH(ends, count);
        const uint64_t *order = merge_runs(keys, keys + count, &ends);
        char *copy = memcpy(heap_scratch(count, size), items, count * size);
        for (size_t i = 0; i < count; i++)
            memcpy(bytes + i * size, copy + (uint32_t)order[i] * size, size);
        heap_free(copy);
    }
    heap_free(keys);
    RELEASE(ends);
}
