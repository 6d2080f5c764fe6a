/* The process's pool of agents: loads them, shows them each module, and asks whose a frame is. All
 * but agents_start is safe in a signal handler. */
#pragma once

#include "unwind/unwind.h"

#include <nacre/agent.h>

extern struct nacre_agent_pool agent_pool __attribute__((visibility("hidden")));
extern const struct nacre_host agent_host __attribute__((visibility("hidden")));

/* A bit for each agent that has accepted a module, by its place in the pool. */
extern uint32_t agents_at_work __attribute__((visibility("hidden")));

static inline bool agents_are_at_work(void)
{
    return __builtin_expect(__atomic_load_n(&agents_at_work, __ATOMIC_ACQUIRE) != 0, 0);
}

/* Once the log is open. `plug_ins` is the value of AGENTS_VARIABLE, or NULL. */
void agents_start(const char *plug_ins);

/* In the child of a fork, once it has its own log. */
void agents_restart(void);

/* Shows a module to the agents, unless they have seen it. */
void agents_meet(const struct unwind_module *module);

/* Sets a frame's agent and kind from its address. */
void agents_claim(struct nacre_physical_frame *frame);

/* What an agent calls the lock that a condition variable stands for, or NULL. */
const char *agents_name_lock(const void *condition);
