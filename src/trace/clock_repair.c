/* Repairs what no straight line could. An event that comes before its cause is delayed, and so is
 * what follows in its process, by less and less. All threads of a process move together, so they
 * keep their order among each other. */
#include "trace/clocks.h"
#include "trace/retiming.h"

/* A send has waited only if it ends after the post, and a fading lag may take one tick of that. */
enum { HANDSHAKE_TICKS = 2 };

struct repair {
    struct matching *matching;
    runner_array *runners; /* one for each process */
};

struct writing {
    const struct matching *matching;
    const struct process *process;
    struct script *script;
};

static void add_meeting(void *context, const struct stop *stop, const struct meeting *meeting)
{
    struct writing *writing = context;
    script_add_meeting(writing->script, writing->matching->trace, stop, meeting, meeting->must_wait,
                       stop->time, stop->time - stop->begin);
}

/* A receiver cannot tell a handshake from another send, so each receive has a gate for its post. */
static void add_message(void *context, const struct stop *stop)
{
    struct writing *writing = context;
    struct script *script = writing->script;
    struct far_end far;
    if (stop->kind == EVENT_SEND_COMPLETE || stop->kind == EVENT_PROBE ||
        !matching_far_end(writing->matching, writing->process, stop->reference, &far))
        return;
    struct visit post = {.thread = stop->thread,
                         .event = stop->event,
                         .position = stop->time,
                         .kind = GATE_CAUSE,
                         .awaited = 1,
                         .visitors = 2};
    if (stop->kind == EVENT_RECEIVE || stop->kind == EVENT_RECEIVE_REQUEST) {
        post.lead = stop->time - stop->call.enter - HANDSHAKE_TICKS;
        post.flags = VISIT_BRINGS;
        post.gate = (struct place){writing->process->id, stop->thread, stop->event};
        script_add(script, &post);
    }
    if (stop->kind != EVENT_RECEIVE_REQUEST)
        script_add_message(script, stop, &far, stop->time);
    if (stop->kind == EVENT_SEND || stop->kind == EVENT_SEND_REQUEST) {
        if (clocks_is_handshake(writing->matching->trace, &stop->call)) {
            post.event = event_leave(stop->location, stop->call.event);
            post.position = stop->call.leave;
            post.flags = VISIT_WAITS;
        }
        post.gate = far.place;
        script_add(script, &post);
    }
}

static void write_script(void *context, struct process *process)
{
    struct repair *repair = context;
    PUSH(repair->runners[process->id], (struct runner){.catches_up = true});
    struct writing writing = {repair->matching, process, &repair->runners[process->id].at->script};
    clocks_walk(repair->matching, process, (struct clock_witness){add_meeting, add_message},
                &writing);
}

struct delaying {
    const struct runner *runner;
    uint32_t thread;
    size_t passed; /* setbacks */
};

static ticks delayed(void *context, uint32_t event, ticks time)
{
    struct delaying *delaying = context;
    const struct runner *runner = delaying->runner;
    for (; delaying->passed < runner->setbacks.count; delaying->passed++) {
        const struct setback *next = &runner->setbacks.at[delaying->passed];
        if (next->position > time || (next->position == time && pair(next->thread, next->event) >
                                                                    pair(delaying->thread, event)))
            break;
    }
    return delaying->passed ? time + setback_left(&runner->setbacks.at[delaying->passed - 1], time)
                            : time;
}

static void delay_events(void *context, struct process *process)
{
    const struct runner *runner = ((struct repair *)context)->runners[process->id].at;
    for (uint32_t thread = 0; runner->setbacks.count && thread < process->threads.count; thread++)
        location_retime(&process->threads.at[thread], delayed,
                        &(struct delaying){runner, thread, 0});
}

ticks clocks_repair(struct matching *matching)
{
    struct trace *trace = matching->trace;
    struct repair repair = {matching, NEW(runner_array, trace->processes.count)};
    workers_each(trace, write_script, &repair);
    retiming_run(trace, repair.runners, 1);
    workers_each(trace, delay_events, &repair);
    ticks longest = 0;
    for (uint32_t id = trace->first_owned; id < trace->end_owned; id++) {
        EACH (setback, repair.runners[id].at->setbacks)
            longest = larger(longest, setback->lag);
        RELEASE(repair.runners[id].at->setbacks);
        RELEASE(repair.runners[id]);
    }
    heap_free(repair.runners);
    return workers_greatest(trace, longest);
}
