/* Numbers a location's public events, with a bit for each of the model's and a count a block. */
#include "library/library.h"

_Static_assert(EVENT_BLOCK == 64, "a block's bits are one word");

/* Returns false for the end of a transfer that did not start on this location. */
static bool pair_transfers(struct public_location *shown, event_table *open, uint32_t event)
{
    const struct location *location = shown->location;
    const struct detail *detail = detail_at(location, event);
    if (detail->kind != DETAIL_PUT && detail->kind != DETAIL_GET &&
        detail->kind != DETAIL_TRANSFER_END)
        return true;
    uint32_t found = map_find(&open->map, detail->id, detail->operation);
    uint32_t start = found == NONE ? NONE : open->values.at[found];
    if (detail->kind != DETAIL_TRANSFER_END) {
        /* An atomic operation is a put and then a get, with one end for both. */
        if (start == NONE || start + 1 != event)
            *ENTRY(*open, detail->id, detail->operation) = event;
        return true;
    }
    if (start == NONE)
        return false;
    TABLE_REMOVE(*open, found);
    *ENTRY(shown->transfers, event, 0) = start;
    *ENTRY(shown->transfers, start, 0) = event;
    const struct detail *get = event_detail(location, start + 1, DETAIL_GET);
    if (get && get->id == detail->id && get->operation == detail->operation)
        *ENTRY(shown->transfers, start + 1, 0) = event;
    return true;
}

void index_build(struct public_location *shown, bool *uses)
{
    const struct location *location = shown->location;
    event_table open = {0};
    shown->blocks = NEW(struct shown_block, location->events.count / EVENT_BLOCK + 1);
    for (uint32_t event = 0; event < location->events.count; event++) {
        struct shown_block *block = &shown->blocks[event / EVENT_BLOCK];
        if (event % EVENT_BLOCK == 0)
            block->before = shown->count;
        enum event_kind kind = event_kind(location, event);
        if (kind == EVENT_LEAVE)
            uses[event_reference(location, event)] = true;
        else if (kind != EVENT_ENTER &&
                 (!event_may_show(location, event) ||
                  (kind == EVENT_DETAIL && !pair_transfers(shown, &open, event))))
            continue;
        block->bits |= UINT64_C(1) << event % EVENT_BLOCK;
        shown->count++;
    }
    EACH (sample, location->samples)
        uses[sample->path] = true;
    TABLE_RELEASE(open);
}

uint32_t index_of_event(const struct public_location *shown, uint32_t event)
{
    const struct shown_block *block = &shown->blocks[event / EVENT_BLOCK];
    return block->before +
           __builtin_popcountll(block->bits & ((UINT64_C(1) << event % EVENT_BLOCK) - 1));
}

static uint32_t event_of_index(const struct public_location *shown, uint32_t index)
{
    /* Only the hidden events can have moved it on. */
    size_t hidden = shown->location->events.count - shown->count;
    if (!hidden)
        return index;
    size_t low = index / EVENT_BLOCK, high = (index + hidden) / EVENT_BLOCK;
    while (low < high) {
        size_t middle = (low + high + 1) / 2;
        if (shown->blocks[middle].before <= index)
            low = middle;
        else
            high = middle - 1;
    }
    uint64_t bits = shown->blocks[low].bits;
    for (uint32_t skipped = shown->blocks[low].before; skipped < index; skipped++)
        bits &= bits - 1;
    return low * EVENT_BLOCK + __builtin_ctzll(bits);
}

int index_find(const struct nacre_trace *trace, nacre_id location, uint64_t index,
               struct position *position)
{
    int result = CHECK_ID(trace, locations, location);
    if (result)
        return result;
    const struct public_location *shown = &trace->locations.at[location];
    if (index >= shown->count)
        return refuse(ERANGE, "location %u has %u events, and none of index %llu", location,
                      shown->count, (unsigned long long)index);
    *position = (struct position){location, event_of_index(shown, index)};
    return 0;
}
