/* The call that finishes a non-blocking collective waits until the awaited members have started it.
 * A call has one wait, its longest, so this gives way to a sender that was later still. */
#include "analysis/patterns/pattern.h"

static const struct operation {
    enum wait_kind kind;
    enum metric metric;
} operations[] = {
    [ROLE_BARRIER] = {WAIT_BARRIER, METRIC_BARRIER_WAIT},
    [ROLE_N_TO_N] = {WAIT_N_TO_N, METRIC_WAIT_NXN},
    [ROLE_NEIGHBOURS] = {WAIT_NEIGHBOUR, METRIC_WAIT_NXN},
    [ROLE_ONE_TO_N] = {WAIT_ONE_TO_N, METRIC_LATE_BROADCAST},
    [ROLE_N_TO_ONE] = {WAIT_N_TO_ONE, METRIC_EARLY_REDUCE},
    [ROLE_SCAN] = {WAIT_SCAN, METRIC_EARLY_SCAN},
};

struct state {
    ticks longest;                     /* of the waits in this call, which overlap */
    const struct operation *operation; /* of that one; NULL if it was for a message */
    uint32_t event;
    struct place cause;
};

static void note_message(struct replay *replay, void *context, const struct message *message)
{
    struct state *state = context;
    ticks length = smaller(message->far.enter, replay->call.leave) - replay->call.enter;
    if (message->is_matched && length > state->longest)
        *state = (struct state){.longest = length};
}

static void find_wait(struct replay *replay, void *context, const struct collective *part,
                      const struct meeting *meeting)
{
    struct state *state = context;
    const struct call *call = &replay->call;
    if (meeting->may_wait && meeting->latest_begin > call->enter + state->longest &&
        meeting->latest_begin <= call->leave)
        *state = (struct state){meeting->latest_begin - call->enter, &operations[part->role],
                                replay->stop->event, meeting->latest};
}

static void count_wait(struct replay *replay, void *context)
{
    struct state *state = context;
    if (replay->call_has_waited)
        state->operation = NULL;
    if (state->operation) {
        replay_add(replay, state->operation->metric, state->longest);
        replay->call_has_waited = true;
    }
    if (state->operation && state->cause.process != NONE) {
        replay_wait(replay, state->event, state->operation->kind, state->longest, state->cause);
        replay_point(replay, state->event, SCOPE_PROCESS, state->cause.process,
                     replay->call.leave - replay->call.enter - state->longest);
        replay_far_point(replay, state->cause, SCOPE_PROCESS, 0);
    }
    *state = (struct state){0};
}

const struct pattern started_collective_pattern = {
    .state_size = sizeof(struct state),
    .message = {[ON_RECEIVE_FINISH] = note_message},
    .collective_finish = find_wait,
    .call_end = count_wait,
};
