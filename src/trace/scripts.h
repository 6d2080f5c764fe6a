/* Reads back what retiming.h has packed. */
#pragma once

#include "trace/retiming.h"

enum { VISIT_FLAG_BITS = 6, VISIT_KIND_BITS = 3, VISIT_MOST_BYTES = 256 };

struct script_reader {
    struct unpacker in;
    struct visit visit; /* its event is NONE at the end */
    ticks savings[MOST_LANES];
    unsigned skips;
};

/* Moves on to the next visit of a script of this process. */
static inline void script_next(struct script_reader *reader, uint32_t process)
{
    struct visit *visit = &reader->visit;
    struct unpacker *in = &reader->in;
    if (!unpack_more(in)) {
        visit->event = NONE;
        return;
    }
    uint64_t head = unpack(in);
    visit->flags = head & ((1 << VISIT_FLAG_BITS) - 1);
    visit->kind = head >> VISIT_FLAG_BITS & ((1 << VISIT_KIND_BITS) - 1);
    visit->thread = head >> (VISIT_FLAG_BITS + VISIT_KIND_BITS);
    visit->event += unpack_signed(in);
    visit->position += unpack_signed(in);
    if (visit->kind != GATE_MESSAGE) {
        visit->lead = unpack_signed(in);
        visit->gate.process = unpack(in);
        visit->gate.thread = unpack(in);
        visit->gate.event = unpack(in);
        visit->awaited = unpack(in);
        visit->visitors = unpack(in);
        return;
    }
    visit->lead = 0;
    visit->awaited = 1;
    visit->visitors = 2;
    if (visit->flags & VISIT_BRINGS) {
        visit->gate = (struct place){process, visit->thread, visit->event};
    } else {
        visit->gate.process = unpack(in);
        visit->gate.thread = unpack(in);
        visit->gate.event = visit->event + unpack_signed(in);
    }
}

/* The same for a runner of so many lanes. */
static inline void script_next_in_lanes(struct script_reader *reader, uint32_t process,
                                        unsigned lanes)
{
    script_next(reader, process);
    if (lanes == 1 || reader->visit.event == NONE)
        return;
    unsigned changed = unpack(&reader->in);
    reader->skips = changed & 1 ? unpack(&reader->in) : 0;
    for (changed &= ~1U; changed; changed &= changed - 1)
        reader->savings[__builtin_ctz(changed)] += unpack_signed(&reader->in);
}
