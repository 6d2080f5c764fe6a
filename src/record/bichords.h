/* Unwinds logically: has the agents turn the physical frames of one stack into bichords. Safe in a
 * signal handler. */
#pragma once

#include "record/agents.h"
#include "record/paths.h"

/* A deeper logical stack loses its outer frames, and is partial. */
enum { MOST_LOGICAL_FRAMES = 16384, REMEMBERED_PAGES = 256 };

/* Where a physical walk began. */
struct stack_origin {
    const struct unwind_stack *stack;
    const ucontext_t *context;          /* of a sample; else NULL, */
    const struct unwind_caller *caller; /* and this is set */
    bool has_handler;                   /* a signal interrupted one of the frames */
};

/* A thread has one, and uses it for stack after stack. */
struct logical_walk {
    struct nacre_walk shown; /* to the agents */
    struct stack_origin origin;
    void *states[NACRE_MOST_AGENTS];

    bool is_partial, has_root; /* either ends the stepping */
    uint32_t bichord_count, ip_count;
    const char *blame;
    const uintptr_t *witness; /* of the last step */
    bool is_unsettled;        /* a step had no witness, or another */
    uint64_t digest;          /* of all that the agents have said */

    uint64_t serial;
    struct {
        uintptr_t page;
        uint64_t serial; /* of the walk that found it readable */
    } pages[REMEMBERED_PAGES];

    struct nacre_bichord bichords[PATH_MOST_FRAMES];
    struct nacre_logical_ip ips[MOST_LOGICAL_FRAMES];
    uintptr_t addresses[PATH_MOST_FRAMES]; /* room to unwind again */
};

/* The frames must stay as they are while the bichords are in use. */
void bichords_find(struct logical_walk *walk, struct stack_origin origin,
                   const struct nacre_physical_frame *frames, uint32_t count, bool is_complete);

/* Readies the walk for a call to one of an agent's functions. */
static inline const struct nacre_agent *bichords_turn_to(struct logical_walk *walk,
                                                         nacre_agent_id id)
{
    walk->shown.agent = id;
    walk->shown.state = walk->states[id - 1];
    return agent_pool.agents[id - 1];
}

/* These two are the host's. */
bool bichords_is_readable(struct nacre_walk *shown, uintptr_t address, size_t size);
bool bichords_registers(struct nacre_walk *shown, uint32_t frame, struct nacre_registers *found);
