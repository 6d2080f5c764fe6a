#include "base/map.h"

#include <string.h>

enum { FEWEST_SLOTS = 16 };

static inline void fill_slot(struct map *map, size_t number)
{
    uint64_t hash = map_hash(map->keys.at[number].a, map->keys.at[number].b), at = hash;
    while (map->slots[at & map->mask])
        at++;
    map->slots[at & map->mask] = (hash & ~map->mask) | (number + 1);
}

static void require_room(size_t count)
{
    if (count >= INT32_MAX)
        fail("a table has more than 2^31 entries");
}

uint32_t map_insert(struct map *map, uint64_t a, uint64_t b)
{
    size_t count = map->keys.count;
    require_room(count);
    if (2 * count >= map->mask) {
        size_t size = map->slots ? 2 * (map->mask + 1) : FEWEST_SLOTS;
        uint32_t *slots = NEW(uint32_t, size);
        heap_free(map->slots);
        map->slots = slots;
        map->mask = size - 1;
        for (size_t i = 0; i < count; i++)
            fill_slot(map, i);
    }
    PUSH(map->keys, (struct key){a, b});
    fill_slot(map, count);
    return count;
}

void map_remove(struct map *map, uint32_t number)
{
    struct key *keys = map->keys.at;
    size_t hole = map_slot(map, keys[number].a, keys[number].b) - map->slots;
    /* Keys that probed past the hole move back into it. */
    for (size_t at = (hole + 1) & map->mask; map->slots[at]; at = (at + 1) & map->mask) {
        struct key key = keys[(map->slots[at] & map->mask) - 1];
        if (((at - map_hash(key.a, key.b)) & map->mask) >= ((at - hole) & map->mask)) {
            map->slots[hole] = map->slots[at];
            hole = at;
        }
    }
    map->slots[hole] = 0;
    if (number != --map->keys.count) {
        struct key last = keys[map->keys.count];
        *map_slot(map, last.a, last.b) -= map->keys.count - number;
        keys[number] = last;
    }
}

void map_clear(struct map *map)
{
    if (map->mask >= FEWEST_SLOTS)
        map_release(map);
    else if (map->slots)
        memset(map->slots, 0, FEWEST_SLOTS * sizeof *map->slots);
    map->keys.count = 0;
}

void map_release(struct map *map)
{
    heap_free(map->keys.at);
    heap_free(map->slots);
    *map = (struct map){0};
}

uint32_t serial_intern(struct serial_map *map, uint64_t a, uint64_t serial)
{
    uint32_t *number =
        &ENTRY(map->blocks, a, serial / SERIALS_A_BLOCK)->at[serial % SERIALS_A_BLOCK];
    if (!*number) {
        require_room(map->count);
        *number = ++map->count;
    }
    return *number - 1;
}

uint64_t map_hash_bytes(const void *bytes, size_t size)
{
    uint64_t hash = 0xcbf29ce484222325U;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * 0x100000001b3U;
    return hash;
}

uint32_t strings_find(const struct strings *strings, const char *text)
{
    size_t size = strlen(text);
    for (uint64_t hash = map_hash_bytes(text, size);; hash++) {
        uint32_t number = map_find(&strings->by_hash, hash, size);
        if (number == NONE || strcmp(strings->texts.at[number], text) == 0)
            return number;
    }
}

uint32_t strings_intern_bytes(struct strings *strings, const void *bytes, size_t size)
{
    for (uint64_t hash = map_hash_bytes(bytes, size);; hash++) {
        uint32_t number = map_intern(&strings->by_hash, hash, size);
        if (number == strings->texts.count)
            PUSH(strings->texts, NEW(char, size + 1));
        else if (size && memcmp(strings->texts.at[number], bytes, size) != 0)
            continue;
        else
            return number;
        if (size)
            memcpy(strings->texts.at[number], bytes, size);
        return number;
    }
}

uint32_t strings_intern(struct strings *strings, const char *text)
{
    return strings_intern_bytes(strings, text, strlen(text));
}
