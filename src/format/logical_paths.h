/* How a log holds logical call paths: as path records in a module that is marked as the recorder's,
 * so that a reader which knows nothing of them sees the physical path. Such a record's address is a
 * link: one of these kinds in the low bits, and a number. Stored in logs: never renumber. */
#pragma once

#include <stdint.h>

/* A logical path has native frames as a physical one does, and an agent's bichord as its logical
 * frames, outermost first, and then its end. */
enum link_kind {
    LINK_FRAME,    /* a logical frame; outside any bichord, what an agent blames */
    LINK_BICHORD,  /* the end of one: its counts of physical and of logical frames */
    LINK_JOIN,     /* under a whole physical path: the logical path that goes with it */
    LINK_FUNCTION, /* the address under it only names the function that has an OpenMP directive */
};

/* What a frame that names a runtime's lock has in place of an agent's name. */
#define ORIGIN_OF_LOCKS "[locks]"

/* A nacre_place: a path of some stream of the same log. */
static inline uint64_t place_of(uint32_t stream, uint32_t path)
{
    return (uint64_t)(stream + 1) << 32 | path;
}

enum { LINK_KIND_BITS = 2, LINK_COUNT_BITS = 12 };

static inline uint64_t link_of(enum link_kind kind, uint64_t number)
{
    return number << LINK_KIND_BITS | kind;
}

static inline uint64_t link_of_bichord(uint32_t physical_count, uint32_t logical_count)
{
    return link_of(LINK_BICHORD, (uint64_t)logical_count << LINK_COUNT_BITS | physical_count);
}

static inline enum link_kind link_kind(uint64_t link)
{
    return link & ((1 << LINK_KIND_BITS) - 1);
}

static inline uint64_t link_number(uint64_t link)
{
    return link >> LINK_KIND_BITS;
}

static inline uint32_t link_physical_count(uint64_t link)
{
    return link_number(link) & ((1 << LINK_COUNT_BITS) - 1);
}

static inline uint64_t link_logical_count(uint64_t link)
{
    return link_number(link) >> LINK_COUNT_BITS;
}
