/* Notes what each message and collective depends on, whether or not it had to wait, for the replay
 * on an ideal network. */
#include "analysis/ideal.h"
#include "analysis/patterns/pattern.h"

static ticks position_of(const struct replay *replay)
{
    return odometer_read(&replay->timeline->course->odometer, &replay->analysis->trace->tree,
                         replay->timeline->location, replay->stop->event);
}

static void note_message(struct replay *replay, void *state, const struct message *message)
{
    (void)state;
    if (message->is_matched)
        script_add_message(&replay->timeline->course->script, replay->stop, &message->far,
                           position_of(replay));
}

/* A member of a non-blocking collective comes to it twice: to bring its time, and to wait. */
static void note_phase(struct replay *replay, void *state, const struct collective *part,
                       const struct meeting *meeting)
{
    (void)state;
    bool finishes = part->phase == COLLECTIVE_FINISHES;
    struct meeting twice = *meeting;
    twice.present *= 2;
    twice.is_awaited &= !finishes;
    script_add_meeting(&replay->timeline->course->script, replay->analysis->trace, replay->stop,
                       &twice,
                       finishes && meeting->may_wait && meeting->latest_begin <= replay->stop->time,
                       position_of(replay), 0);
}

static void note_collective(struct replay *replay, const struct collective *part,
                            const struct meeting *meeting)
{
    struct course *course = replay->timeline->course;
    const struct stop *stop = replay->stop;
    if (replay->call.role == ROLE_INIT && !part)
        course->start = (struct milestone){replay->call.leave, position_of(replay), true};
    else if (!part)
        course->finish = (struct milestone){replay->call.enter, position_of(replay), true};
    else if (meeting && part->phase == COLLECTIVE_STARTS)
        note_phase(replay, NULL, part, meeting);
    else if (meeting)
        script_add_meeting(&course->script, replay->analysis->trace, stop, meeting,
                           meeting->may_wait && meeting->latest_begin <= stop->time,
                           position_of(replay), 0);
}

static void note_window(struct replay *replay, const struct window_step *step)
{
    if (!step->present)
        return;
    const struct trace *trace = replay->analysis->trace;
    struct course *course = replay->timeline->course;
    script_add(&course->window_script,
               &(struct visit){.event = step->event,
                               .position = odometer_read(&course->window_odometer, &trace->tree,
                                                         replay->timeline->location, step->event),
                               .flags = VISIT_BRINGS | VISIT_WAITS,
                               .kind = GATE_WINDOW,
                               .gate = {step->detail->id, 0, step->ordinal},
                               .awaited = step->present,
                               .visitors = step->present});
}

const struct pattern dependencies_pattern = {
    .message = {[ON_SEND_START] = note_message,
                [ON_RECEIVE_FINISH] = note_message,
                [ON_PROBE] = note_message},
    .collective = note_collective,
    .collective_finish = note_phase,
    .window = note_window,
};
