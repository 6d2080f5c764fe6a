/* The state of writing one process's events, which otf2_events.c walks. */
#pragma once

#include "report/export/otf2_writer.h"

struct writing {
    const struct otf2_writer *writer;
    const struct trace *trace;
    const struct process *process;
    struct process_plan *plan;
    OTF2_AttributeList *attributes;
    bool *finishes;                      /* by message end, in a recorded run */
    TABLE(OTF2_CollectiveOp) operations; /* by the name of a call */

    const struct location *location;
    OTF2_EvtWriter *out;
    OTF2_TimeStamp time;
    bool has_contexts;
    uint32_t context; /* the path at the last event that had one */
    id_array open;    /* the paths of the open calls */
    id_array teams;   /* their communicators */
    uint32_t program; /* the leave that is the program's end, or NONE */
};

#define WRITE(kind, ...)                                                                           \
    OTF2_EvtWriter_##kind(writing->out, writing->attributes, writing->time, ##__VA_ARGS__)

/* For the next record, and only in a recorded run. */
static inline void attach(struct writing *writing, enum dialect_attribute id, uint64_t value)
{
    if (writing->attributes)
        OTF2_AttributeList_AddUint64(writing->attributes, id, value);
}

static inline void write_aside(struct writing *writing, enum dialect_event aside, uint64_t value)
{
    if (writing->attributes)
        WRITE(ParameterUnsignedInt, aside, value);
}

/* In otf2_communication.c. */
void otf2_write_message(struct writing *writing, enum event_kind kind, uint32_t id);
void otf2_write_collective(struct writing *writing, const struct collective *part);
void otf2_write_window_detail(struct writing *writing, const struct detail *detail);

/* In otf2_details.c. */
void otf2_write_detail(struct writing *writing, uint32_t event, const struct detail *detail);
