/* Gives numbers to a thread's logical call paths, and defines them in the log. A number from here
 * stands for a physical path and its logical one together. Safe in a signal handler. */
#pragma once

#include "record/agents.h"

struct thread;
struct logical_table;

/* A physical stack on which agents claim frames. */
struct claimed_stack {
    uint32_t path; /* the physical one */
    uint32_t count;
    bool is_complete, has_handler;
    struct nacre_physical_frame frames[];
};

static inline size_t claimed_stack_bytes(uint32_t count)
{
    return sizeof(struct claimed_stack) + count * sizeof(struct nacre_physical_frame);
}

/* NULL if no frame of the walk is claimed. Valid until the next call. */
const struct claimed_stack *logical_claim(struct thread *thread, const struct unwind_walk *walk,
                                          uint32_t path);

/* Has the agents read the runtimes' state: for a sample, or with no context for the thread's
 * present call. Returns a digest, which for one physical path tells the logical ones apart. */
uint64_t logical_unwind(struct thread *thread, const struct claimed_stack *stack,
                        const ucontext_t *context);

/* The word that settles all that the agents said of the stack that was just unwound, or NULL. */
const uintptr_t *logical_witness(const struct thread *thread);

/* For the stack that was just unwound. Returns LOG_NONE if the path could not be written. */
uint32_t logical_number(struct thread *thread, const struct claimed_stack *stack);

/* All three, for a sample whose physical path is known. */
uint32_t logical_sample_path(struct thread *thread, const struct unwind_walk *walk, uint32_t path,
                             const ucontext_t *context);

/* The table, which may be NULL, passes to another thread. */
void logical_begin_thread(struct logical_table *table);
void logical_release(struct logical_table *table);
