/* A large message or a non-blocking collective stands still while the peer that has started it is
 * outside MPI. The sign is a call that goes on for long, and ends soon after that peer is back. */
#include "analysis/course.h"
#include "analysis/patterns/pattern.h"

#include <math.h>

/* The stall must be so many times as long as the rest of the call, which does the moving. */
enum { LEAST_STALL_TO_TRANSFER = 2 };

/* The call's data may have been on the move meanwhile, by the network card or a single copy. That
 * is at least this quick, even into pages that are new. */
static const double moved_bytes_a_second = 5e8;

struct state {
    ticks late; /* the longest wait for a peer to start; this and the next count from the enter */
    ticks stalled;
    double sent, received; /* bytes */
    uint32_t event;
    struct place cause;
};

static void note_peer(struct replay *replay, struct state *state, ticks start, ticks back,
                      struct place place)
{
    const struct call *call = &replay->call;
    if (start <= call->leave && start > call->enter + state->late)
        state->late = start - call->enter;
    if (back < call->leave && back > call->enter + state->stalled) {
        state->stalled = back - call->enter;
        state->event = replay->stop->event;
        state->cause = place;
    }
}

static void note_message(struct replay *replay, struct state *state, const struct message *message)
{
    const struct far_end *far = &message->far;
    if (!message->is_matched)
        return;
    bool has_left = far->comeback.event && message->bytes >= LEAST_HELD_BYTES &&
                    far->place.process != replay->timeline->process;
    note_peer(replay, state, far->enter, has_left ? far->comeback.time : INT64_MIN,
              (struct place){far->place.process, far->place.thread, far->comeback.event});
}

static void note_send(struct replay *replay, void *context, const struct message *message)
{
    struct state *state = context;
    state->sent += (double)message->bytes;
    note_message(replay, state, message);
}

static void note_receive(struct replay *replay, void *context, const struct message *message)
{
    struct state *state = context;
    state->received += (double)message->bytes;
    note_message(replay, state, message);
}

static void note_collective(struct replay *replay, void *context, const struct collective *part,
                            const struct meeting *meeting)
{
    struct state *state = context;
    /* Its bytes are counted once for each member, but a tree moves them far less often. */
    state->sent += (double)part->bytes_sent / meeting->present;
    state->received += (double)part->bytes_received / meeting->present;
    note_peer(replay, state, meeting->latest_begin, meeting->last_back_time, meeting->last_back);
}

/* A call has one wait. If the peer also started late, the longer part stands for both. */
static void count_wait(struct replay *replay, void *context)
{
    struct state *state = context;
    const struct call *call = &replay->call;
    ticks stall = state->stalled - state->late,
          transfer = call->leave - call->enter - state->stalled;
    double moving = fmax(state->sent, state->received) / moved_bytes_a_second *
                    replay->analysis->trace->ticks_per_second;
    if (stall > state->late && (double)stall > moving &&
        stall / LEAST_STALL_TO_TRANSFER > transfer) {
        struct place cause = state->cause;
        replay_add(replay, METRIC_STALLED_TRANSFER, state->stalled);
        replay_wait(replay, state->event, WAIT_STALLED, state->stalled, cause);
        replay_point(replay, state->event, SCOPE_PROCESS, cause.process, 0);
        replay_far_point(replay, cause, SCOPE_PROCESS, 0);
        course_tie(replay->timeline, call,
                   (struct tie){TIE_PROTOCOL, cause.process, cause.thread,
                                .time = call->enter + state->stalled});
    }
    *state = (struct state){0};
}

const struct pattern stalled_transfer_pattern = {
    .state_size = sizeof(struct state),
    .message = {[ON_SEND_FINISH] = note_send, [ON_RECEIVE_FINISH] = note_receive},
    .collective_finish = note_collective,
    .call_end = count_wait,
};
