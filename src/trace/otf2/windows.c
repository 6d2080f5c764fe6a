/* OTF2's records of one-sided communication, by MPI or to and from an accelerator. */
#include "trace/otf2/loader.h"

/* `remote` is a rank in the window's communicator. */
static OTF2_CallbackCode add(struct loader *loader, ticks time, OTF2_RmaWinRef id, uint32_t remote,
                             struct detail detail)
{
    const struct trace *trace = loader->archive->trace;
    const uint32_t *window = LOOK_UP(loader->archive->windows, id);
    if (!window)
        return OTF2_CALLBACK_SUCCESS;
    detail.id = *window;
    uint32_t communicator = trace->windows.at[*window].communicator;
    if (detail.kind != DETAIL_GROUP_SYNC) {
        const struct group *group =
            communicator == NONE ? NULL : trace_group_of(trace, communicator);
        detail.peer = group && remote < group->size ? group->processes[remote] : NONE;
    }
    return loader_add_detail(loader, time, detail);
}

static OTF2_CallbackCode on_put(EVENT, OTF2_RmaWinRef id, uint32_t remote, uint64_t bytes,
                                uint64_t operation)
{
    BEGIN_EVENT(loader);
    return add(loader, time, id, remote,
               (struct detail){DETAIL_PUT, .operation = operation, .value = bytes});
}

static OTF2_CallbackCode on_get(EVENT, OTF2_RmaWinRef id, uint32_t remote, uint64_t bytes,
                                uint64_t operation)
{
    BEGIN_EVENT(loader);
    return add(loader, time, id, remote,
               (struct detail){DETAIL_GET, .operation = operation, .value = bytes});
}

static OTF2_CallbackCode on_atomic(EVENT, OTF2_RmaWinRef id, uint32_t remote,
                                   OTF2_RmaAtomicType type, uint64_t sent, uint64_t received,
                                   uint64_t operation)
{
    OTF2_CallbackCode code =
        on_put(from, time, position, data, attributes, id, remote, sent, operation);
    return received
               ? on_get(from, time, position, data, attributes, id, remote, received, operation)
               : code;
}

static OTF2_CallbackCode on_transfer_end(EVENT, OTF2_RmaWinRef id, uint64_t operation)
{
    BEGIN_EVENT(loader);
    return add(loader, time, id, NONE,
               (struct detail){DETAIL_TRANSFER_END, .operation = operation});
}

static OTF2_CallbackCode on_group_sync(EVENT, OTF2_RmaSyncLevel level, OTF2_RmaWinRef id,
                                       OTF2_GroupRef partners)
{
    BEGIN_EVENT(loader);
    const uint32_t *group = LOOK_UP(loader->archive->groups, partners);
    return add(loader, time, id, NONE,
               (struct detail){DETAIL_GROUP_SYNC, level != OTF2_RMA_SYNC_LEVEL_NONE,
                               .peer = group ? *group : NONE});
}

static OTF2_CallbackCode on_begin(EVENT)
{
    BEGIN_EVENT(loader);
    return loader_add_detail(loader, time,
                             (struct detail){DETAIL_WINDOW_BEGIN, .id = NONE, .peer = NONE});
}

static OTF2_CallbackCode on_end(EVENT, OTF2_CollectiveOp operation, OTF2_RmaSyncLevel level,
                                OTF2_RmaWinRef id, uint32_t root, uint64_t sent, uint64_t received)
{
    BEGIN_EVENT(loader);
    return add(loader, time, id, NONE, (struct detail){.kind = DETAIL_WINDOW_END});
}

static OTF2_CallbackCode on_lock(EVENT, OTF2_RmaWinRef id, uint32_t remote, uint64_t lock,
                                 OTF2_LockType type)
{
    BEGIN_EVENT(loader);
    return add(loader, time, id, remote,
               (struct detail){DETAIL_WINDOW_LOCK, .flag = type == OTF2_LOCK_EXCLUSIVE});
}

static OTF2_CallbackCode on_unlock(EVENT, OTF2_RmaWinRef id, uint32_t remote, uint64_t lock)
{
    BEGIN_EVENT(loader);
    return add(loader, time, id, remote, (struct detail){.kind = DETAIL_WINDOW_UNLOCK});
}

void windows_subscribe(OTF2_EvtReaderCallbacks *callbacks)
{
    ON(RmaPut, on_put);
    ON(RmaGet, on_get);
    ON(RmaAtomic, on_atomic);
    ON(RmaOpCompleteBlocking, on_transfer_end);
    ON(RmaOpCompleteNonBlocking, on_transfer_end);
    ON(RmaGroupSync, on_group_sync);
    ON(RmaCollectiveBegin, on_begin);
    ON(RmaCollectiveEnd, on_end);
    ON(RmaRequestLock, on_lock);
    ON(RmaReleaseLock, on_unlock);
}
