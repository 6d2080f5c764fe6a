/* The two halves of matching: messages and collectives. Both announce their events during one walk,
 * and settle them once the mail has come. */
#pragma once

#include "trace/matching.h"

/* The ends that wait for a far end, in the order in which they started. */
struct queue {
    uint32_t first, last;
    uint64_t missed_taken; /* of the first, if that is END_MISSED */
};

/* A matching to which nothing has been announced yet. */
struct matching matching_start(struct trace *trace);

void messages_announce(struct matching *matching, const struct process *process,
                       struct queue *queues, const struct stop *stop);
void messages_settle(struct matching *matching, const struct process *process,
                     struct queue *queues);

/* The stop may also be the detail that ends a window's collective. */
void meetings_announce(struct matching *matching, const struct process *process,
                       const struct stop *stop);
void meetings_settle(struct matching *matching, struct process *process);
