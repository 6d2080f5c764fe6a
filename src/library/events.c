/* Turns the model's events into public ones. */
#include "library/library.h"

#define KIND_HIDDEN NACRE_EVENT_TYPE_COUNT

/* Anything not listed is hidden. Enters and transfers have variants, of which this is the first. */
static enum nacre_event_type plain_kind(const struct location *location, uint32_t event)
{
#define SHOW(model, public) [model] = (NACRE_##public + 1)
    static const uint8_t of_events[1 << EVENT_KIND_BITS] = {
        SHOW(EVENT_ENTER, ENTER),
        SHOW(EVENT_LEAVE, LEAVE),
        SHOW(EVENT_SEND, MPI_SEND),
        SHOW(EVENT_SEND_REQUEST, MPI_SEND_REQUEST),
        SHOW(EVENT_SEND_COMPLETE, MPI_SEND_COMPLETE),
        SHOW(EVENT_RECEIVE, MPI_RECEIVE),
        SHOW(EVENT_RECEIVE_REQUEST, MPI_RECEIVE_REQUEST),
        SHOW(EVENT_RECEIVE_COMPLETE, MPI_RECEIVE_COMPLETE),
        SHOW(EVENT_COLLECTIVE_BEGIN, MPI_COLLECTIVE_BEGIN),
        SHOW(EVENT_COLLECTIVE_END, MPI_COLLECTIVE_END),
        SHOW(EVENT_SAMPLE, SAMPLE),
    };
    static const uint8_t of_details[] = {
        SHOW(DETAIL_CANCELLED, MPI_CANCELLED),
        SHOW(DETAIL_TESTED, MPI_REQUEST_TESTED),
        SHOW(DETAIL_COUNTER, COUNTER_VALUE),
        SHOW(DETAIL_FORK, THREAD_FORK),
        SHOW(DETAIL_JOIN, THREAD_JOIN),
        SHOW(DETAIL_TEAM_BEGIN, THREAD_TEAM_BEGIN),
        SHOW(DETAIL_TEAM_END, THREAD_TEAM_END),
        SHOW(DETAIL_LOCK_ACQUIRE, THREAD_ACQUIRE_LOCK),
        SHOW(DETAIL_LOCK_RELEASE, THREAD_RELEASE_LOCK),
        SHOW(DETAIL_TASK_CREATE, THREAD_TASK_CREATE),
        SHOW(DETAIL_TASK_SWITCH, THREAD_TASK_SWITCH),
        SHOW(DETAIL_TASK_COMPLETE, THREAD_TASK_COMPLETE),
        SHOW(DETAIL_THREAD_CREATE, THREAD_CREATE),
        SHOW(DETAIL_THREAD_BEGIN, THREAD_BEGIN),
        SHOW(DETAIL_THREAD_END, THREAD_END),
        SHOW(DETAIL_THREAD_WAIT, THREAD_WAIT),
        SHOW(DETAIL_PUT, RMA_PUT_START),
        SHOW(DETAIL_GET, RMA_GET_START),
        SHOW(DETAIL_TRANSFER_END, RMA_PUT_END),
        SHOW(DETAIL_GROUP_SYNC, MPI_RMA_GROUP_SYNC),
        SHOW(DETAIL_WINDOW_BEGIN, MPI_RMA_COLLECTIVE_BEGIN),
        SHOW(DETAIL_WINDOW_END, MPI_RMA_COLLECTIVE_END),
        SHOW(DETAIL_WINDOW_LOCK, MPI_RMA_LOCK),
        SHOW(DETAIL_WINDOW_UNLOCK, MPI_RMA_UNLOCK),
    };
#undef SHOW
    unsigned listed = of_events[event_kind(location, event)];
    if (event_kind(location, event) == EVENT_DETAIL) {
        enum detail_kind kind = detail_at(location, event)->kind;
        listed = kind < COUNT_OF(of_details) ? of_details[kind] : 0;
    }
    return listed && !event_is_missed(location, event) ? listed - 1 : KIND_HIDDEN;
}

bool event_may_show(const struct location *location, uint32_t event)
{
    return plain_kind(location, event) != KIND_HIDDEN;
}

