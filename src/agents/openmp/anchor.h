/* What the OpenMP agent knows of a thread. The runtimes keep nothing that tells where a task was
 * made, so whoever sees the thread begin on a region or a task says it here. */
#pragma once

#include <stdint.h>

struct openmp_anchor {
    uintptr_t place; /* of the fork or the creation (a nacre_place); 0 for none */
    uintptr_t base;  /* the runtime's frames that started the work reach beyond this address */
};

extern __thread struct openmp_anchor openmp_anchor
    __attribute__((tls_model("initial-exec"), visibility("hidden")));

/* A sample may come at any point of this. */
static inline void openmp_anchor_set(struct openmp_anchor anchor)
{
    openmp_anchor.place = 0;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    openmp_anchor.base = anchor.base;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    openmp_anchor.place = anchor.place;
}
