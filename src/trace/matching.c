#include "trace/matching_steps.h"

struct work {
    struct matching *matching;
    struct queue **queues; /* by process, by channel */
};

static void announce(void *context, struct process *process)
{
    struct work *work = context;
    struct process_matches *matches = &work->matching->processes[process->id];
    size_t channels = process->channels.values.count;
    struct queue *queues = work->queues[process->id] = NEW(struct queue, channels);
    for (size_t channel = 0; channel < channels; channel++)
        queues[channel].first = NONE;
    matches->offsets = heap_resize(NULL, process->ends.count, sizeof(uint32_t));
    memset(matches->offsets, 0xff, process->ends.count * sizeof(uint32_t));

    struct walk walk = walk_start(work->matching->trace, process);
    for (const struct stop *stop; (stop = walk_next(&walk));) {
        if (stop->kind == EVENT_LEAVE || stop->kind == EVENT_COLLECTIVE_END)
            meetings_announce(work->matching, process, stop);
        else if (stop->kind != EVENT_SEND_COMPLETE && stop->kind != EVENT_RECEIVE_COMPLETE)
            messages_announce(work->matching, process, queues, stop);
    }
    TABLE_RELEASE(matches->sequences);
}

static void settle(void *context, struct process *process)
{
    struct work *work = context;
    messages_settle(work->matching, process, work->queues[process->id]);
    heap_free(work->queues[process->id]);
    meetings_settle(work->matching, process);
}

struct matching matching_start(struct trace *trace)
{
    return (struct matching){trace, mail_new(trace), mail_new(trace), mail_new(trace),
                             NEW(struct process_matches, trace->processes.count)};
}

struct matching *matching_new(struct trace *trace)
{
    struct matching *matching = NEW(struct matching, 1);
    *matching = matching_start(trace);
    struct work work = {matching, NEW(struct queue *, trace->processes.count)};
    workers_each(trace, announce, &work);
    mail_deliver(trace, matching->notices);
    mail_deliver(trace, matching->arrivals);
    workers_each(trace, settle, &work);
    mail_deliver(trace, matching->replies);
    heap_free(work.queues);
    return matching;
}

void matching_release(struct matching *matching, const struct process *process)
{
    struct process_matches *matches = &matching->processes[process->id];
    heap_free(matches->offsets);
    heap_free(matches->letters);
    heap_free(matches->replies);
    TABLE_RELEASE(matches->sequences);
    *matches = (struct process_matches){0};
    mail_discard(&matching->notices[process->id]);
    mail_discard(&matching->replies[process->id]);
}

struct matching *matching_renew(struct matching *old)
{
    struct trace *trace = old->trace;
    for (uint32_t id = trace->first_owned; id < trace->end_owned; id++)
        matching_release(old, &trace->processes.at[id]);
    heap_free(old->notices);
    heap_free(old->arrivals);
    heap_free(old->replies);
    heap_free(old->processes);
    heap_free(old);
    return matching_new(trace);
}
