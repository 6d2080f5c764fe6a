/* The recorder's side of nacre.h. A thread keeps track of its regions in every mode, and tells the
 * log only which scope it is in. */
#pragma once

#include "format/control_marks.h"
#include "record/map.h"

#include <stdbool.h>

struct regions {
    uint32_t depth;
    uint32_t ignored; /* open regions inside those, which could not be recorded */
    uint32_t written_scope, scope_count;
    struct pair_map texts;  /* by length and hash: a text's number plus 1 */
    struct pair_map scopes; /* by the scope around, and site and text */
    struct pair_map ended;  /* the scopes whose end has a site */
    struct open_region {
        uint32_t scope;
        struct site *site;
    } open[SCOPE_MOST_DEPTH];
};

struct thread;

static inline uint32_t regions_scope(const struct regions *regions)
{
    return regions->depth ? regions->open[regions->depth - 1].scope : NO_SCOPE;
}

static inline void regions_begin_thread(struct regions *regions)
{
    regions->depth = regions->ignored = 0;
    regions->written_scope = NO_SCOPE;
}

void regions_release(struct regions *regions);

/* Writes the scope of a held thread that is in no call, unless the log has it. */
void regions_write_scope(struct thread *thread, uint64_t ticks, bool is_visit);
