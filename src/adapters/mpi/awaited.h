/* Part of adapter.c: says what a blocking call is waiting for, in case it never returns. The
 * wrapper only leaves word of how to find out. The sampler asks if the call goes on for long. */
#pragma once

#include "adapters/mpi/communicators.h"
#include "format/placement_marks.h"

static struct handle_table requests;

static void write_awaited_message(struct thread *thread, const void *call)
{
    const struct mpi_call *c = call;
    const union handle_value *known = handles_find(&communicators, (uintptr_t)c->awaited.comm);
    if (!known || c->awaited.source == MPI_PROC_NULL)
        return;
    uint64_t numbers[] = {known->communicator.number,
                          c->awaited.source == MPI_ANY_SOURCE ? 0 : c->awaited.source + UINT64_C(1),
                          c->awaited.tag == MPI_ANY_TAG ? 0 : c->awaited.tag + UINT64_C(1)};
    log_write_mark(&thread->writer, 0, MARK_AWAITS_MESSAGE, 3, numbers);
}

static void write_awaited_requests(struct thread *thread, const void *call)
{
    const struct mpi_call *c = call;
    for (int i = 0; i < c->request_count; i++) {
        const union handle_value *known = handles_find(&requests, (uintptr_t)c->requests[i]);
        if (known && known->request.number != LOG_NO_REQUEST &&
            known->request.kind != REQUEST_TRANSFER)
            log_write_mark(&thread->writer, 0, MARK_AWAITS_REQUEST, 1, &known->request.number);
    }
}

static inline void await_message(struct mpi_call *c, MPI_Comm comm, int source, int tag)
{
    c->awaited.comm = comm;
    c->awaited.source = source;
    c->awaited.tag = tag;
    call_awaits(c->thread, write_awaited_message, c);
}

/* Those that the call watches, unless it is a poll. */
static inline void await_requests(struct mpi_call *c)
{
    if (c->thread->call_state != CALL_TENTATIVE)
        call_awaits(c->thread, write_awaited_requests, c);
}
