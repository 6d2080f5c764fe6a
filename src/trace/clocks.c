#include "trace/clocks.h"

#include <math.h>

/* Who came last to a collective is known only once the clocks are nearly right. */
enum { MOST_FITS = 3 };

struct checking {
    const struct matching *matching;
    bool *is_early; /* by process */
};

static bool ends_handshake_early(const struct matching *matching, const struct process *process,
                                 const struct location *location, uint32_t send)
{
    struct call call = call_at(matching->trace, location, event_call(location, send));
    struct far_end far;
    return clocks_is_handshake(matching->trace, &call) &&
           matching_far_end(matching, process, event_reference(location, send), &far) &&
           far.enter > call.leave;
}

static bool has_early_message(const struct matching *matching, const struct process *process,
                              const struct location *location)
{
    for (uint32_t event = 0; event < location->events.count; event++) {
        enum event_kind kind = event_kind(location, event);
        struct far_end far;
        if (event_is_arrival(kind) &&
            matching_far_end(matching, process, event_reference(location, event), &far) &&
            far.time > event_time(location, event))
            return true;
        if (kind == EVENT_SEND && ends_handshake_early(matching, process, location, event))
            return true;
    }
    return false;
}

static void check_process(void *context, struct process *process)
{
    struct checking *checking = context;
    bool is_early = checking->matching->processes[process->id].saw_early_end;
    EACH (location, process->threads)
        is_early = is_early || has_early_message(checking->matching, process, location);
    checking->is_early[process->id] = is_early;
}

static bool is_consistent(struct matching *matching)
{
    struct trace *trace = matching->trace;
    struct checking checking = {matching, NEW(bool, trace->processes.count)};
    workers_each(trace, check_process, &checking);
    bool is_early = false;
    for (uint32_t id = trace->first_owned; id < trace->end_owned; id++)
        is_early |= checking.is_early[id];
    heap_free(checking.is_early);
    return !workers_greatest(trace, is_early);
}

static char *words_time(const struct trace *trace, double length)
{
    double seconds = length / trace->ticks_per_second;
    return seconds >= 1      ? heap_printf("%.2f s", seconds)
           : seconds >= 1e-3 ? heap_printf("%.3g ms", seconds * 1e3)
                             : heap_printf("%.3g us", seconds * 1e6);
}

static void add_note(struct trace *trace, double (*moved)[2], ticks repaired)
{
    double most = 0, drift = 0;
    for (size_t id = 0; id < trace->processes.count; id++) {
        most = fmax(most, fmax(fabs(moved[id][0]), fabs(moved[id][1])));
        drift = fmax(drift, fabs(moved[id][1] - moved[id][0]));
    }
    char *note = "Clocks were aligned from the messages and collectives:";
    if (most >= 1)
        note = heap_printf("%s they differed by up to %s", note, words_time(trace, most));
    if (most >= 1 && drift >= 1)
        note =
            heap_printf("%s, and drifted by up to %s over the run", note, words_time(trace, drift));
    if (repaired || most < 1)
        note =
            heap_printf("%s%s events that came before their causes were delayed by up to %s", note,
                        most >= 1 ? ";" : "", words_time(trace, (double)larger(1, repaired)));
    strings_intern(&trace->notes, heap_printf("%s.", note));
}

struct matching *clocks_align(struct trace *trace)
{
    struct matching *matching = matching_new(trace);
    if (is_consistent(matching))
        return matching;
    double(*moved)[2] = heap_zeroed(trace->processes.count, sizeof *moved);
    bool is_done = false;
    for (int fits = trace->has_one_clock ? 0 : MOST_FITS; fits > 0 && !is_done; fits--) {
        clocks_fit(matching, moved);
        matching = matching_renew(matching);
        is_done = is_consistent(matching);
    }
    ticks repaired = 0;
    if (!is_done) {
        repaired = clocks_repair(matching);
        matching = matching_renew(matching);
    }
    add_note(trace, moved, repaired);
    heap_free(moved);
    return matching;
}
