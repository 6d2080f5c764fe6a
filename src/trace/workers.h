/* How the work on a trace is shared. Each of its processes has one owner, and a step of the
 * analysis looks at one process at a time. Processes learn about each other only from mail, which
 * is delivered between steps, in an order that does not depend on the number of workers. Every
 * worker must call the functions that deliver or share, in the same order. */
#pragma once

#include "trace/model.h"

/* Gives each worker a run of the processes, once they are all defined, and asks whether the trace
 * is admitted. `weigh` says about how many bytes of memory a process will take; it is needed only
 * if the trace has an admitter. */
void workers_divide(struct trace *trace, uint64_t (*weigh)(void *context, uint32_t process),
                    void *context);

/* Where a worker's run would start if there were so many workers. */
uint32_t workers_first(const struct trace *trace, uint32_t worker, uint32_t workers);

uint32_t workers_owner(const struct trace *trace, uint32_t process);

static inline bool workers_owns(const struct trace *trace, uint32_t process)
{
    return process >= trace->first_owned && process < trace->end_owned;
}

static inline uint32_t workers_count(const struct trace *trace)
{
    return trace->team ? trace->team->size : 1;
}

static inline unsigned workers_threads(const struct trace *trace)
{
    return trace->step_threads ? trace->step_threads : trace->threads;
}

static inline bool workers_leads(const struct trace *trace)
{
    return !trace->team || trace->team->number == 0;
}

/* Runs a step for each process that this worker owns, on its threads. */
void workers_each(struct trace *trace, void (*step)(void *context, struct process *process),
                  void *context);

/* Takes one packet for each worker, and returns one from each. Both arrays are from NEW. */
packet *workers_exchange(const struct trace *trace, packet *out);

/* The greatest of the workers' values. */
int64_t workers_greatest(const struct trace *trace, int64_t value);

/* From the first event of any process to the last; zeros if there is none. */
struct period workers_period(const struct trace *trace);

/* Frees such an array. */
void packets_free(packet *packets, size_t count);

enum audience { TO_ALL, TO_LEADER };

/* Completes an array of one packet a process, of which each worker has filled in its own. */
void workers_share(const struct trace *trace, packet *packets, enum audience audience);

/* Adds what every process has noted to the leader's notes on the trace. */
void workers_gather_notes(struct trace *trace);

/* Makes the workers' call trees one and the same, and renames the paths in their events. */
void workers_unify_trees(struct trace *trace);

struct letter {
    uint32_t from;
    packet bytes;
};

struct mailbox {
    TABLE(packet) out;
    ARRAY(struct letter) in; /* one from each sender, in their order */
};

/* Mail is an array of one box for each process. */
struct mailbox *mail_new(const struct trace *trace);

/* What to append to. It is valid until the next call for this sender. */
static inline packet *mail_to(struct mailbox *mail, uint32_t from, uint32_t to)
{
    return ENTRY(mail[from].out, to, 0);
}

void mail_deliver(const struct trace *trace, struct mailbox *mail);

/* NULL if there is none. */
struct letter *mail_from(const struct mailbox *box, uint32_t from);

/* Frees what one process has received. */
void mail_discard(struct mailbox *box);
