/* A batch is some threads that one thread starts together for a piece of work, and waits for. */
#pragma once

#include "analysis/spans.h"

/* A thread's life, or the part of its creator's that goes on meanwhile. */
struct stint {
    const struct timeline *timeline;
    uint32_t first, last; /* events */
    ticks end;
    ticks work, computing; /* the former includes sleep and I/O, and neither waits or absences */
    ticks lock_waits;
};

/* A thread's creation and its end, as others saw them. */
struct life {
    struct stint stint;
    const struct timeline *creator, *joiner; /* the latter may be NULL */
    struct call creation, join;
};

typedef ARRAY(struct life) life_array;

struct batch {
    const struct timeline *creator;
    uint32_t path;               /* of the creator's first join, or else of the first creation */
    ARRAY(struct stint) threads; /* at least one */
    struct stint own;            /* the creator's; without a timeline if it joins none */
};

typedef ARRAY(struct batch) batch_array;

/* By creator, and then in order of creation. OpenMP's workers are left out. */
life_array lives_find(struct analysis *analysis, const struct process *process);

batch_array batches_find(struct analysis *analysis, const life_array *lives);

/* Leaves in the calling thread's first tally all that it did. */
const struct tally *stint_tally(struct analysis *analysis, const struct stint *stint);

static inline bool role_is_work(enum role role)
{
    return role == ROLE_NONE || role == ROLE_IO || role == ROLE_SLEEP;
}
