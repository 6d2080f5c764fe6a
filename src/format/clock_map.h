/* Converts a log's ticks to CLOCK_MONOTONIC, along straight lines between its anchors. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct clock_anchor {
    uint64_t ticks, ns;
    double ns_per_tick; /* from here on */
};

/* Starts as zeros. */
struct clock_map {
    struct clock_anchor *anchors;
    size_t count;
};

/* Passes over an anchor that is not later than the last. False for want of memory. */
bool clock_map_add(struct clock_map *map, uint64_t ticks, uint64_t ns);
void clock_map_free(struct clock_map *map);

/* For a map that has an anchor. `*position` starts at 0 and saves searching, as long as the ticks
 * never decrease. */
uint64_t clock_map_ns(const struct clock_map *map, size_t *position, uint64_t ticks);
uint64_t clock_map_duration_ns(const struct clock_map *map, size_t position, uint64_t ticks);
