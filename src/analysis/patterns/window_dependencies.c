/* Notes what one-sided communication depends on, for the forecasts. */
#include "analysis/course.h"
#include "analysis/patterns/pattern.h"

struct epochs {
    TABLE(uint32_t) ordinals; /* by window and peer, and kind and flags of the visit */
    TABLE(uint32_t) started;  /* by window: the group whose posts are still due, plus 1 */
};

static struct epochs *epochs_of(const struct replay *replay)
{
    struct course *course = replay->analysis->timelines[replay->timeline->process]->course;
    if (!course->epochs)
        course->epochs = NEW(struct epochs, 1);
    return course->epochs;
}

static void add_visit(struct replay *replay, const struct window_step *step, struct visit visit)
{
    visit.event = step->event;
    visit.position = step->call.enter;
    script_add(&replay->timeline->course->window_script, &visit);
}

/* Between two ranks on one window, the n-th post or complete has a gate of its own. */
static void meet_group(struct replay *replay, const struct window_step *step, uint32_t group_id,
                       enum gate_kind kind, bool brings)
{
    const struct trace *trace = replay->analysis->trace;
    const struct group *group = &trace->groups.at[group_id];
    uint32_t own = replay->timeline->process, window = step->detail->id;
    bool waits = !brings && step->awaited != NEVER && step->awaited <= step->call.leave;
    for (const uint32_t *peer = group->processes; peer < group->processes + group->size; peer++) {
        if (*peer == NONE)
            continue;
        uint32_t ordinal =
            (*ENTRY(epochs_of(replay)->ordinals, pair(window, *peer), pair(kind, brings)))++;
        struct place gate = {brings ? own : *peer, brings ? *peer : own,
                             ordinal * trace->windows.count + window};
        unsigned flags = (brings ? VISIT_BRINGS : 0) | (waits ? VISIT_WAITS : 0);
        add_visit(replay, step,
                  (struct visit){
                      .flags = flags, .kind = kind, .gate = gate, .awaited = 1, .visitors = 2});
    }
    if (waits)
        course_hold(replay->timeline, &step->call, step->awaited);
}

/* An origin needs the posts in the call in which it was seen to wait for them, or else by the end
 * of its epoch. */
static void await_posts(struct replay *replay, const struct window_step *step)
{
    uint32_t *started = ENTRY(epochs_of(replay)->started, step->detail->id, 0);
    if (step->kind == STEP_START)
        *started = step->detail->peer + 1;
    bool has_waited = step->awaited > step->call.enter && step->awaited <= step->call.leave;
    if (*started && (has_waited || step->kind == STEP_COMPLETE)) {
        meet_group(replay, step, *started - 1, GATE_POST, false);
        *started = 0;
    }
}

static void note_step(struct replay *replay, const struct window_step *step)
{
    if (step->present) {
        add_visit(replay, step,
                  (struct visit){.flags = VISIT_BRINGS | VISIT_WAITS,
                                 .kind = GATE_WINDOW,
                                 .gate = {step->detail->id, 0, step->ordinal},
                                 .awaited = step->present,
                                 .visitors = step->present});
        course_hold(replay->timeline, &step->call, step->call.enter + step->awaited - step->begin);
    }
    if (step->kind == STEP_START || step->kind == STEP_COMPLETE || step_is_transfer(step))
        await_posts(replay, step);
    if (step->kind == STEP_POST || step->kind == STEP_COMPLETE || step->kind == STEP_WAIT)
        meet_group(replay, step, step->detail->peer,
                   step->kind == STEP_POST ? GATE_POST : GATE_COMPLETE, step->kind != STEP_WAIT);

    if (step->lock_free > step->call.enter)
        course_tie(replay->timeline, &step->call,
                   (struct tie){TIE_WAIT, step->holder.process, step->holder.thread,
                                .time = step->lock_free});
    if (step->target_ready > step->call.enter)
        course_tie(replay->timeline, &step->call,
                   (struct tie){TIE_PROTOCOL, step->target.process, step->target.thread,
                                .time = step->target_ready});
}

const struct pattern window_dependencies_pattern = {.window = note_step};
