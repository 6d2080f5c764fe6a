/* Part of adapter.c: point-to-point messages and their requests. */
#pragma once

#include "adapters/mpi/awaited.h"
#include "adapters/mpi/communicators.h"

static struct handle_table matched_messages;

/* False if there is no message to record. */
static inline bool address(struct envelope *envelope, MPI_Comm comm, int peer, int tag)
{
    const struct communicator *communicator = peer == MPI_PROC_NULL ? NULL : communicator_of(comm);
    if (!communicator)
        return false;
    *envelope =
        (struct envelope){communicator->number, peer == MPI_ANY_SOURCE ? LOG_NONE : (uint32_t)peer,
                          tag == MPI_ANY_TAG ? LOG_NONE : (uint32_t)tag};
    return true;
}

static inline void write_message(struct mpi_call *c, enum operation_kind kind,
                                 struct envelope envelope, uint64_t bytes, uint64_t request)
{
    count_if_dropped(log_write_message(&c->thread->writer, &c->thread->site->memory, kind, envelope,
                                       bytes, request));
}

static void on_send(struct mpi_call *c, MPI_Comm comm, int dest, int tag, MPI_Count count,
                    MPI_Datatype type)
{
    struct envelope envelope;
    if (address(&envelope, comm, dest, tag))
        write_message(c, OPERATION_SEND, envelope, bytes_of(count, type), LOG_NO_REQUEST);
}

static inline void need_status(struct mpi_call *c, MPI_Status **status)
{
    if (*status == MPI_STATUS_IGNORE)
        *status = c->few_statuses;
}

static inline void expect(struct mpi_call *c, MPI_Comm comm, int source, int tag,
                          MPI_Status **status)
{
    await_message(c, comm, source, tag);
    need_status(c, status);
}

static void on_receive(struct mpi_call *c, enum operation_kind kind, MPI_Comm comm,
                       const MPI_Status *status)
{
    struct envelope envelope;
    if (address(&envelope, comm, status->MPI_SOURCE, status->MPI_TAG))
        write_message(c, kind, envelope, 0, LOG_NO_REQUEST);
}

static inline bool prepare_request(struct request *request, enum request_kind kind, MPI_Comm comm,
                                   int peer, int tag, uint64_t bytes)
{
    *request = (struct request){.number = LOG_NO_REQUEST,
                                .has_wildcard = peer == MPI_ANY_SOURCE || tag == MPI_ANY_TAG,
                                .kind = kind,
                                .bytes = bytes};
    return address(&request->envelope, comm, peer, tag);
}

static inline void start_request(struct mpi_call *c, struct request *request)
{
    static uint64_t next_number;
    request->number = count_up(&next_number);
    request->cancel_asked = false;
    struct envelope envelope = request->envelope;
    if (request->kind == REQUEST_COLLECTIVE)
        count_if_dropped(log_write_collective(&c->thread->writer, &c->thread->site->memory,
                                              envelope.communicator, envelope.peer, request->bytes,
                                              request->bytes_received));
    bool sends = request->kind == REQUEST_SEND;
    write_message(c, sends ? OPERATION_SEND_START : OPERATION_POST, envelope,
                  sends ? request->bytes : 0, request->number);
}

static void on_send_start(struct mpi_call *c, MPI_Comm comm, int dest, int tag, MPI_Count count,
                          MPI_Datatype type)
{
    struct request *request = &c->started.request;
    if (prepare_request(request, REQUEST_SEND, comm, dest, tag, bytes_of(count, type)))
        start_request(c, request);
}

static void on_post(struct mpi_call *c, MPI_Comm comm, int source, int tag)
{
    if (prepare_request(&c->started.request, REQUEST_RECEIVE, comm, source, tag, 0))
        start_request(c, &c->started.request);
}

/* The second half of MPI_Isendrecv. */
static void on_post_after_send(struct mpi_call *c, MPI_Comm comm, int source, int tag)
{
    uint64_t send = c->started.request.number;
    on_post(c, comm, source, tag);
    c->started.request.send = send + 1;
}

/* One with MPI_PROC_NULL is kept too, or its end would be taken for that of another with its
 * handle. */
