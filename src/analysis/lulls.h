/* A lull is a wait of a team's thread for which no one moment of another thread is the cause: for a
 * task to be made or to end, or for its turn. It is blamed on whatever the rest of the team was
 * running meanwhile, in equal parts. So is the spinning for a turn that only samples show. For
 * recorded runs only. */
#pragma once

#include "analysis/analysis.h"

struct lull {
    uint32_t call;       /* its enter; the lull begins with it */
    enum wait_kind kind; /* WAIT_OMP_BARRIER or WAIT_OMP_TEAM */
    ticks length;
};

typedef ARRAY(struct lull) lull_array;

/* `lulls` is by thread, and each one's are in order. */
void lulls_blame(struct analysis *analysis, const struct process *process, const lull_array *lulls);
