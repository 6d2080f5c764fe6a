#include "record/map.h"

#include "record/memory.h"

#include <stdbool.h>

enum { FIRST_CAPACITY = 256 };

/* From here on a look costs a wait for memory, beside which a few more probes are nothing. */
enum { LARGE_CAPACITY = 1 << 18 };

struct pair_entry {
    uint64_t second;
    uint32_t first_plus_1; /* 0 in an empty entry */
    uint32_t value;
};

static struct pair_entry *probe(const struct pair_map *map, uint32_t first_plus_1, uint64_t second)
{
    uint32_t mask = map->capacity - 1;
    for (uint32_t i = hash_spread(second ^ hash_spread(first_plus_1)) >> 32;; i++) {
        struct pair_entry *entry = &map->entries[i & mask];
        if (!entry->first_plus_1 ||
            (entry->first_plus_1 == first_plus_1 && entry->second == second))
            return entry;
    }
}

static bool grow(struct pair_map *map)
{
    struct pair_map larger = {.capacity = map->capacity ? 2 * map->capacity : FIRST_CAPACITY,
                              .count = map->count};
    larger.entries = pages_take_present(larger.capacity * sizeof *larger.entries);
    if (!larger.entries)
        return false;
    for (uint32_t i = 0; i < map->capacity; i++) {
        const struct pair_entry *entry = &map->entries[i];
        if (entry->first_plus_1)
            *probe(&larger, entry->first_plus_1, entry->second) = *entry;
    }
    pair_map_clear(map);
    *map = larger;
    return true;
}

static bool is_full(const struct pair_map *map)
{
    return map->count >= map->capacity / 4 * (map->capacity < LARGE_CAPACITY ? 2 : 3);
}

uint32_t *pair_map_place(struct pair_map *map, uint32_t first, uint64_t second)
{
    if (is_full(map) && !grow(map))
        return NULL;
    struct pair_entry *entry = probe(map, first + 1, second);
    if (!entry->first_plus_1) {
        *entry = (struct pair_entry){second, first + 1, 0};
        map->count++;
    }
    return &entry->value;
}

void pair_map_clear(struct pair_map *map)
{
    pages_give_back(map->entries, map->capacity * sizeof *map->entries);
    *map = (struct pair_map){0};
}
