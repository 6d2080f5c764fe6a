/* What the parts of the OTF2 writer share. An instrumented trace becomes the records from which the
 * reader made it. A recorded run becomes calling contexts and samples, in the dialect of
 * trace/otf2/dialect.h. */
#pragma once

#include "report/export/export.h"
#include "report/export/roster.h"
#include "trace/otf2/dialect.h"

#include <otf2/otf2.h>

/* The trace's groups follow those that list each paradigm's locations. */
enum { GROUP_FIRST = 4 };

/* A process's own definitions. */
struct process_plan {
    /* Its communicators of threads: each a packed paradigm, and then threads. */
    struct strings circles;
    packet shared; /* those and its files, for all workers */
    uint32_t first_circle, first_file;

    /* Only on the worker that owns it. */
    uint32_t *team_circles;
    uint32_t all_circles[2]; /* of all its threads, by whether it is for pthreads */
    struct map tasks;
};

struct otf2_writer {
    const struct matching *matching;
    struct trace *trace;
    struct roster roster;
    OTF2_Archive *archive;
    struct process_plan *plans;
    struct map regions;  /* by name, file and, in an instrumented trace, line */
    uint32_t *region_of; /* by path */
    packet *counts;      /* by process: the records of each location */
};

/* The root has no calling context. */
static inline OTF2_CallingContextRef context_of(uint32_t path)
{
    return path - 1;
}

/* Every worker numbers the definitions, writes its events, and then the leader the definitions. */
void otf2_plan(struct otf2_writer *writer);
void otf2_write_events(void *writer, struct process *process);
void otf2_write_definitions(const struct otf2_writer *writer);

/* Any thread may call these. Any call of the library fails as `fail` does. */
OTF2_EvtWriter *otf2_open_location(const struct otf2_writer *writer, uint32_t location);
void otf2_close_location(const struct otf2_writer *writer, uint32_t location,
                         OTF2_EvtWriter *events);
