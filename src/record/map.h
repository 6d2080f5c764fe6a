/* A hash table from pairs to numbers, which is safe in a signal handler. */
#pragma once

#include <stdint.h>

/* Starts as zeros. */
struct pair_map {
    struct pair_entry *entries;
    uint32_t capacity, count;
};

/* Returns the place of the pair's value, which is 0 if it is new, or NULL for want of memory. The
 * place is valid until the next call. `first` is not UINT32_MAX. */
uint32_t *pair_map_place(struct pair_map *map, uint32_t first, uint64_t second);
void pair_map_clear(struct pair_map *map);

/* The top bits of the result depend on all bits of the key. */
static inline uint64_t hash_spread(uint64_t key)
{
    return key * UINT64_C(0x9e3779b97f4a7c15);
}
