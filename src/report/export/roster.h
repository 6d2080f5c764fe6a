/* What every worker must know of all locations before a trace is written. */
#pragma once

#include "trace/workers.h"

struct roster_location {
    const char *name;
    enum location_kind kind;
    enum cut cut;
    ticks cpu;
    size_t samples;
    bool names_contexts;
};

struct roster_process {
    uint32_t first, count; /* of its locations; one with no threads gets an empty one */
    enum fate fate;
    uint64_t flaws[FLAW_COUNT];
};

struct roster {
    ARRAY(struct roster_location) locations;
    struct roster_process *processes;
    struct period period;
};

/* Every worker must call it. It also adds the processes' notes to the trace's. */
struct roster roster_gather(struct trace *trace);
