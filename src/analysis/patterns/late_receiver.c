/* A send cannot finish until its receive is posted. */
#include "analysis/patterns/pattern.h"

struct state {
    ticks longest; /* of the waits in this call, which overlap */
    struct message awaited;
};

static void find_wait(struct replay *replay, void *context, const struct message *message)
{
    struct state *state = context;
    const struct call *call = &replay->call;
    bool may_block = call->role == ROLE_SEND || call->role == ROLE_WAIT_ONE ||
                     call->role == ROLE_WAIT_MANY ||
                     (call->role == ROLE_TEST && replay_polls_wait(replay));
    if (!message->is_matched || !may_block)
        return;
    const struct trace *trace = replay->analysis->trace;
    if (excerpt_clips(trace, call)
            ? !excerpt_held_send(&trace->processes.at[replay->timeline->process], message->end)
            : call->leave <= message->far.enter)
        return;
    ticks length = message->far.enter - call->enter;
    if (length > state->longest ||
        (length == state->longest && message->end > state->awaited.end)) {
        state->longest = length;
        state->awaited = *message;
    }
}

static void count_wait(struct replay *replay, void *context)
{
    struct state *state = context;
    const struct message *message = &state->awaited;
    const struct far_end *post = &message->far;
    if (state->longest && !replay->call_has_waited) {
        replay_add(replay, METRIC_LATE_RECEIVER, state->longest);
        replay_add(replay, message->bytes ? METRIC_CLR_COUNT : METRIC_SLR_COUNT, 1);
        ticks tail = larger(0, post->leave - replay->call.leave);
        replay_wait(replay, message->event, WAIT_LATE_RECEIVER, state->longest, post->place);
        replay_point(replay, message->event, SCOPE_PROCESS, post->place.process, -tail);
        replay_far_point(replay, post->place, SCOPE_PROCESS, tail);
    }
    state->longest = 0;
}

const struct pattern late_receiver_pattern = {
    .state_size = sizeof(struct state),
    .message = {[ON_SEND_FINISH] = find_wait},
    .call_end = count_wait,
};
