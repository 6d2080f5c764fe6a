/* Hash tables that number their keys densely, in order of insertion. Values live in arrays beside
 * them. All zeros is an empty table. */
#pragma once

#include "base/memory.h"

struct key {
    uint64_t a, b;
};

struct map {
    ARRAY(struct key) keys;
    /* Under the mask, a key's number plus 1, or 0. Above it, the rest of the key's hash, which
     * spares a look at most keys that merely collide. */
    uint32_t *slots;
    size_t mask;
};

static inline uint64_t pair(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

static inline uint64_t map_hash(uint64_t a, uint64_t b)
{
    uint64_t hash = (a + b * 0xc2b2ae3d27d4eb4fU) * 0x9e3779b97f4a7c15U;
    return (hash ^ hash >> 32) * 0x9e3779b97f4a7c15U >> 32;
}

static inline uint32_t *map_slot(const struct map *map, uint64_t a, uint64_t b)
{
    uint64_t hash = map_hash(a, b);
    for (uint64_t at = hash;; at++) {
        uint32_t *slot = &map->slots[at & map->mask];
        if (!*slot)
            return slot;
        uint64_t entry = *slot ^ (hash & ~map->mask);
        if (entry <= map->mask && map->keys.at[entry - 1].a == a && map->keys.at[entry - 1].b == b)
            return slot;
    }
}

/* The key's number, or NONE. */
static inline uint32_t map_find(const struct map *map, uint64_t a, uint64_t b)
{
    return map->slots ? (uint32_t)(*map_slot(map, a, b) & map->mask) - 1 : NONE;
}

uint32_t map_insert(struct map *map, uint64_t a, uint64_t b);

/* The key's number. A new key gets the number of keys that there were. */
static inline uint32_t map_intern(struct map *map, uint64_t a, uint64_t b)
{
    uint32_t number = map_find(map, a, b);
    return number != NONE ? number : map_insert(map, a, b);
}

/* The last key takes over the number of the one that goes. */
void map_remove(struct map *map, uint32_t number);

/* Empties it, and keeps its memory if that is little. */
void map_clear(struct map *map);

void map_release(struct map *map);

/* A map with a value of some type for each key. */
#define TABLE(type)                                                                                \
    struct {                                                                                       \
        struct map map;                                                                            \
        ARRAY(type) values;                                                                        \
    }

/* Points to a key's value, which starts as zeros. The next new key may move it. */
#define ENTRY(table, a, b) ENTRY_NUMBERED(table, map_intern(&(table).map, a, b))
#define ENTRY_NUMBERED(table, number)                                                              \
    ({                                                                                             \
        uint32_t number_ = (number);                                                               \
        if (number_ >= (table).values.count)                                                       \
            PUSH((table).values, (typeof(*(table).values.at)){0});                                 \
        if (!(table).values.at)                                                                    \
            __builtin_unreachable();                                                               \
        &(table).values.at[number_];                                                               \
    })

#define KEY_OF(table, value) ((table).map.keys.at[(value) - (table).values.at])
#define TABLE_REMOVE(table, number)                                                                \
    (map_remove(&(table).map, number), (table).values.at[number] = LAST((table).values),           \
     (void)(table).values.count--)
#define TABLE_CLEAR(table) (map_clear(&(table).map), (void)((table).values.count = 0))
#define TABLE_RELEASE(table) (map_release(&(table).map), RELEASE((table).values))

typedef TABLE(double) sum_table;

/* A map for keys whose second parts count up, of which there may be millions. Neighbours share an
 * entry, so that going through them in order seldom waits for memory. It keeps no list of keys. */
enum { SERIALS_A_BLOCK = 16 };

struct serial_map {
    TABLE(struct { uint32_t at[SERIALS_A_BLOCK]; }) blocks; /* of numbers, plus 1 */
    uint32_t count;
};

static inline uint32_t serial_find(const struct serial_map *map, uint64_t a, uint64_t serial)
{
    uint32_t block = map_find(&map->blocks.map, a, serial / SERIALS_A_BLOCK);
    return block == NONE ? NONE : map->blocks.values.at[block].at[serial % SERIALS_A_BLOCK] - 1;
}

uint32_t serial_intern(struct serial_map *map, uint64_t a, uint64_t serial);

#define SERIAL_TABLE(type)                                                                         \
    struct {                                                                                       \
        struct serial_map map;                                                                     \
        ARRAY(type) values;                                                                        \
    }

#define SERIAL_ENTRY(table, a, serial) ENTRY_NUMBERED(table, serial_intern(&(table).map, a, serial))
#define SERIAL_TABLE_RELEASE(table)                                                                \
    (TABLE_RELEASE((table).map.blocks), (table).map.count = 0, RELEASE((table).values))

/* FNV-1a. */
uint64_t map_hash_bytes(const void *bytes, size_t size);

/* A map for strings of bytes, which are copied and get a terminating zero. */
struct strings {
    struct map by_hash;
    ARRAY(char *) texts;
};

uint32_t strings_intern_bytes(struct strings *strings, const void *bytes, size_t size);
uint32_t strings_intern(struct strings *strings, const char *text);

/* The text's number, or NONE. */
uint32_t strings_find(const struct strings *strings, const char *text);
