#include "trace/excerpt.h"

#include <math.h>

struct cutting {
    struct matching *whole;
    struct period window; /* it has no end if it reaches the run's */
};

static bool crosses_edge(struct period window, const struct call *call)
{
    return (call->enter <= window.begin && call->leave > window.begin) ||
           (call->enter < window.end && call->leave >= window.end);
}

static void note_held_sends(const struct matching *whole, struct process *process,
                            const struct location *location, const struct call *call)
{
    id_array held = {0};
    for (uint32_t event = call->event, leave = event_leave(location, event); event < leave;
         event++) {
        enum event_kind kind = event_kind(location, event);
        uint32_t end = event_reference(location, event);
        struct far_end far;
        bool finishes_send = kind == EVENT_SEND || kind == EVENT_SEND_COMPLETE;
        if ((!finishes_send && !event_is_arrival(kind)) ||
            !matching_far_end(whole, process, end, &far) || far.enter <= call->enter)
            continue;
        if (!finishes_send) {
            held.count = 0;
            break;
        }
        if (far.enter < call->leave)
            PUSH(held, end);
    }
    EACH (end, held)
        map_intern(&process->held_sends, *end, 0);
    RELEASE(held);
}

/* The CPU clock of a sampled location at some time, from the readings on either side. */
static ticks cpu_at(const struct location *location, ticks time)
{
    if (time <= location->begin || time >= location->end)
        return time <= location->begin ? 0 : location->cpu;
    struct period around = {location->begin, location->end}, cpu = {0, location->cpu};
    for (uint32_t event = 0; event < location->events.count; event++) {
        if (event_kind(location, event) != EVENT_SAMPLE)
            continue;
        ticks now = event_time(location, event);
        ticks reading = location->samples.at[event_reference(location, event)].cpu;
        if (now >= time) {
            around.end = now;
            cpu.end = reading;
            break;
        }
        around.begin = now;
        cpu.begin = reading;
    }
    return cpu.begin + llrint((double)(cpu.end - cpu.begin) * (double)(time - around.begin) /
                              (double)(around.end - around.begin));
}

static void drop_hidden_samples(struct location *location, struct period window)
{
    ticks first_cpu = cpu_at(location, window.begin);
    location->cpu = cpu_at(location, window.end) - first_cpu;
    uint32_t kept = 0;
    PUSH(location->details, (struct detail){.kind = DETAIL_BLANK});
    for (uint32_t event = 0; event < location->events.count; event++) {
        if (event_kind(location, event) != EVENT_SAMPLE)
            continue;
        if (!event_is_shown(location, event)) {
            event_set(location, event, EVENT_DETAIL, location->details.count - 1);
            continue;
        }
        struct sample sample = location->samples.at[event_reference(location, event)];
        location->samples.at[kept] =
            (struct sample){sample.path, sample.switches, sample.cpu - first_cpu};
        event_set(location, event, EVENT_SAMPLE, kept++);
    }
    location->samples.count = kept;
}

static ticks clipped(void *context, uint32_t event, ticks time)
{
    const struct period *window = context;
    (void)event;
    return larger(window->begin, smaller(time, window->end));
}

static void cut_process(void *context, struct process *process)
{
    struct cutting *cutting = context;
    struct period window = cutting->window;
    EACH (location, process->threads) {
        for (uint32_t event = 0; event < location->events.count; event++) {
            ticks time = event_time(location, event);
            location->hidden_before += time < window.begin;
            location->hidden_after += time >= window.end;
            if (event_kind(location, event) != EVENT_ENTER)
                continue;
            struct call call = call_at(cutting->whole->trace, location, event);
            if (role_is_mpi(call.role) && crosses_edge(window, &call))
                note_held_sends(cutting->whole, process, location, &call);
        }
        if (location->samples.count || location->is_sampled)
            drop_hidden_samples(location, window);
        location_retime(location, clipped, &window);
    }
}

struct matching *excerpt_cut(struct matching *whole, struct excerpt excerpt)
{
    struct trace *trace = whole->trace;
    struct period run = workers_period(trace);
    double length = run.begin < run.end ? (double)(run.end - run.begin) : 0;
    double from = rint(excerpt.from * trace->ticks_per_second);
    double to = rint(excerpt.to * trace->ticks_per_second);
    if (from >= length)
        fail("%s lasts %.9g s, so a window from %.9g s holds none of it", trace->source,
             length / trace->ticks_per_second, excerpt.from);
    if (from >= to)
        fail("the window from %.9g s to %.9g s is shorter than one tick of the clock of %s",
             excerpt.from, excerpt.to, trace->source);

    /* What happens at an edge belongs to the later window, and the run's last moment to the last.
     */
    struct cutting cutting = {
        whole, {run.begin + (ticks)from, to < length ? run.begin + (ticks)to : INT64_MAX}};
    workers_each(trace, cut_process, &cutting);
    trace->is_excerpt = true;
    trace->whole = run;
    trace->excerpt = cutting.window;
    return matching_renew(whole);
}
