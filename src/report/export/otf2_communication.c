/* Writes messages, collectives and one-sided communication. */
#include "report/export/otf2_writing.h"

#include <strings.h>

static void attach_channel(struct writing *writing, const struct channel *channel)
{
    attach(writing, ATTRIBUTE_COMMUNICATOR, channel->communicator);
    attach(writing, ATTRIBUTE_PEER, channel->peer_rank);
    attach(writing, ATTRIBUTE_TAG, channel->tag);
}

/* A request is known by its message end. */
void otf2_write_message(struct writing *writing, enum event_kind kind, uint32_t id)
{
    static const struct channel unknown = {NONE, NONE, NONE, NONE, RECEIVING};
    const struct process *process = writing->process;
    struct message_end end = process->ends.at[id];
    const struct channel *to =
        end.channel == NO_CHANNEL ? &unknown : &process->channels.values.at[end.channel];
    struct far_end far = {.bytes = widened(&process->wide, end.bytes)};
    if (writing->finishes && event_is_arrival(kind))
        matching_far_end(writing->writer->matching, process, id, &far);
    if (kind == EVENT_SEND) {
        WRITE(MpiSend, to->peer_rank, to->communicator, to->tag, far.bytes);
    } else if (kind == EVENT_SEND_REQUEST) {
        WRITE(MpiIsend, to->peer_rank, to->communicator, to->tag, far.bytes, id);
    } else if (kind == EVENT_SEND_COMPLETE) {
        WRITE(MpiIsendComplete, id);
    } else if (kind == EVENT_RECEIVE) {
        WRITE(MpiRecv, to->peer_rank, to->communicator, to->tag, far.bytes);
    } else if (kind == EVENT_RECEIVE_COMPLETE) {
        WRITE(MpiIrecv, to->peer_rank, to->communicator, to->tag, far.bytes, id);
    } else if (kind == EVENT_PROBE || (end.flags & END_MISSED)) {
        attach_channel(writing, to);
        enum dialect_event missed =
            to->direction == SENDING ? ASIDE_MISSED_SENDS : ASIDE_MISSED_RECEIVES;
        write_aside(writing, kind == EVENT_PROBE ? ASIDE_PROBE : missed, far.bytes);
    } else {
        if (writing->finishes && !writing->finishes[id])
            attach_channel(writing, to);
        WRITE(MpiIrecvRequest, id);
    }
    bool starts = kind == EVENT_SEND_REQUEST || kind == EVENT_RECEIVE_REQUEST;
    if (starts && (end.flags & END_CANCELLED) && writing->finishes && !writing->finishes[id])
        WRITE(MpiRequestCancelled, id); /* while the thread was stopped */
}

static OTF2_CollectiveOp operation_named(const char *call)
{
    /* In the order of OTF2's numbers. */
    static const char *const names[] = {"barrier",
                                        "bcast",
                                        "gather",
                                        "gatherv",
                                        "scatter",
                                        "scatterv",
                                        "allgather",
                                        "allgatherv",
                                        "alltoall",
                                        "alltoallv",
                                        "alltoallw",
                                        "allreduce",
                                        "reduce",
                                        "reduce_scatter",
                                        "scan",
                                        "exscan",
                                        "reduce_scatter_block"};
    static const char *const prefixes[] = {"MPI_", "I", "Neighbor_"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncasecmp(call, prefixes[i], strlen(prefixes[i])) == 0)
            call += strlen(prefixes[i]);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcasecmp(call, names[i]) == 0)
            return i;
    return strstr(call, "free") || strstr(call, "inalize") ? OTF2_COLLECTIVE_OP_DESTROY_HANDLE
           : strstr(call, "fence")                         ? OTF2_COLLECTIVE_OP_BARRIER
                                                           : OTF2_COLLECTIVE_OP_CREATE_HANDLE;
}

static uint32_t open_path(const struct writing *writing)
{
    return writing->open.count ? LAST(writing->open) : PATH_ROOT;
}

/* Of the open call. */
static OTF2_CollectiveOp operation_here(struct writing *writing)
{
    const struct call_tree *tree = &writing->trace->tree;
    uint32_t name = tree->paths.at[open_path(writing)].frame.name;
    OTF2_CollectiveOp *known = ENTRY(writing->operations, name, NONE);
    if (!*known)
        *known = operation_named(call_tree_text(tree, name)) + 1;
    return *known - 1;
}

void otf2_write_collective(struct writing *writing, const struct collective *part)
{
    if (part->phase == COLLECTIVE_BLOCKS) {
        WRITE(MpiCollectiveEnd, operation_here(writing), part->communicator, part->root,
              part->bytes_sent, part->bytes_received);
        return;
    }
    attach(writing, ATTRIBUTE_COMMUNICATOR, part->communicator);
    if (part->phase == COLLECTIVE_MISSED) {
        write_aside(writing, ASIDE_MISSED_COLLECTIVES, part->bytes_sent);
        return;
    }
    attach(writing, ATTRIBUTE_PEER, part->root);
    attach(writing, ATTRIBUTE_SENT, part->bytes_sent);
    attach(writing, ATTRIBUTE_RECEIVED, part->bytes_received);
    for (size_t shape = 0; shape < COUNT_OF(dialect_shapes); shape++)
        if (dialect_shapes[shape] == part->role)
            attach(writing, ATTRIBUTE_SHAPE, shape);
    if (part->phase == COLLECTIVE_STARTS) {
        OTF2_CollectiveOp operation = operation_here(writing);
        *ENTRY(writing->operations, NONE, part->request) = operation;
        WRITE(NonBlockingCollectiveRequest, part->request);
    } else {
        WRITE(NonBlockingCollectiveComplete, *ENTRY(writing->operations, NONE, part->request),
              part->communicator, part->root, part->bytes_sent, part->bytes_received,
              part->request);
    }
}

void otf2_write_window_detail(struct writing *writing, const struct detail *detail)
{
    const OTF2_RmaSyncLevel synchronised = OTF2_RMA_SYNC_LEVEL_PROCESS | OTF2_RMA_SYNC_LEVEL_MEMORY;
    const struct trace *trace = writing->trace;
    uint32_t window = detail->id;
    uint32_t communicator = window == NONE ? NONE : trace->windows.at[window].communicator;
    uint32_t target = communicator == NONE || detail->peer == NONE
                          ? NONE
                          : group_rank(trace_group_of(trace, communicator), detail->peer);
    switch (detail->kind) {
    case DETAIL_PUT:
        WRITE(RmaPut, window, target, detail->value, detail->operation);
        break;
    case DETAIL_GET:
        WRITE(RmaGet, window, target, detail->value, detail->operation);
        break;
    case DETAIL_TRANSFER_END:
        WRITE(RmaOpCompleteNonBlocking, window, detail->operation);
        break;
    case DETAIL_GROUP_SYNC:
        WRITE(RmaGroupSync, detail->flag ? synchronised : OTF2_RMA_SYNC_LEVEL_NONE, window,
              detail->peer == NONE ? NONE : GROUP_FIRST + detail->peer);
        break;
    case DETAIL_WINDOW_BEGIN:
        WRITE(RmaCollectiveBegin);
        break;
    case DETAIL_WINDOW_END:
        WRITE(RmaCollectiveEnd, operation_here(writing), synchronised, window, NONE, 0, 0);
        break;
    case DETAIL_WINDOW_LOCK:
        WRITE(RmaRequestLock, window, target, 0,
              detail->flag ? OTF2_LOCK_EXCLUSIVE : OTF2_LOCK_SHARED);
        break;
    default:
        WRITE(RmaReleaseLock, window, target, 0);
    }
}
