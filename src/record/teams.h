/* What the recorder keeps of a thread's part in OpenMP's teams. Without a trace, nothing can later
 * tell what ran while others idled, so a thread that profiles looks at the others as it goes. */
#pragma once

#include "agents/openmp/anchor.h"

#include <stdbool.h>

enum { TEAM_MOST_LEVELS = 2048 };

enum team_stance { STANCE_IN_NO_TEAM, STANCE_BUSY, STANCE_IDLE };

/* A region or a task that the thread is working on. */
struct team_level {
    struct openmp_anchor anchor;
    uint32_t origin;
    bool is_in_recursion; /* tasks of this kind may nest without bound */
};

struct teams {
    enum team_stance stance; /* other threads read it */
    uint32_t depth;          /* it may exceed the levels that are kept */
    uint64_t unblamed_ticks;
    struct team_level levels[TEAM_MOST_LEVELS]; /* from 1 */
};

struct thread;

/* For a held thread that profiles, and has just spent so long in its call or outside any. */
void teams_pass_time(struct thread *thread, bool is_in_call, uint64_t ticks);

/* Blames a path, or a site, for the idling since the last sample. */
void teams_sample(struct thread *thread, uint32_t number, bool is_site);
