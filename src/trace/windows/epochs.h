/* The two ways to synchronise a window. With an active target, both sides announce their epochs and
 * read each other's notices. With a passive one, the origin asks and the target answers. */
#pragma once

#include "trace/windows/windows.h"

/* A cause is named by the first event inside its call, so that no wait in that call precedes it. */
static inline struct place place_in_call(uint32_t process, uint32_t thread, const struct call *call)
{
    return (struct place){process, thread, call->event + 1};
}

#include "trace/workers.h"

void active_announce(const struct trace *trace, uint32_t process, window_steps *steps,
                     struct mailbox *notices);
void active_settle(const struct trace *trace, uint32_t process, window_steps *steps,
                   struct mailbox *notices);

void passive_ask(const struct process *process, const window_steps *steps, struct mailbox *claims);
void passive_answer(const struct trace *trace, const struct process *process,
                    struct mailbox *claims, struct mailbox *answers);
void passive_settle(window_steps *steps, struct mailbox *box);
