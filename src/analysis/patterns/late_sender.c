/* A receive or probe blocks until its message is sent. It did so in the wrong order if a message
 * that was sent earlier is received only afterwards. */
#include "analysis/patterns/pattern.h"

enum { REMEMBERED_WAITS = 100 };

struct past_wait {
    ticks length, sent;
    uint32_t path, source;
    bool has_payload;
};

struct state {
    ticks longest; /* of the waits in this call, which overlap */
    struct message awaited;

    struct past_wait past[2 * REMEMBERED_WAITS];
    size_t first, end;
    ticks latest_sent; /* none of the past waits' messages was sent later */
};

static void find_wait(struct replay *replay, void *context, const struct message *message)
{
    struct state *state = context;
    const struct call *call = &replay->call;
    if (!message->is_matched || !role_is_mpi(call->role) ||
        (call->role == ROLE_TEST && !replay_polls_wait(replay)))
        return;
    /* A probe that ended before this message was sent has found another. */
    if (call->role == ROLE_PROBE && message->far.enter > call->leave)
        return;
    ticks length = smaller(message->far.enter, call->leave) - call->enter;
    if (length > state->longest) {
        state->longest = length;
        state->awaited = *message;
    }
}

static void find_wrong_order(struct replay *replay, struct state *state,
                             const struct message *message)
{
    if (!message->is_matched || message->far.time >= state->latest_sent)
        return;
    size_t kept = state->first;
    for (size_t i = state->first; i < state->end; i++) {
        struct past_wait wait = state->past[i];
        if (wait.sent <= message->far.time) {
            state->past[kept++] = wait;
            continue;
        }
        struct timeline *timeline = replay->timeline;
        bool same = wait.source == message->peer_rank;
        timeline_add(timeline, METRIC_WRONG_ORDER, wait.path, (double)wait.length);
        timeline_add(timeline, same ? METRIC_LSWO_SAME : METRIC_LSWO_DIFFERENT, wait.path,
                     (double)wait.length);
        timeline_add(timeline, wait.has_payload ? METRIC_CLSWO_COUNT : METRIC_SLSWO_COUNT,
                     wait.path, 1);
    }
    state->end = kept;
    state->latest_sent = message->far.time;
}

static void on_receive(struct replay *replay, void *state, const struct message *message)
{
    find_wrong_order(replay, state, message);
    find_wait(replay, state, message);
}

static void remember(struct state *state, struct past_wait wait)
{
    if (state->end - state->first == REMEMBERED_WAITS)
        state->first++;
    if (state->end == COUNT_OF(state->past)) {
        state->end -= state->first;
        memmove(state->past, state->past + state->first, state->end * sizeof wait);
        state->first = 0;
    }
    state->latest_sent =
        state->end > state->first ? larger(state->latest_sent, wait.sent) : wait.sent;
    state->past[state->end++] = wait;
}

static void count_wait(struct replay *replay, void *context)
{
    struct state *state = context;
    if (replay->call_has_waited)
        state->longest = 0;
    if (!state->longest)
        return;
    const struct message *message = &state->awaited;
    const struct far_end *send = &message->far;
    replay_add(replay, METRIC_LATE_SENDER, state->longest);
    replay_add(replay, message->bytes ? METRIC_CLS_COUNT : METRIC_SLS_COUNT, 1);
    remember(state, (struct past_wait){state->longest, send->time, replay->call.path,
                                       message->peer_rank, message->bytes > 0});

    ticks outlasts = replay->call.leave - send->leave;
    replay_wait(replay, message->event, WAIT_LATE_SENDER, state->longest, send->place);
    replay_point(replay, message->event, SCOPE_PROCESS, send->place.process, larger(0, outlasts));
    replay_far_point(replay, send->place, SCOPE_PROCESS, larger(0, -outlasts));
    state->longest = 0;
}

const struct pattern late_sender_pattern = {
    .state_size = sizeof(struct state),
    .message = {[ON_RECEIVE_FINISH] = on_receive, [ON_PROBE] = find_wait},
    .call_end = count_wait,
};