static inline void keep_request(struct mpi_call *c, MPI_Request handle)
{
    count_if_dropped(handles_add(&requests, (uintptr_t)handle, &c->started));
}

static void on_persistent(enum request_kind kind, MPI_Comm comm, int peer, int tag, uint64_t bytes,
                          MPI_Request handle)
{
    union handle_value value;
    if (!prepare_request(&value.request, kind, comm, peer, tag, bytes))
        return;
    value.request.is_persistent = true;
    count_if_dropped(handles_add(&requests, (uintptr_t)handle, &value));
}

static void on_partitioned(enum request_kind kind, MPI_Comm comm, int peer, int tag, int partitions,
                           uint64_t bytes_each, MPI_Request handle)
{
    on_persistent(kind, comm, peer, (int)(tag | TAG_OF_PARTITIONS), partitions * bytes_each,
                  handle);
    union handle_value *value = handles_find(&requests, (uintptr_t)handle);
    if (value)
        value->request.partitions = partitions;
}

static void on_start(struct mpi_call *c, int count, const MPI_Request *handles)
{
    for (int i = 0; handles && i < count; i++) {
        union handle_value *value = handles_find(&requests, (uintptr_t)handles[i]);
        if (!value || !value->request.is_persistent)
            continue;
        struct request *request = &value->request;
        bool has_partitions = request->kind != REQUEST_COLLECTIVE && request->partitions;
        if (has_partitions)
            request->unready = request->partitions;
        if (!has_partitions || request->kind == REQUEST_RECEIVE)
            start_request(c, request);
    }
}

/* The receiver waits for the last partition, so that is where the send starts. */
static void on_ready(struct mpi_call *c, MPI_Request handle, int partitions)
{
    union handle_value *value = handles_find(&requests, (uintptr_t)handle);
    if (value && value->request.kind == REQUEST_SEND && partitions > 0 &&
        __atomic_sub_fetch(&value->request.unready, partitions, __ATOMIC_ACQ_REL) == 0)
        start_request(c, &value->request);
}

/* A matched probe takes the message out of the queue, so that is where the receive is posted. */
static void on_match(struct mpi_call *c, MPI_Comm comm, MPI_Message message,
                     const MPI_Status *status)
{
    on_receive(c, OPERATION_PROBE, comm, status);
    on_post(c, comm, status->MPI_SOURCE, status->MPI_TAG);
    count_if_dropped(handles_add(&matched_messages, (uintptr_t)message, &c->started));
}

static void take_message(struct mpi_call *c, const MPI_Message *message)
{
    if (!message || !handles_take(&matched_messages, (uintptr_t)*message, HANDLES_NOW, &c->started))
        c->started.request = (struct request){.number = LOG_NO_REQUEST};
}

static inline void write_finish(struct mpi_call *c, enum operation_kind kind, uint64_t request,
                                uint32_t peer, uint32_t tag)
{
    if (request != LOG_NO_REQUEST)
        count_if_dropped(log_write_finish(&c->thread->writer, &c->thread->site->memory, kind,
                                          request, peer, tag));
}

/* Partitions are one message, so a poll has found something once they are all there. Several
 * threads may ask at once, and only one is told so. Leaves the request's number in `started`. */
static bool takes_last_partition(struct mpi_call *c, MPI_Request handle)
{
    union handle_value *value = handles_find(&requests, (uintptr_t)handle);
    if (!mpi.Parrived || !value || value->request.kind != REQUEST_RECEIVE ||
        !value->request.is_persistent)
        return false;
    struct request *request = &value->request;
    int32_t unseen = __atomic_load_n(&request->unready, __ATOMIC_RELAXED);
    for (int is_there; unseen > 0; unseen--)
        if (mpi.Parrived(handle, unseen - 1, &is_there) != MPI_SUCCESS || !is_there)
            break;
    __atomic_store_n(&request->unready, unseen, __ATOMIC_RELAXED);
    if (unseen == 0)
        c->started.request.number =
            __atomic_exchange_n(&request->number, LOG_NO_REQUEST, __ATOMIC_RELAXED);
    return c->started.request.number != LOG_NO_REQUEST;
}