/* The detail of a transfer's start, from either of its events. */
static const struct detail *transfer_start(const struct public_location *shown, uint32_t event)
{
    const struct detail *detail = detail_at(shown->location, event);
    return detail->kind == DETAIL_TRANSFER_END
               ? detail_at(shown->location, partner_in(&shown->transfers, event))
               : detail;
}

static enum nacre_event_type transfer_kind(const struct trace *model,
                                           const struct public_location *shown, uint32_t event)
{
    static const enum nacre_event_type by_mpi_get_and_end[2][2][2] = {
        {{NACRE_RMA_PUT_START, NACRE_RMA_PUT_END}, {NACRE_RMA_GET_START, NACRE_RMA_GET_END}},
        {{NACRE_MPI_RMA_PUT_START, NACRE_MPI_RMA_PUT_END},
         {NACRE_MPI_RMA_GET_START, NACRE_MPI_RMA_GET_END}}};
    const struct detail *start = transfer_start(shown, event);
    bool is_mpi = model->windows.at[start->id].communicator != NONE;
    bool is_end = start != detail_at(shown->location, event);
    return by_mpi_get_and_end[is_mpi][start->kind == DETAIL_GET][is_end];
}

enum nacre_event_type event_public_kind(const struct nacre_trace *trace, struct position position)
{
    const struct public_location *shown = &trace->locations.at[position.location];
    enum nacre_event_type kind = plain_kind(shown->location, position.event);
    if (kind == NACRE_ENTER && trace->info.call_sites) {
        uint32_t path = trace->path_ids[event_path(shown->location, position.event)];
        if (path != NONE && trace->call_paths.at[path].call_site != NACRE_NO_ID)
            return NACRE_ENTER_CALL_SITE;
    }
    bool is_transfer = kind >= NACRE_RMA_PUT_START && kind <= NACRE_RMA_GET_END;
    return is_transfer ? transfer_kind(trace->model, shown, position.event) : kind;
}

uint32_t event_message_end(const struct location *location, uint32_t event)
{
    enum nacre_event_type kind = plain_kind(location, event);
    if (kind == NACRE_MPI_REQUEST_TESTED || kind == NACRE_MPI_CANCELLED)
        return detail_at(location, event)->id;
    return kind >= NACRE_MPI_SEND && kind <= NACRE_MPI_RECEIVE_COMPLETE
               ? event_reference(location, event)
               : NONE;
}

static void describe_path(const struct nacre_trace *trace, uint32_t path, struct nacre_event *event)
{
    event->call_path = trace->path_ids[path];
    if (event->call_path == NACRE_NO_ID)
        return;
    event->region = trace->call_paths.at[event->call_path].region;
    if (event->kind == NACRE_ENTER_CALL_SITE)
        event->call_site = trace->call_paths.at[event->call_path].call_site;
}

static void describe_collective(const struct trace *model, const struct collective *collective,
                                struct nacre_event *event)
{
    event->communicator = collective->communicator;
    event->bytes_sent = collective->bytes_sent;
    event->bytes_received = collective->bytes_received;
    event->peer_rank = collective->root;
    if (collective->communicator == NONE ||
        model->communicators.at[collective->communicator].other_group != NONE)
        return;
    const struct group *group = trace_group_of(model, collective->communicator);
    if (collective->root < group->size)
        event->peer = group->processes[collective->root];
}

static int describe_message(struct nacre_trace *trace, const struct process *process, uint32_t id,
                            struct nacre_event *event)
{
    struct message_end end = process->ends.at[id];
    if (event->kind != NACRE_MPI_SEND && event->kind != NACRE_MPI_RECEIVE)
        event->request = id;
    bool sends = event->kind <= NACRE_MPI_SEND_COMPLETE;
    if (end.channel != NO_CHANNEL) {
        const struct channel *channel = &process->channels.values.at[end.channel];
        event->communicator = channel->communicator;
        event->peer = channel->peer;
        event->peer_rank = channel->peer_rank;
        event->tag = channel->tag;
        sends = channel->direction == SENDING;
    }
    *(sends ? &event->bytes_sent : &event->bytes_received) = widened(&process->wide, end.bytes);
    if (sends || !trace->model->is_sampled)
        return 0;

    /* Our own runs record a message's size on the sender alone. */
    struct far_end far;
    int result = links_far_end(trace, process, id, &far);
    event->bytes_received = far.bytes;
    return result;
}

