/* Numbers the places of a module's source, so that loops can be named after them. A scope is a
 * function, or a call that was inlined at a place. A place is a line in a scope. */
#pragma once

#include "base/map.h"
#include "symbols/symbols.h"

struct place {
    uint32_t scope, depth;
    uint32_t outer; /* the place of the inlined call, or NONE */
    uint32_t file, line;
    uint32_t loop;  /* that is named after it, */
    uint32_t owner; /* and that it was seen in; 0 for none */
    bool is_work;   /* a loop with no other inside has it */
};

struct places {
    struct symbols *symbols;
    struct function_extent unlisted; /* the function under study, until all its places are known */
    struct strings texts;
    TABLE(uint32_t) text_ids; /* by address, and 1 more */
    struct map scopes;
    TABLE(struct place) all;
};

/* It moves when a place is added. */
static inline struct place *place_of(const struct places *places, uint32_t id)
{
    return &places->all.values.at[id];
}

/* NONE if no code was seen there. */
static inline uint32_t places_find(const struct places *places, uint32_t scope, uint32_t file,
                                   uint32_t line)
{
    return map_find(&places->all.map, scope, pair(file, line));
}

/* Both add the places of an address, in the function that starts at `function`, and return the
 * innermost. */
uint32_t places_intern(struct places *places, uint64_t function, const struct source_frame *frames,
                       size_t count);
uint32_t places_look_up(struct places *places, uint64_t function, uint64_t address);

/* Adds all places of the function under study, unless it is very large. */
void places_list(struct places *places);

/* The place in a scope through which another was inlined, or NONE. */
uint32_t place_seen_from(const struct places *places, uint32_t place, uint32_t scope);
