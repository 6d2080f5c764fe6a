/* A site is a library function and the whole path that calls it. Finding one is the hot path of
 * every call, so a thread remembers each stack that it has walked, and only checks that the return
 * addresses are still in their places. Where agents claim frames, one such stack serves many
 * logical paths, and the agents are asked each time unless they name a witness. */
#pragma once

#include "format/calls.h"
#include "record/memory.h"
#include "record/paths.h"

/* One for each interposed function, static. It holds no pointer, so that the loader need not write
 * to some hundreds of them in every process. */
struct call_type {
    char name[44];
    enum call_family family;
    uint64_t definition; /* the recorder's epoch in the high half, the log's id in the low */
};

struct site {
    struct site_memory memory;
    uint32_t number, path;
    enum call_family family;
    uint32_t origin; /* of the OpenMP regions or tasks that begin here */
};

struct known_stack {
    struct known_stack *next;
    const struct call_type *type;
    struct unwind_caller caller;
    struct site *site; /* NULL if agents claim frames; the claimed stack then follows the checks */
    bool needs_bp;
    uint32_t check_count;
    struct unwind_check checks[];
};

enum { SITE_BUCKET_BITS = 10 };

struct site_table {
    uint32_t generation; /* the unwinder's, when the stacks were walked */
    struct arena stack_arena, site_arena;
    struct pair_map numbers;         /* by path and call: a site's number plus 1 */
    struct pair_map logical_numbers; /* the same, by physical path and the agents' digest */
    struct pair_map folded; /* for an adapter that knows a site without a look at the stack */
    struct site **sites;    /* by number */
    uint32_t capacity;
    struct known_stack *buckets[1 << SITE_BUCKET_BITS]; /* the most recently used first */
    struct unwind_check checks[2 * PATH_MOST_FRAMES];   /* room for a walk */
};

struct thread;

static inline struct known_stack **sites_bucket(struct site_table *table,
                                                struct unwind_caller caller)
{
    return &table->buckets[hash_spread(caller.pc ^ caller.sp << 20) >> (64 - SITE_BUCKET_BITS)];
}

__attribute__((always_inline)) static inline bool stack_matches(const struct known_stack *known,
                                                                const struct call_type *type,
                                                                struct unwind_caller caller)
{
    return known->caller.pc == caller.pc && known->caller.sp == caller.sp && known->type == type &&
           (!known->needs_bp || known->caller.bp == caller.bp) &&
           unwind_checks_hold(known->checks, known->check_count);
}

/* The quick way, which may return NULL. */
__attribute__((always_inline)) static inline struct site *
sites_recall(struct site_table *table, const struct call_type *type, struct unwind_caller caller)
{
    const struct known_stack *known = *sites_bucket(table, caller);
    if (known && known->site && table->generation == unwind_generation &&
        stack_matches(known, type, caller))
        return known->site;
    return NULL;
}

/* The site of the thread's `caller`. Returns NULL if it could not be written. */
struct site *sites_find(struct thread *thread, struct call_type *type);

/* The same for another caller, which makes no call of it. The thread may be in one. */
struct site *sites_find_aside(struct thread *thread, struct call_type *type,
                              struct unwind_caller caller);

/* NULL if it could not be written. */
struct site *sites_at_path(struct thread *thread, struct call_type *type, uint32_t path);

/* Defines the call at its first use. May return LOG_WRITE_FAILED. */
uint32_t sites_call_number(struct call_type *type);

void sites_forget_stacks(struct site_table *table);

/* Frees all. The table cannot be used again. */
void sites_release(struct site_table *table);
