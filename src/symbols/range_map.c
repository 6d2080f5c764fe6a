#include "symbols/range_map.h"

#include "symbols/address_sort.h"

static const uint32_t outermost = UINT32_MAX;

bool range_map_add(struct list *ranges, uint64_t start, uint64_t end, uint32_t value)
{
    struct range range = {start, end, value, outermost};
    return start >= end || LIST_PUSH(ranges, range);
}

static int compare_ranges(const void *left, const void *right)
{
    const struct range *a = left, *b = right;
    return a->start != b->start ? ORDER(a->start, b->start) : ORDER(a->value, b->value);
}

void range_map_finish(struct list *ranges)
{
    list_sort_by_address(ranges, sizeof(struct range), compare_ranges);
    struct range *all = ranges->items;
    for (size_t i = 1; i < ranges->count; i++) {
        uint32_t outer = i - 1;
        while (outer != outermost && all[outer].end <= all[i].end)
            outer = all[outer].enclosing;
        all[i].enclosing = outer;
    }
}

const struct range *range_map_find_among(const struct range *ranges, size_t begun, uint64_t address)
{
    for (size_t i = begun - 1, before = begun; i < before; before = i, i = ranges[i].enclosing)
        if (ranges[i].start <= address && address < ranges[i].end)
            return &ranges[i];
    return NULL;
}

const struct range *range_map_find(const struct range *ranges, size_t count, uint64_t address)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (ranges[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return range_map_find_among(ranges, low, address);
}
