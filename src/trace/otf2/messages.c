/* OTF2's records of messages and collectives. */
#include "trace/otf2/loader.h"

uint32_t messages_communicator(const struct loader *loader, OTF2_CommRef id, uint32_t *rank)
{
    const struct trace *trace = loader->archive->trace;
    const struct archive_communicator *known = LOOK_UP(loader->archive->communicators, id);
    if (!known)
        return NONE;
    if (known->is_self)
        return loader->process->id < trace->rank_count ? known->id + loader->process->id : NONE;
    if (known->has_world_ranks && *rank != NONE)
        *rank = group_rank(trace_group_of(trace, known->id), *rank);
    return known->id;
}

uint32_t messages_channel(struct loader *loader, enum direction direction, OTF2_CommRef id,
                          uint32_t peer, uint32_t tag)
{
    uint32_t communicator = messages_communicator(loader, id, &peer);
    return communicator == NONE ? NO_CHANNEL
                                : process_add_channel(loader->archive->trace, loader->process,
                                                      direction, communicator, peer, tag);
}

static uint32_t add_end(struct loader *loader, ticks time, enum event_kind kind, uint32_t channel,
                        uint64_t bytes)
{
    struct process *process = loader->process;
    uint32_t end = process->ends.count;
    location_add(loader->now.location, time, kind, end);
    PUSH(process->ends, (struct message_end){channel, kind == EVENT_PROBE ? END_PROBE : 0,
                                             narrow(&process->wide, bytes)});
    struct reading *now = &loader->now;
    if (now->probe != NONE &&
        (kind == EVENT_RECEIVE || (kind == EVENT_RECEIVE_REQUEST && !now->probe_has_receive))) {
        PUSH(loader->probes, (struct probe){now->probe, end});
        now->probe_has_receive = true;
    }
    if (kind == EVENT_RECEIVE)
        now->probe = NONE;
    return end;
}

/* OTF2 does not say what a probe found. It is taken to be the next message that is received: by a
 * blocking receive, or else by the first one that is posted. */
void messages_leave_probe(struct loader *loader, ticks time)
{
    loader->now.probe = add_end(loader, time, EVENT_PROBE, NO_CHANNEL, 0);
    loader->now.probe_has_receive = false;
}

void messages_resolve_probes(struct loader *loader)
{
    struct message_end *ends = loader->process->ends.at;
    EACH (probe, loader->probes)
        ends[probe->end].channel = ends[probe->receive].channel;
    RELEASE(loader->probes);
}

uint32_t messages_close_request(struct loader *loader, uint64_t request)
{
    uint32_t number = map_find(&loader->requests.map, KEY_DEFINED, request);
    if (number == NONE)
        return NONE;
    uint32_t end = loader->requests.values.at[number];
    TABLE_REMOVE(loader->requests, number);
    return end;
}

static bool is_send(const struct loader *loader, uint32_t end)
{
    uint32_t channel = loader->process->ends.at[end].channel;
    return channel != NO_CHANNEL &&
           loader->process->channels.values.at[channel].direction == SENDING;
}

static OTF2_CallbackCode on_send(EVENT, uint32_t peer, OTF2_CommRef id, uint32_t tag,
                                 uint64_t bytes)
{
    BEGIN_EVENT(loader);
    add_end(loader, time, EVENT_SEND, messages_channel(loader, SENDING, id, peer, tag), bytes);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_receive(EVENT, uint32_t peer, OTF2_CommRef id, uint32_t tag,
                                    uint64_t bytes)
{
    BEGIN_EVENT(loader);
    add_end(loader, time, EVENT_RECEIVE, messages_channel(loader, RECEIVING, id, peer, tag), bytes);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_send_request(EVENT, uint32_t peer, OTF2_CommRef id, uint32_t tag,
                                         uint64_t bytes, uint64_t request)
{
    BEGIN_EVENT(loader);
    uint32_t end = add_end(loader, time, EVENT_SEND_REQUEST,
                           messages_channel(loader, SENDING, id, peer, tag), bytes);
    *ENTRY(loader->requests, KEY_DEFINED, request) = end;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_send_complete(EVENT, uint64_t request)
{
    BEGIN_EVENT(loader);
    uint32_t end = messages_close_request(loader, request);
    if (end != NONE && is_send(loader, end))
        location_add(loader->now.location, time, EVENT_SEND_COMPLETE, end);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_receive_request(EVENT, uint64_t request)
{
    BEGIN_EVENT(loader);
    uint32_t end = add_end(loader, time, EVENT_RECEIVE_REQUEST, NO_CHANNEL, 0);
    *ENTRY(loader->requests, KEY_DEFINED, request) = end;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_receive_complete(EVENT, uint32_t peer, OTF2_CommRef id, uint32_t tag,
                                             uint64_t bytes, uint64_t request)
{
    BEGIN_EVENT(loader);
    uint32_t end = messages_close_request(loader, request);
    if (end == NONE || is_send(loader, end))
        return on_receive(from, time, position, data, attributes, peer, id, tag, bytes);
    uint32_t channel = messages_channel(loader, RECEIVING, id, peer, tag);
    loader->process->ends.at[end] =
        (struct message_end){channel, 0, narrow(&loader->process->wide, bytes)};
    location_add(loader->now.location, time, EVENT_RECEIVE_COMPLETE, end);
    if (loader->now.probe_has_receive)
        loader->now.probe = NONE;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_tested(EVENT, uint64_t request)
{
    BEGIN_EVENT(loader);
    const uint32_t *end = LOOK_UP(loader->requests, request);
    return end ? loader_add_detail(loader, time, (struct detail){DETAIL_TESTED, .id = *end})
               : OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_cancelled(EVENT, uint64_t request)
{
    BEGIN_EVENT(loader);
    uint32_t end = messages_close_request(loader, request);
    if (end == NONE)
        return OTF2_CALLBACK_SUCCESS;
    loader->process->ends.at[end].flags |= END_CANCELLED;
    return loader_add_detail(loader, time, (struct detail){DETAIL_CANCELLED, .id = end});
}

static OTF2_CallbackCode on_collective_begin(EVENT)
{
    BEGIN_EVENT(loader);
    location_add(loader->now.location, time, EVENT_COLLECTIVE_BEGIN, 0);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_collective_end(EVENT, OTF2_CollectiveOp operation, OTF2_CommRef id,
                                           uint32_t root, uint64_t sent, uint64_t received)
{
    BEGIN_EVENT(loader);
    struct location *location = loader->now.location;
    uint32_t communicator = messages_communicator(loader, id, &root);
    location_add(location, time, EVENT_COLLECTIVE_END, location->collectives.count);
    PUSH(location->collectives,
         (struct collective){communicator, root, sent, .bytes_received = received});
    return OTF2_CALLBACK_SUCCESS;
}

void messages_subscribe(OTF2_EvtReaderCallbacks *callbacks)
{
    ON(MpiSend, on_send);
    ON(MpiRecv, on_receive);
    ON(MpiIsend, on_send_request);
    ON(MpiIsendComplete, on_send_complete);
    ON(MpiIrecvRequest, on_receive_request);
    ON(MpiIrecv, on_receive_complete);
    ON(MpiRequestTest, on_tested);
    ON(MpiRequestCancelled, on_cancelled);
    ON(MpiCollectiveBegin, on_collective_begin);
    ON(MpiCollectiveEnd, on_collective_end);
}
