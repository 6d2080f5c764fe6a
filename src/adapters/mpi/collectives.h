/* Part of adapter.c: the collectives. A member's bytes count every block that it gives to
 * or gets from a member, itself included. Arguments that MPI ignores on a rank are never read. */
#pragma once

#include "adapters/mpi/messages.h"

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

/* This rank's part in a collective. */
struct part {
    struct communicator *group; /* NULL if there is nothing to record */
    int root;                   /* negative if it is no rank */
    uint64_t sent, received;
};

enum { NO_ROOT = -1, AMONG_NEIGHBOURS = INT_MIN };

static void write_neighbours(struct mpi_call *c, const struct neighbours *near, uint32_t number)
{
    for (int i = 0; near->sources && i < near->source_count; i++)
        if (near->sources[i] >= 0)
            MARK(c, MARK_NEIGHBOUR, number, near->sources[i]);
}

/* Once for each communicator, in its first neighbourhood collective that is traced. */
static inline void introduce_neighbours(struct mpi_call *c, struct part part)
{
    struct neighbours *near = &part.group->neighbours;
    if (part.root != AMONG_NEIGHBOURS || near->are_written)
        return;
    near->are_written = c->thread->call_state == CALL_ENTERED;
    if (near->are_written)
        write_neighbours(c, near, part.group->number);
}

static inline uint32_t root_of(struct part part)
{
    return part.root < 0 ? LOG_NONE : (uint32_t)part.root;
}

static void on_collective(struct mpi_call *c, struct part part)
{
    if (!part.group)
        return;
    c->meets = true;
    introduce_neighbours(c, part);
    count_if_dropped(log_write_collective(&c->thread->writer, &c->thread->site->memory,
                                          part.group->number, root_of(part), part.sent,
                                          part.received));
}

static struct request request_for(uint32_t communicator, enum collective_shape shape,
                                  struct part part)
{
    return (struct request){.number = LOG_NO_REQUEST,
                            .kind = REQUEST_COLLECTIVE,
                            .envelope = {communicator, root_of(part), shape},
                            .bytes = part.sent,
                            .bytes_received = part.received};
}

static void on_collective_start(struct mpi_call *c, enum collective_shape shape, struct part part)
{
    c->started.request = request_for(part.group ? part.group->number : 0, shape, part);
    if (!part.group)
        return;
    introduce_neighbours(c, part);
    start_request(c, &c->started.request);
}

/* Members may start their persistent collectives in different orders. */
static void on_collective_init(struct mpi_call *c, enum collective_shape shape, struct part part,
                               MPI_Request handle)
{
    uint32_t number = part.group ? define_offshoot(part.group, false) : LOG_WRITE_FAILED;
    union handle_value value = {.request = request_for(number, shape, part)};
    value.request.is_persistent = true;
    if (number == LOG_WRITE_FAILED)
        return;
    if (part.root == AMONG_NEIGHBOURS && c->thread->call_state == CALL_ENTERED)
        write_neighbours(c, &part.group->neighbours, number);
    count_if_dropped(handles_add(&requests, (uintptr_t)handle, &value));
}

static struct part barrier_part(MPI_Comm comm)
{
    return (struct part){communicator_of(comm), NO_ROOT, 0, 0};
}

