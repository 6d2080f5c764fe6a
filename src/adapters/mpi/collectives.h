/* Part of adapter.c: the blocking collectives. A member's bytes count every block that it gives to
 * or gets from a member, itself included. Arguments that MPI ignores on a rank are never read. */
#pragma once

#include "adapters/mpi/communicators.h"

/* The blocks of a buffer, one for each rank. */
struct blocks {
    MPI_Count count;
    const void *counts; /* by rank, if not NULL */
    size_t count_size;
    MPI_Datatype type;
    const MPI_Datatype *types; /* by rank, if not NULL */
};

#define EACH_OF(each, of) (&(struct blocks){.count = (each), .type = (of)})
#define BY_RANK(array, of)                                                                         \
    (&(struct blocks){.counts = (array), .count_size = sizeof *(array), .type = (of)})
#define TYPED_BY_RANK(array, of)                                                                   \
    (&(struct blocks){.counts = (array), .count_size = sizeof *(array), .types = (of)})

static inline MPI_Count block_count(const struct blocks *blocks, int rank)
{
    if (!blocks->counts)
        return blocks->count;
    return blocks->count_size == sizeof(int) ? ((const int *)blocks->counts)[rank]
                                             : ((const MPI_Count *)blocks->counts)[rank];
}

static inline uint64_t block_bytes(const struct blocks *blocks, int rank)
{
    return bytes_of(block_count(blocks, rank), blocks->types ? blocks->types[rank] : blocks->type);
}

static inline uint64_t total_bytes(const struct blocks *blocks, int rank_count)
{
    if (!blocks->counts)
        return rank_count * block_bytes(blocks, 0);
    uint64_t total = 0;
    for (int rank = 0; rank < rank_count; rank++)
        total += blocks->types ? block_bytes(blocks, rank) : (uint64_t)block_count(blocks, rank);
    return blocks->types ? total : bytes_of((MPI_Count)total, blocks->type);
}

enum { NO_ROOT = -1 };

static void write_collective(struct mpi_call *c, const struct communicator *group, int root,
                             uint64_t sent, uint64_t received)
{
    count_if_dropped(log_write_collective(&c->thread->writer, &c->thread->site->memory,
                                          group->number, root < 0 ? LOG_NONE : (uint32_t)root, sent,
                                          received));
}

static void on_barrier(struct mpi_call *c, MPI_Comm comm)
{
    const struct communicator *group = communicator_of(comm);
    if (group)
        write_collective(c, group, NO_ROOT, 0, 0);
}

/* What this rank moves as the root, which has a block for each peer. */
static inline uint64_t bytes_as_root(const struct communicator *group, int root,
                                     const struct blocks *blocks)
{
    return root == (group->is_inter ? MPI_ROOT : group->rank)
               ? total_bytes(blocks, group->peer_count)
               : 0;
}

/* What it moves as one of those peers. In an inter-communicator, the root's group has none. */
static inline uint64_t bytes_as_peer(int root, const void *buffer, const struct blocks *block)
{
    return root < 0 || buffer == MPI_IN_PLACE ? 0 : block_bytes(block, 0);
}

static void on_gather(struct mpi_call *c, MPI_Comm comm, int root, const void *sendbuf,
                      const struct blocks *sent, const struct blocks *received)
{
    const struct communicator *group = communicator_of(comm);
    if (group)
        write_collective(c, group, root, bytes_as_peer(root, sendbuf, sent),
                         bytes_as_root(group, root, received));
}

static void on_scatter(struct mpi_call *c, MPI_Comm comm, int root, const void *recvbuf,
                       const struct blocks *sent, const struct blocks *received)
{
    const struct communicator *group = communicator_of(comm);
    if (group)
        write_collective(c, group, root, bytes_as_root(group, root, sent),
                         bytes_as_peer(root, recvbuf, received));
}

static void on_bcast(struct mpi_call *c, MPI_Comm comm, int root, const struct blocks *block)
{
    on_scatter(c, comm, root, NULL, block, block);
}

static void on_alltoall(struct mpi_call *c, MPI_Comm comm, const void *sendbuf,
                        const struct blocks *sent, const struct blocks *received)
{
    const struct communicator *group = communicator_of(comm);
    if (!group)
        return;
    uint64_t bytes = total_bytes(received, group->peer_count);
    write_collective(c, group, NO_ROOT,
                     sendbuf == MPI_IN_PLACE ? bytes : total_bytes(sent, group->peer_count), bytes);
}

static void on_allreduce(struct mpi_call *c, MPI_Comm comm, const struct blocks *block)
{
    on_alltoall(c, comm, MPI_IN_PLACE, block, block);
}

static void on_allgather(struct mpi_call *c, MPI_Comm comm, const void *sendbuf,
                         const struct blocks *sent, const struct blocks *received)
{
    const struct communicator *group = communicator_of(comm);
    if (!group)
        return;
    uint64_t own = block_bytes(sendbuf == MPI_IN_PLACE ? received : sent, group->rank);
    write_collective(c, group, NO_ROOT, group->peer_count * own,
                     total_bytes(received, group->peer_count));
}

static void on_reduce_scatter(struct mpi_call *c, MPI_Comm comm, const struct blocks *blocks)
{
    const struct communicator *group = communicator_of(comm);
    if (group)
        write_collective(c, group, NO_ROOT, total_bytes(blocks, group->size),
                         group->peer_count * block_bytes(blocks, group->rank));
}

/* `own` is 1 if a rank's result includes its own block. */
static void on_scan(struct mpi_call *c, MPI_Comm comm, uint64_t bytes, int own)
{
    const struct communicator *group = communicator_of(comm);
    if (group)
        write_collective(c, group, NO_ROOT, (group->size - 1 - group->rank + own) * bytes,
                         (group->rank + own) * bytes);
}
