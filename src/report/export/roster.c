#include "report/export/roster.h"

static void pack_location(packet *out, const struct location *location, uint32_t thread)
{
    bool has_name = location->name && *location->name;
    pack_text(out, has_name ? location->name : heap_printf("thread %u", thread));
    struct roster_location facts = {
        NULL,          location->kind,          location->cut,
        location->cpu, location->samples.count, location->is_sampled || location->names_contexts};
    pack_bytes(out, &facts, sizeof facts);
}

static void pack_process(void *packets, struct process *process)
{
    packet *out = (packet *)packets + process->id;
    pack(out, process->fate);
    pack_bytes(out, process->flaws, sizeof process->flaws);
    EACH (note, process->notes)
        pack_text(out, *note);
    pack_text(out, "");
    EACH (location, process->threads)
        pack_location(out, location, location - process->threads.at);
    if (!process->threads.count)
        pack_location(out, &(struct location){0}, 0);
}

struct roster roster_gather(struct trace *trace)
{
    packet *packets = NEW(packet, trace->processes.count);
    workers_each(trace, pack_process, packets);
    workers_share(trace, packets, TO_ALL);
    struct roster roster = {.processes = NEW(struct roster_process, trace->processes.count),
                            .period = workers_period(trace)};
    if (roster.period.begin > roster.period.end)
        roster.period = (struct period){0};
    for (size_t id = 0; id < trace->processes.count; id++) {
        struct unpacker in = unpacker_of(&packets[id]);
        struct roster_process *process = &roster.processes[id];
        process->first = roster.locations.count;
        process->fate = unpack(&in);
        unpack_bytes(&in, process->flaws, sizeof process->flaws);
        for (const char *note; *(note = unpack_text(&in));)
            strings_intern(&trace->notes, note);
        for (; unpack_more(&in); process->count++) {
            const char *name = unpack_text(&in);
            struct roster_location location;
            unpack_bytes(&in, &location, sizeof location);
            location.name = name;
            PUSH(roster.locations, location);
        }
    }
    return roster;
}