static void describe_window(const struct trace *model, const struct detail *detail,
                            struct nacre_event *event)
{
    event->window = detail->id;
    event->communicator = model->windows.at[detail->id].communicator;
    if (detail->kind == DETAIL_GROUP_SYNC) {
        event->group = detail->peer;
        event->ends_epoch = detail->flag;
        return;
    }
    event->is_exclusive = detail->kind == DETAIL_WINDOW_LOCK && detail->flag;
    event->peer = detail->peer;
    if (detail->peer != NONE)
        event->peer_rank = group_rank(trace_group_of(model, event->communicator), detail->peer);
    if (detail->kind == DETAIL_PUT || detail->kind == DETAIL_GET) {
        event->request = detail->operation;
        *(detail->kind == DETAIL_PUT ? &event->bytes_sent : &event->bytes_received) = detail->value;
    }
}

static void describe_detail(const struct trace *model, const struct detail *detail,
                            struct nacre_event *event)
{
    if (detail->kind == DETAIL_COUNTER) {
        event->counter = detail->id;
        event->reading = detail->reading;
    } else if (detail->kind == DETAIL_LOCK_ACQUIRE || detail->kind == DETAIL_LOCK_RELEASE) {
        event->object = pair(detail->flag, detail->id);
        event->count = detail->value;
    } else if (detail->kind == DETAIL_FORK) {
        event->count = detail->value;
    } else if (detail->kind == DETAIL_TEAM_BEGIN) {
        event->object = detail->id;
    } else if (detail->kind < DETAIL_PUT) {
        event->object = detail->value;
    } else if (detail->kind != DETAIL_WINDOW_BEGIN) {
        describe_window(model, detail, event);
    }
}

int event_describe(struct nacre_trace *trace, struct position position, struct nacre_event *event)
{
    static const struct nacre_event blank = {.size = sizeof blank,
                                             .call_path = NACRE_NO_ID,
                                             .region = NACRE_NO_ID,
                                             .call_site = NACRE_NO_ID,
                                             .communicator = NACRE_NO_ID,
                                             .window = NACRE_NO_ID,
                                             .group = NACRE_NO_ID,
                                             .counter = NACRE_NO_ID,
                                             .peer = NACRE_NO_ID,
                                             .peer_rank = NACRE_NO_ID,
                                             .tag = NACRE_NO_ID,
                                             .request = NACRE_NO_REQUEST};
    const struct public_location *shown = &trace->locations.at[position.location];
    const struct location *location = shown->location;
    uint32_t at = position.event, reference = event_reference(location, at);
    *event = blank;
    event->kind = event_public_kind(trace, position);
    event->location = position.location;
    event->index = index_of_event(shown, at);
    event->time =
        (double)(event_time(location, at) - trace->origin) / trace->model->ticks_per_second;

    enum event_kind kind = event_kind(location, at);
    if (kind == EVENT_ENTER) {
        const struct detail *visits = event_detail(location, at + 1, DETAIL_VISITS);
        event->count = visits ? visits->value : 1;
        describe_path(trace, event_path(location, at), event);
    } else if (kind == EVENT_LEAVE) {
        describe_path(trace, reference, event);
    } else if (kind == EVENT_SAMPLE) {
        describe_path(trace, location->samples.at[reference].path, event);
    } else if (kind == EVENT_COLLECTIVE_END) {
        describe_collective(trace->model, &location->collectives.at[reference], event);
    } else if (event_message_end(location, at) != NONE) {
        return describe_message(trace, shown->process, event_message_end(location, at), event);
    } else if (kind == EVENT_DETAIL) {
        describe_detail(trace->model, transfer_start(shown, at), event);
    }
    return 0;
}

int event_write(struct nacre_trace *trace, struct position position, struct nacre_event *theirs)
{
    struct nacre_event event;
    int result = event_describe(trace, position, &event);
    return result ? result : struct_write(theirs, &event, sizeof event);
}

int nacre_trace_get_event(struct nacre_trace *trace, nacre_id location, uint64_t index,
                          struct nacre_event *event)
{
    struct position position;
    int result = index_find(trace, location, index, &position);
    return result ? result : event_write(trace, position, event);
}
