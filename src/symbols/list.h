/* Arrays that grow. */
#pragma once

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Starts zeroed. The owner frees `items`. */
struct list {
    void *items;
    size_t count, capacity;
};

/* Copies `count` items of `size` bytes to the end. False for want of memory. */
static inline bool list_append(struct list *list, const void *items, size_t count, size_t size)
{
    if (!list->items || list->count + count > list->capacity) {
        size_t capacity = 2 * (list->count + count) + 16;
        void *grown = reallocarray(list->items, capacity, size);
        if (!grown)
            return false;
        list->items = grown;
        list->capacity = capacity;
    }
    memcpy((char *)list->items + list->count * size, items, count * size);
    list->count += count;
    return true;
}

#define LIST_PUSH(list, item) list_append(list, &(item), 1, sizeof(item))

static inline void list_sort(struct list *list, size_t size,
                             int (*compare)(const void *, const void *))
{
    if (list->items)
        qsort(list->items, list->count, size, compare);
}

/* For comparison functions. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))