static void on_arrival(struct mpi_call *c)
{
    write_finish(c, OPERATION_COMPLETE, c->started.request.number, LOG_NONE, LOG_NONE);
}

static void on_cancel(const MPI_Request *handle)
{
    union handle_value *value = handle ? handles_find(&requests, (uintptr_t)*handle) : NULL;
    if (value)
        value->request.cancel_asked = true;
}

/* How a freed request ends is never known. A receive that is cancelled first seldom has a match. */
static void on_request_free(struct mpi_call *c, const MPI_Request *handle)
{
    union handle_value value;
    if (handle && handles_take(&requests, (uintptr_t)*handle, HANDLES_NOW, &value) &&
        value.request.cancel_asked && value.request.kind == REQUEST_RECEIVE)
        write_finish(c, OPERATION_CANCELLED, value.request.number, LOG_NONE, LOG_NONE);
}

/* Returns room for `count` statuses, or NULL, and then no request is watched. */
static inline MPI_Status *watch(struct mpi_call *c, int count, const MPI_Request *handles)
{
    MPI_Status *statuses = c->few_statuses;
    c->requests = c->few_requests;
    c->request_count = 0;
    c->moment = handles_moment(&requests);
    await_requests(c);
    if (!handles)
        return NULL;
    if (count > FEW_REQUESTS) {
        statuses = c->allocated = malloc(count * (sizeof *statuses + sizeof *handles));
        if (!statuses) {
            recorder_drop_call();
            return NULL;
        }
        c->requests = (MPI_Request *)(statuses + count);
    }
    for (; c->request_count < count; c->request_count++)
        c->requests[c->request_count] = handles[c->request_count];
    return statuses;
}

static inline void watch_any(struct mpi_call *c, int count, const MPI_Request *handles,
                             MPI_Status **status)
{
    watch(c, count, handles);
    need_status(c, status);
}

static inline void watch_all(struct mpi_call *c, int count, const MPI_Request *handles,
                             MPI_Status **statuses)
{
    MPI_Status *room = watch(c, count, handles);
    if (*statuses == MPI_STATUSES_IGNORE && room)
        *statuses = room;
}

static inline bool watches_any(const struct mpi_call *c)
{
    for (int i = 0; i < c->request_count; i++)
        if (c->requests[i] != mpi.request_null)
            return true;
    return false;
}

/* `stays` if the program still has the request. */
static inline void finish_request(struct mpi_call *c, MPI_Request handle, const MPI_Status *status,
                                  bool stays)
{
    union handle_value value;
    if (!handles_take(&requests, (uintptr_t)handle, c->moment, &value))
        return;
    struct request *request = &value.request;
    int cancelled = 0;
    if (request->cancel_asked)
        mpi.Test_cancelled(status, &cancelled);
    bool names_peer = request->has_wildcard && !cancelled;
    if (request->kind == REQUEST_RECEIVE && !request->is_persistent && request->send)
        write_finish(c, OPERATION_COMPLETE, request->send - 1, LOG_NONE, LOG_NONE);
    if (request->kind == REQUEST_TRANSFER)
        MARK(c, MARK_TRANSFER_DONE, request->number);
    else
        write_finish(c, cancelled ? OPERATION_CANCELLED : OPERATION_COMPLETE, request->number,
                     names_peer ? (uint32_t)status->MPI_SOURCE : LOG_NONE,
                     names_peer ? (uint32_t)status->MPI_TAG : LOG_NONE);
    if (request->is_persistent || stays) {
        if (!request->is_persistent)
            *request = (struct request){0};
        request->number = LOG_NO_REQUEST;
        handles_add(&requests, (uintptr_t)handle, &value);
    }
}

/* `count` of the watched requests have finished: those that the indices name, or else the first. */
static void on_finish(struct mpi_call *c, int count, const int *indices, const MPI_Status *statuses)
{
    for (int i = 0; i < count && i < c->request_count; i++) {
        int index = indices ? indices[i] : i;
        if (index < 0 || index >= c->request_count || c->requests[index] == mpi.request_null)
            continue;
        if (c->result != MPI_ERR_IN_STATUS || statuses[i].MPI_ERROR != MPI_ERR_PENDING)
            finish_request(c, c->requests[index], &statuses[i], false);
    }
}
