/* Most visits are those of messages, whose gate is named by the send and kept by the receiver. They
 * take about five bytes. */
#include "trace/scripts.h"

static inline void pack_head(struct script *script, uint32_t thread, uint32_t event, ticks position,
                             enum gate_kind kind, unsigned flags)
{
    pack(&script->bytes, ((uint64_t)thread << VISIT_KIND_BITS | kind) << VISIT_FLAG_BITS | flags);
    pack_signed(&script->bytes, (int64_t)event - script->event);
    pack_signed(&script->bytes, position - script->position);
    script->event = event;
    script->position = position;
}

static inline void add_message(struct script *script, const struct visit *visit)
{
    pack_head(script, visit->thread, visit->event, visit->position, GATE_MESSAGE, visit->flags);
    if (visit->flags & VISIT_BRINGS)
        return;
    pack(&script->bytes, visit->gate.process);
    pack(&script->bytes, visit->gate.thread);
    pack_signed(&script->bytes, (int64_t)visit->gate.event - visit->event);
}

void script_add(struct script *script, const struct visit *visit)
{
    if (visit->kind == GATE_MESSAGE) {
        add_message(script, visit);
        return;
    }
    pack_head(script, visit->thread, visit->event, visit->position, visit->kind, visit->flags);
    packet *out = &script->bytes;
    pack_signed(out, visit->lead);
    pack(out, visit->gate.process);
    pack(out, visit->gate.thread);
    pack(out, visit->gate.event);
    pack(out, visit->awaited);
    pack(out, visit->visitors);
}

/* A bit for each lane whose saving has changed. The first lane has none, so its bit says that some
 * lanes skip the visit. */
void script_add_lanes(struct script *script, unsigned lanes, const ticks *savings, unsigned skips)
{
    unsigned changed = skips != 0;
    for (unsigned lane = 1; lane < lanes; lane++)
        changed |= (unsigned)(savings[lane] != script->savings[lane]) << lane;
    pack(&script->bytes, changed);
    if (skips)
        pack(&script->bytes, skips);
    for (changed &= ~1U; changed; changed &= changed - 1) {
        int lane = __builtin_ctz(changed);
        pack_signed(&script->bytes, savings[lane] - script->savings[lane]);
        script->savings[lane] = savings[lane];
    }
}

void script_add_message(struct script *script, const struct stop *stop, const struct far_end *far,
                        ticks position)
{
    bool sends = stop->kind == EVENT_SEND || stop->kind == EVENT_SEND_REQUEST;
    unsigned waits = VISIT_WAITS | (stop->kind == EVENT_PROBE ? VISIT_PEEKS : 0);
    add_message(script, &(struct visit){stop->thread, stop->event, position,
                                        .flags = sends ? VISIT_BRINGS : waits, .gate = far->place});
}

/* In a scan each rank has a gate, to which all ranks up to it have brought their times by way of
 * the gate below. */
static void add_scan(struct script *script, struct visit visit, const struct group *group,
                     uint32_t rank, bool waits)
{
    visit.awaited = 1;
    visit.visitors = 2;
    if (rank > 0) {
        visit.flags = waits ? VISIT_WAITS : 0;
        visit.gate.thread = rank;
        script_add(script, &visit);
    }
    if (rank + 1 < group->size) {
        visit.flags = VISIT_BRINGS | (rank > 0 && waits ? VISIT_RELAYS : 0);
        visit.gate.thread = rank + 1;
        script_add(script, &visit);
    }
}

void script_add_meeting(struct script *script, const struct trace *trace, const struct stop *stop,
                        const struct meeting *meeting, bool waits, ticks position, ticks lead)
{
    const struct group *group = trace_group_of(trace, meeting->communicator);
    struct visit visit = {.thread = stop->thread,
                          .event = stop->event,
                          .position = position,
                          .lead = lead,
                          .flags =
                              (meeting->is_awaited ? VISIT_BRINGS : 0) | (waits ? VISIT_WAITS : 0),
                          .kind = GATE_MEETING,
                          .gate = {meeting->communicator, 0, meeting->sequence},
                          .awaited = meeting->awaited,
                          .visitors = meeting->present};
    if (stop->call.role == ROLE_SCAN && meeting->present == group->size)
        add_scan(script, visit, group, meeting->rank, waits);
    else if (meeting->awaited)
        script_add(script, &visit);
}
