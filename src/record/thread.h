/* What the recorder keeps for each thread. A thread's wrappers and its signal handler write one
 * stream, and take turns by the `busy` flag. When a thread ends, its stream and tables are kept for
 * a later one, unless enough are spare. */
#pragma once

#include "format/log_records.h"
#include "record/control.h"
#include "record/counters.h"
#include "record/files.h"
#include "record/logical.h"
#include "record/missed.h"
#include "record/paths.h"
#include "record/placement.h"
#include "record/polls.h"
#include "record/regions.h"
#include "record/sites.h"
#include "record/teams.h"
#include "record/totals.h"
#include "record/triggers.h"

#include <time.h>

enum { SIGNAL_STACK_BYTES = 256 << 10 };

enum call_state {
    CALL_NONE,
    CALL_TENTATIVE, /* in a call whose enter is not written, because it may be folded away */
    CALL_ENTERED,
    CALL_UNTRACED, /* in a call of a thread that profiles or is stopped */
};

/* How a thread that is being created is to start. */
struct thread_start {
    void *routine, *argument;
    bool blocks_sampling_signal;
    bool is_announced; /* its creation is a recorded call */
};

struct thread {
    bool busy;
    uint32_t deferred_samples; /* those that arrived while it was busy */
    enum call_state call_state;
    struct site *site;           /* of the present call, or else of the last */
    struct unwind_caller caller; /* of the present call */
    uint64_t enter_ticks;
    struct log_writer writer;
    struct poll_run polls;
    struct awaiting {
        void (*write)(struct thread *, const void *call);
        const void *call;
        uint64_t enter_ticks; /* it is void unless this is the present call's */
    } awaiting;
    struct placement_watch placement;

    bool is_alive;
    bool serves_mpi; /* the MPI library started it, so its locks and I/O are MPI's own */
    uint32_t number;
    struct trigger trigger;
    struct thread_control control;
    clockid_t cpu_clock;
    char *signal_stack;
    struct unwind_stack stack;
    struct thread_start start;
    struct thread *next_made, *previous_made, *next_free;

    struct logical_table *logical; /* NULL until an agent is at work */
    const char *awaited_lock;      /* an agent's name for what the call that begins will wait for */
    uint32_t sde_place;            /* of its last sample outside calls; see sde_marks.h */
    struct sde_tallies *sde_tallies;
    struct thread_counters counters;
    struct file_table files;
    struct regions regions;
    struct missed missed;
    struct teams teams;
    struct totals totals;
    struct site_table sites;
    struct path_table paths;
};

/* NULL in a thread that is not recorded. */
extern __thread struct thread *current_thread
    __attribute__((tls_model("initial-exec"), visibility("hidden")));

/* Whether the program has ever created a thread. */
extern bool threads_are_several __attribute__((visibility("hidden")));

/* Whether what this one starts now is the MPI library's own. It may be NULL. */
bool thread_works_for_mpi(const struct thread *thread);

bool threads_start(void);

/* In the child of a fork. */
void threads_forget(void);

/* Shows each living thread, which may be running. Safe in a signal handler. */
void threads_visit(void (*visit)(const struct thread *, void *context), void *context);

/* Writes down what the threads that are still alive would have said at their ends. Returns
 * whether another thread is inside an MPI call. */
bool threads_note_end(void);

/* For a thread about to be created: NULL for want of memory. It then calls thread_begin itself, or
 * else its creator calls thread_discard. */
struct thread *thread_prepare(void);
void thread_begin(struct thread *thread);
void thread_discard(struct thread *thread);

/* Starts recording the calling thread, unless it is recorded or has ended. */
void thread_adopt(void);

static inline void thread_hold(struct thread *thread)
{
    thread->busy = true;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

/* Returns the calling thread, held, or NULL if it is not recorded or is held already. */
static inline struct thread *thread_hold_current(void)
{
    struct thread *thread = current_thread;
    if (!thread || thread->busy)
        return NULL;
    thread_hold(thread);
    return thread;
}

void thread_write_deferred_samples(struct thread *thread);

/* Any samples that it put off wait for the next release. */
static inline void thread_let_go(struct thread *thread)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    thread->busy = false;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

static inline void thread_release(struct thread *thread)
{
    thread_let_go(thread);
    if (__builtin_expect(thread->deferred_samples, 0))
        thread_write_deferred_samples(thread);
}

/* After work on a thread's beginning or end, whose samples belong to no call. */
static inline void thread_release_unsampled(struct thread *thread)
{
    thread_let_go(thread);
    thread->deferred_samples = 0;
}

static inline bool thread_stack_holds(const struct thread *thread, uintptr_t address)
{
    return address >= thread->stack.low && address < thread->stack.high;
}
