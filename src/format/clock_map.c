#include "format/clock_map.h"

#include "format/encoding.h"
#include "format/grow.h"

static double slope(const struct clock_anchor *from, const struct clock_anchor *to)
{
    return (double)(to->ns - from->ns) / (double)(to->ticks - from->ticks);
}

bool clock_map_add(struct clock_map *map, uint64_t ticks, uint64_t ns)
{
    size_t count = map->count;
    if (ns > LOG_MOST_NS ||
        (count && (ticks <= map->anchors[count - 1].ticks || ns <= map->anchors[count - 1].ns)))
        return true;
    struct clock_anchor *anchors = grown_by_one(map->anchors, count, sizeof *anchors);
    if (!anchors)
        return false;
    anchors[count] = (struct clock_anchor){ticks, ns, 0};
    if (count) {
        anchors[count - 1].ns_per_tick = slope(&anchors[count - 1], &anchors[count]);
        /* Beyond the last anchor, the longest base line gives the best rate. */
        anchors[count].ns_per_tick = slope(&anchors[0], &anchors[count]);
    }
    *map = (struct clock_map){anchors, count + 1};
    return true;
}

void clock_map_free(struct clock_map *map)
{
    free(map->anchors);
}

uint64_t clock_map_duration_ns(const struct clock_map *map, size_t position, uint64_t ticks)
{
    double ns = (double)ticks * map->anchors[position].ns_per_tick;
    return ns < (double)LOG_MOST_NS ? (uint64_t)(int64_t)ns : LOG_MOST_NS;
}

uint64_t clock_map_ns(const struct clock_map *map, size_t *position, uint64_t ticks)
{
    while (*position + 1 < map->count && map->anchors[*position + 1].ticks <= ticks)
        ++*position;
    const struct clock_anchor *anchor = &map->anchors[*position];
    if (ticks <= anchor->ticks)
        return anchor->ns;
    return anchor->ns + clock_map_duration_ns(map, *position, ticks - anchor->ticks);
}
