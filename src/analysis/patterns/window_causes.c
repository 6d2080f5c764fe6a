/* Links a one-sided call that waited to the late post, complete, unlock or target. Scalasca gives
 * these waits no cause, and OTF2 input must have its results. */
#include "analysis/patterns/pattern.h"

static void link_until(struct replay *replay, const struct window_step *step, ticks until,
                       enum wait_kind kind, struct place cause)
{
    const struct call *call = &step->call;
    if (until <= call->enter || cause.process == replay->timeline->process)
        return;
    until = smaller(until, call->leave);
    replay_wait(replay, step->event, kind, until - call->enter, cause);
    replay_point(replay, step->event, SCOPE_PROCESS, cause.process, call->leave - until);
    replay_far_point(replay, cause, SCOPE_PROCESS, 0);
}

static void find_cause(struct replay *replay, const struct window_step *step)
{
    const struct trace *trace = replay->analysis->trace;
    if (!trace->is_sampled || step->kind == STEP_COLLECTIVE)
        return;
    if (step->kind == STEP_WAIT || step_awaits_post(trace, step)) {
        link_until(replay, step, step->awaited, WAIT_WINDOW, step->latest);
        return;
    }
    /* A call has one cause, so that of the longer part stands for both. */
    ticks granted = larger(step->lock_free, step->call.enter);
    bool is_for_target = step->target_ready - granted > granted - step->call.enter;
    link_until(replay, step, larger(step->lock_free, step->target_ready),
               is_for_target ? WAIT_TARGET : WAIT_WINDOW,
               is_for_target ? step->target : step->holder);
}

const struct pattern window_causes_pattern = {.window = find_cause};
