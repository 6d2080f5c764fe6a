/* Matches one-sided communication. Afterwards each process has the list of what it did to windows,
 * and each step in that list knows what its partners did meanwhile. */
#pragma once

#include "trace/matching.h"

enum step_kind {
    STEP_PUT,
    STEP_GET,
    STEP_TRANSFER_END,
    STEP_COLLECTIVE, /* the call's role tells which */
    STEP_POST,
    STEP_START,
    STEP_COMPLETE,
    STEP_WAIT, /* or a test that succeeded */
    STEP_LOCK,
    STEP_UNLOCK,
};

/* The time of what did not happen. It is before all others, and safe to subtract from. */
#define NEVER (INT64_MIN / 2)

struct window_step {
    enum step_kind kind;
    uint32_t thread, event;
    const struct detail *detail;
    struct call call;  /* of no length unless it is MPI's */
    bool repeats_call; /* an earlier step lies in the same call */
    ticks begin, time; /* they differ in a collective */

    /* When the last partner came: to this collective if it synchronised, to its post for the steps
     * of an access epoch, or to its complete for a wait. */
    ticks awaited;
    struct place latest; /* in that partner's call; at its end, in a collective */
    ticks earliest_end;
    uint32_t ordinal, present; /* of such a collective: its number on the window, and its members */

    /* In a fence, complete or wait: the ranks that it synchronises with, those of them with which
     * data moved in the epoch, and when the last call that accessed this process ended. */
    uint32_t partners, needed_partners;
    ticks last_access;

    /* On the first step of a call under a lock: until when another rank's lock held it up, and
     * when after that the target came into MPI. */
    ticks lock_free, target_ready;
    struct place holder, target; /* in the calls that those two times belong to */
};

typedef ARRAY(struct window_step) window_steps;

/* The steps of each process, in order of time; NULL if the trace has no windows. */
window_steps *windows_match(struct trace *trace);

/* Whether what was awaited came before a call's end. Past the end of an excerpt all times are one,
 * and a call that is still open there is taken to be waiting. */
static inline bool comes_before(const struct trace *trace, ticks awaited, ticks end)
{
    return awaited < end || (trace->is_excerpt && awaited == end && end == trace->excerpt.end);
}

static inline bool step_is_transfer(const struct window_step *step)
{
    return step->kind == STEP_PUT || step->kind == STEP_GET;
}

/* Whether the last target's post came before the end of this call of an access epoch. */
static inline bool step_awaits_post(const struct trace *trace, const struct window_step *step)
{
    if (step->awaited == NEVER)
        return false;
    if (step->kind == STEP_START || step->kind == STEP_COMPLETE)
        return comes_before(trace, step->awaited, step->time);
    return step_is_transfer(step) && !step->repeats_call &&
           comes_before(trace, step->awaited, step->call.leave);
}
