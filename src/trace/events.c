#include "trace/events.h"

uint32_t widen(wide_table *table, uint64_t value)
{
    PUSH(*table, value);
    return WIDE + (table->count - 1);
}

uint32_t event_distant_leave(const struct location *location, uint32_t enter)
{
    uint32_t event = enter + 1;
    for (uint32_t depth = 1;; event++) {
        enum event_kind kind = event_kind(location, event);
        if (kind == EVENT_LEAVE && --depth == 0)
            return event;
        if (kind == EVENT_ENTER && event_reference(location, event))
            event += event_reference(location, event);
        else if (kind == EVENT_ENTER)
            depth++;
    }
}

uint32_t event_call(const struct location *location, uint32_t event)
{
    for (uint32_t earlier = event, depth = 1; earlier-- > 0;) {
        enum event_kind kind = event_kind(location, earlier);
        depth += (kind == EVENT_LEAVE) - (kind == EVENT_ENTER);
        if (depth == 0)
            return earlier;
    }
    return event;
}

uint32_t event_first_after(const struct location *location, ticks time)
{
    uint32_t low = 0, high = location->events.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (event_time(location, middle) <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void location_start_block(struct location *location, ticks time)
{
    size_t count = location->events.count;
    if (count >= INT32_MAX - EVENT_BLOCK)
        fail("a thread has more than 2^31 events");
    if (count == 0)
        location->begin = location->end = time;
    RESERVE(location->events, count + EVENT_BLOCK);
    PUSH(location->block_times, larger(location->end, time));
}

void location_add_detail(struct location *location, ticks time, struct detail detail)
{
    location_add(location, time, EVENT_DETAIL, location->details.count);
    PUSH(location->details, detail);
}

void location_add_collective(struct location *location, ticks time, struct collective part)
{
    location_add(location, time, EVENT_COLLECTIVE_END, location->collectives.count);
    PUSH(location->collectives, part);
}

void location_rename_paths(struct location *location, const uint32_t *paths)
{
    enum { HAS_PATH = 1 << EVENT_LEAVE | 1 << EVENT_BOUND | 1 << EVENT_PROFILE_BOUND };
    for (uint32_t event = 0; event < location->events.count; event++) {
        enum event_kind kind = event_kind(location, event);
        if (HAS_PATH >> kind & 1)
            event_set(location, event, kind, paths[event_reference(location, event)]);
    }
    EACH (sample, location->samples)
        sample->path = paths[sample->path];
    EACH (detail, location->details)
        if (detail->kind == DETAIL_STUB)
            detail->id = paths[detail->id];
        else if (detail_has_path(detail))
            detail->peer = paths[detail->peer];
}

void location_retime(struct location *location,
                     ticks (*new_time)(void *context, uint32_t event, ticks time), void *context)
{
    if (!location->events.count)
        return;
    wide_table old_wide = location->wide;
    location->wide = (wide_table){0};
    ticks old_block = 0, now = INT64_MIN;
    for (uint32_t event = 0; event < location->events.count; event++) {
        ticks *block = &location->block_times.at[event / EVENT_BLOCK];
        uint32_t *stamp = &location->events.at[event].stamp;
        if (event % EVENT_BLOCK == 0)
            old_block = *block;
        now = larger(now, new_time(context, event, old_block + (ticks)widened(&old_wide, *stamp)));
        if (event % EVENT_BLOCK == 0)
            *block = now;
        *stamp = narrow(&location->wide, now - *block);
    }
    location->begin = event_time(location, 0);
    location->end = now;
    RELEASE(old_wide);
}
