/* An origin is a call path at which regions are forked or tasks are made. Its number travels with
 * the work, so that any thread that runs it can hang its frames there. The thread is held. */
#pragma once

#include "adapters/openmp/events.h"
#include "record/thread.h"

struct origin {
    uint64_t key;
    uintptr_t place;
    const void *body, *code;
    uint32_t parent, root; /* of a task: its maker's origin, and its outermost task's */
    uint32_t descendants;  /* of a root */
    uint32_t site;         /* of a region: its master's fork */
    uint32_t reach;        /* from the caller's sp to the frame of `returns`; 0 if unknown */
    bool is_ready;
    bool has_jumped; /* the function with the directive has left the stack, by a tail call */
    bool recurs;     /* tasks that descend from it have been given it too */
};

extern struct origin origins[1 << ORIGIN_BITS] __attribute__((visibility("hidden")));

static inline struct team_level *present_level(struct thread *thread)
{
    uint32_t depth = thread->teams.depth;
    return &thread->teams.levels[depth < TEAM_MOST_LEVELS ? depth : TEAM_MOST_LEVELS - 1];
}

enum { FOLDED_ORIGIN = UINT8_MAX };

/* Where the thread may keep a number for a directive of its present region or task, and for a kind
 * of call or FOLDED_ORIGIN. As pair_map_place. */
static inline uint32_t *folded_place(struct thread *thread, const void *code, uint8_t kind)
{
    return pair_map_place(&thread->sites.folded, present_level(thread)->origin,
                          (uint64_t)(uintptr_t)code << 8 | kind);
}

/* For a fork that has begun but is not yet entered. It may change the thread's site. */
uint32_t origin_of_region(struct thread *thread, struct call_type *type,
                          const struct directive *directive);

uint32_t origin_of_task(struct thread *thread, const struct directive *directive);

/* The function that the call before a return address went to. It is 0 if that is unknown, or lies
 * in the recorder or in the module of `runtime`. */
uintptr_t function_called_before(uintptr_t returns, uintptr_t runtime);
