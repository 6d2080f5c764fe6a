/* Operations that no member can leave before the last, or its last neighbour, has come: barriers,
 * N-to-N and neighbourhood collectives, MPI_Init and MPI_Finalize. */
#include "analysis/patterns/pattern.h"

static const struct operation {
    enum role role;
    enum wait_kind kind;
    enum metric wait, completion;
} operations[] = {
    {ROLE_N_TO_N, WAIT_N_TO_N, METRIC_WAIT_NXN, METRIC_NXN_COMPLETION},
    {ROLE_NEIGHBOURS, WAIT_NEIGHBOUR, METRIC_WAIT_NXN, METRIC_NONE},
    {ROLE_BARRIER, WAIT_BARRIER, METRIC_BARRIER_WAIT, METRIC_BARRIER_COMPLETION},
    {ROLE_NEW_COMMUNICATOR, WAIT_N_TO_N, METRIC_WAIT_NXN, METRIC_NONE},
    {ROLE_FILE_COLLECTIVE, WAIT_N_TO_N, METRIC_WAIT_NXN, METRIC_NONE},
    {ROLE_INIT, WAIT_INIT, METRIC_NONE, METRIC_INIT_COMPLETION},
    {ROLE_FINALIZE, WAIT_FINALIZE, METRIC_FINALIZE_WAIT, METRIC_NONE},
};

static void find_wait(struct replay *replay, const struct collective *part,
                      const struct meeting *meeting)
{
    const struct operation *operation = operations;
    while (operation->role != replay->call.role)
        if (++operation == operations + COUNT_OF(operations))
            return;
    if (!meeting || meeting->latest.process == NONE)
        return;

    const struct stop *stop = replay->stop;
    ticks latest = meeting->latest_begin, end = stop->time;
    ticks first_end = meeting->earliest_end == INT64_MAX ? end : meeting->earliest_end;
    bool moves_data = operation->role == ROLE_N_TO_N || operation->role == ROLE_NEIGHBOURS;
    bool receives = !moves_data || part->bytes_received, sends = !moves_data || part->bytes_sent;
    if (receives && operation->wait != METRIC_NONE)
        replay_add(replay, operation->wait, smaller(latest, end) - stop->begin);
    if (receives && sends && operation->completion != METRIC_NONE)
        replay_add(replay, operation->completion, end - larger(latest, first_end));

    /* If it did not hold all its members at once, each is in step only with the one it waited for.
     */
    if (part && !meeting->is_joint) {
        if (receives && stop->begin < latest) {
            replay_wait(replay, stop->event, operation->kind, smaller(latest, end) - stop->begin,
                        meeting->latest);
            /* The one of the two whose I/O goes on for longer is late for what follows. */
            ticks lag = operation->role == ROLE_FILE_COLLECTIVE ? end - first_end : 0;
            replay_point(replay, stop->event, SCOPE_PROCESS, meeting->latest.process,
                         larger(0, lag));
            replay_far_point(replay, meeting->latest, SCOPE_PROCESS, larger(0, -lag));
        }
        return;
    }
    uint32_t group = replay->analysis->trace->communicators.at[meeting->communicator].group;
    replay_point(replay, stop->event, SCOPE_GROUP, group, end - first_end);
    if (latest > stop->begin || operation->kind == WAIT_INIT)
        replay_wait(replay, stop->event, operation->kind,
                    (part ? latest : smaller(latest, end)) - stop->begin, meeting->latest);
}

const struct pattern all_to_all_pattern = {.collective = find_wait};