static void on_barrier(struct mpi_call *c, MPI_Comm comm)
{
    on_collective(c, barrier_part(comm));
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

static struct part gather_part(MPI_Comm comm, int root, const void *sendbuf,
                               const struct blocks *sent, const struct blocks *received)
{
    struct communicator *group = communicator_of(comm);
    if (!group)
        return (struct part){0};
    return (struct part){group, root, bytes_as_peer(root, sendbuf, sent),
                         bytes_as_root(group, root, received)};
}

static struct part scatter_part(MPI_Comm comm, int root, const void *recvbuf,
                                const struct blocks *sent, const struct blocks *received)
{
    struct part reverse = gather_part(comm, root, recvbuf, received, sent);
    return (struct part){reverse.group, root, reverse.received, reverse.sent};
}

static struct part bcast_part(MPI_Comm comm, int root, const struct blocks *block)
{
    return scatter_part(comm, root, NULL, block, block);
}

static struct part alltoall_part(MPI_Comm comm, const void *sendbuf, const struct blocks *sent,
                                 const struct blocks *received)
{
    struct communicator *group = communicator_of(comm);
    if (!group)
        return (struct part){0};
    uint64_t bytes = total_bytes(received, group->peer_count);
    return (struct part){group, NO_ROOT,
                         sendbuf == MPI_IN_PLACE ? bytes : total_bytes(sent, group->peer_count),
                         bytes};
}

static struct part allreduce_part(MPI_Comm comm, const struct blocks *block)
{
    return alltoall_part(comm, MPI_IN_PLACE, block, block);
}

static struct part allgather_part(MPI_Comm comm, const void *sendbuf, const struct blocks *sent,
                                  const struct blocks *received)
{
    struct communicator *group = communicator_of(comm);
    if (!group)
        return (struct part){0};
    uint64_t own = block_bytes(sendbuf == MPI_IN_PLACE ? received : sent, group->rank);
    return (struct part){group, NO_ROOT, group->peer_count * own,
                         total_bytes(received, group->peer_count)};
}

static struct part reduce_scatter_part(MPI_Comm comm, const struct blocks *blocks)
{
    struct communicator *group = communicator_of(comm);
    if (!group)
        return (struct part){0};
    return (struct part){group, NO_ROOT, total_bytes(blocks, group->size),
                         group->peer_count * block_bytes(blocks, group->rank)};
}

/* `own` is 1 if a rank's result includes its own block. */
static struct part scan_part(MPI_Comm comm, uint64_t bytes, int own)
{
    struct communicator *group = communicator_of(comm);
    if (!group)
        return (struct part){0};
    return (struct part){group, NO_ROOT, (group->size - 1 - group->rank + own) * bytes,
                         (group->rank + own) * bytes};
}

static void list_sources(struct neighbours *found, MPI_Comm comm, int topology, int rank)
{
    size_t sources = found->source_count, dests = found->dest_count;
    int *all = found->sources = malloc((2 * sources + 2 * dests + 1) * sizeof *all);
    if (!all)
        recorder_drop_call();
    else if (topology == MPI_DIST_GRAPH)
        mpi.Dist_graph_neighbors(comm, found->source_count, all, all + sources, found->dest_count,
                                 all + 2 * sources, all + 2 * sources + dests);
    else if (topology == MPI_GRAPH)
        mpi.Graph_neighbors(comm, rank, found->source_count, all);
    else
        for (int i = 0; i < found->source_count; i += 2)
            mpi.Cart_shift(comm, i / 2, 1, &all[i], &all[i + 1]);
}

static struct neighbours find_neighbours(MPI_Comm comm, int rank)
{
    struct neighbours found = {.are_known = true};
    int topology = MPI_UNDEFINED, dimensions = 0, is_weighted;
    mpi.Topo_test(comm, &topology);
    if (topology == MPI_DIST_GRAPH) {
        mpi.Dist_graph_neighbors_count(comm, &found.source_count, &found.dest_count, &is_weighted);
    } else if (topology == MPI_GRAPH) {
        mpi.Graph_neighbors_count(comm, rank, &found.source_count);
        found.dest_count = found.source_count;
    } else if (topology == MPI_CART) {
        mpi.Cartdim_get(comm, &dimensions);
        found.dest_count = found.source_count = 2 * dimensions;
    }
    if (found.source_count > 0)
        list_sources(&found, comm, topology, rank);
    for (int i = 0; topology == MPI_CART && found.sources && i < found.source_count; i++)
        found.absent_count += found.sources[i] < 0;
    return found;
}

static inline uint64_t neighbour_bytes(const struct blocks *blocks, const struct neighbours *near,
                                       int count)
{
    if (!blocks->counts || !near->absent_count)
        return count > near->absent_count ? total_bytes(blocks, count - near->absent_count) : 0;
    uint64_t total = 0;
    for (int i = 0; i < count; i++)
        total += near->sources[i] < 0 ? 0 : block_bytes(blocks, i);
    return total;
}

static struct part neighbour_part(MPI_Comm comm, const struct blocks *sent,
                                  const struct blocks *received)
{
    struct communicator *group = communicator_of(comm);
    if (!group)
        return (struct part){0};
    struct neighbours *near = &group->neighbours;
    if (!near->are_known)
        *near = find_neighbours(comm, group->rank);
    return (struct part){group, AMONG_NEIGHBOURS, neighbour_bytes(sent, near, near->dest_count),
                         neighbour_bytes(received, near, near->source_count)};
}
