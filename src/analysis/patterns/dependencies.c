/* Notes what each message and collective depends on, whether or not it had to wait, for the
 * forecasts. */
#include "analysis/course.h"
#include "analysis/patterns/pattern.h"
#include "trace/clocks.h"

/* No common MPI sends more than this before the receive is posted. */
enum { MOST_EAGER_BYTES = 1 << 16 };

/* A call does its waiting first, and then the rest. */
static ticks position_of(const struct replay *replay)
{
    return role_is_mpi(replay->call.role) ? replay->call.enter : replay->stop->time;
}

static void note_message(struct replay *replay, void *state, const struct message *message)
{
    (void)state;
    if (message->is_matched)
        script_add_message(&replay->timeline->course->script, replay->stop, &message->far,
                           position_of(replay));
}

/* A send that found its receive posted would have to wait for it, if it came sooner. */
static void note_handshake(struct replay *replay, void *state, const struct message *message)
{
    (void)state;
    const struct far_end *post = &message->far;
    if (message->is_matched && post->enter <= replay->call.enter &&
        (message->bytes > MOST_EAGER_BYTES ||
         (replay->call.role == ROLE_SEND &&
          clocks_is_handshake(replay->analysis->trace, &replay->call))))
        course_tie(replay->timeline, &replay->call,
                   (struct tie){TIE_PROTOCOL, post->place.process, post->place.thread,
                                .time = post->enter});
}

/* A neighbourhood has no gate, since each member awaits others. The last of them stands for all. */
static void tie_to_neighbour(struct replay *replay, enum role operation,
                             const struct meeting *meeting)
{
    if (operation == ROLE_NEIGHBOURS && !meeting->awaited && meeting->latest.process != NONE &&
        meeting->latest_begin <= replay->stop->time)
        course_tie(replay->timeline, &replay->call,
                   (struct tie){TIE_WAIT, meeting->latest.process, meeting->latest.thread,
                                .time = meeting->latest_begin});
}

/* A member of a non-blocking collective comes to it twice: to bring its time, and to wait. */
static void note_phase(struct replay *replay, void *state, const struct collective *part,
                       const struct meeting *meeting)
{
    (void)state;
    bool finishes = part->phase == COLLECTIVE_FINISHES;
    if (finishes)
        tie_to_neighbour(replay, part->role, meeting);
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
    if (!part && replay->call.role == ROLE_INIT)
        course->start = (struct milestone){replay->call.leave, true};
    else if (!part)
        course->finish = (struct milestone){replay->call.enter, true};
    if (!meeting)
        return;
    if (part && part->phase == COLLECTIVE_STARTS) {
        note_phase(replay, NULL, part, meeting);
        return;
    }
    bool waits = meeting->may_wait && meeting->latest_begin <= stop->time;
    script_add_meeting(&course->script, replay->analysis->trace, stop, meeting, waits,
                       position_of(replay), 0);
    tie_to_neighbour(replay, replay->call.role, meeting);
    if (waits && replay->call.role == ROLE_SCAN)
        course_hold(replay->timeline, &replay->call, meeting->latest_begin);
}

const struct pattern dependencies_pattern = {
    .message = {[ON_SEND_START] = note_message,
                [ON_SEND_FINISH] = note_handshake,
                [ON_RECEIVE_FINISH] = note_message,
                [ON_PROBE] = note_message},
    .collective = note_collective,
    .collective_finish = note_phase,
};
