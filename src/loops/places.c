#include "loops/places.h"

enum { MOST_BYTES_LISTED = 1 << 16 };

static uint32_t text_id(struct places *places, const char *text)
{
    uint32_t *id = ENTRY(places->text_ids, (uintptr_t)text, 0);
    if (!*id)
        *id = strings_intern(&places->texts, text ? text : "") + 1;
    return *id - 1;
}

uint32_t places_intern(struct places *places, uint64_t function, const struct source_frame *frames,
                       size_t count)
{
    uint32_t id = NONE;
    for (uint32_t depth = 0; depth < count; depth++) {
        uint32_t scope = map_intern(&places->scopes, id,
                                    depth ? text_id(places, frames[depth].function) : function);
        uint32_t file = text_id(places, frames[depth].file), line = frames[depth].line;
        struct place *place = ENTRY(places->all, scope, pair(file, line));
        *place =
            (struct place){scope, depth, id, file, line, place->loop, place->owner, place->is_work};
        id = place - places->all.values.at;
    }
    return id;
}

uint32_t places_look_up(struct places *places, uint64_t function, uint64_t address)
{
    struct source_frame frames[SYMBOLS_MOST_INLINED];
    size_t count = symbols_lookup(places->symbols, address, frames);
    if (!count)
        fail(OUT_OF_MEMORY);
    return places_intern(places, function, frames, count);
}

void places_list(struct places *places)
{
    struct function_extent function = places->unlisted;
    places->unlisted = (struct function_extent){0};
    if (function.end - function.start <= MOST_BYTES_LISTED)
        for (uint64_t at = function.start; at < function.end;
             at += larger(1, symbols_bytes_on_line(places->symbols, at)))
            places_look_up(places, function.start, at);
}

uint32_t place_seen_from(const struct places *places, uint32_t place, uint32_t scope)
{
    while (place != NONE && place_of(places, place)->scope != scope)
        place = place_of(places, place)->outer;
    return place;
}
