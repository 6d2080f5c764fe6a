/* Uses every way of communicating, between two ranks. It counts its own calls and bytes, and prints
 * them as "rank name count". */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MANY = 100, BLOCK = 3, MOST_NAMES = 256 };

static int rank, peer;
static int out[MANY * BLOCK], in[MANY * BLOCK];
static struct {
    const char *name;
    long count;
} tallies[MOST_NAMES];

static void tally(const char *name, long count)
{
    int i = 0;
    while (tallies[i].name && strcmp(tallies[i].name, name) != 0)
        i++;
    tallies[i].name = name;
    tallies[i].count += count;
}

#define CALL(name, ...) (tally("MPI_" #name, 1), MPI_##name(__VA_ARGS__))
#define SENT(ints) tally("bytes_sent", (ints) * (long)sizeof(int))
#define WORLD MPI_COMM_WORLD

/* A ready send needs its receive posted first. */
static MPI_Request post(int source, int tag, MPI_Comm comm)
{
    MPI_Request request;
    CALL(Irecv, in, BLOCK, MPI_INT, source, tag, comm, &request);
    CALL(Barrier, comm);
    return request;
}

#define SEND_IN_EVERY_WAY(blocking, started, persistent)                                           \
    do {                                                                                           \
        MPI_Request requests[2] = {post(peer, 1, WORLD)};                                          \
        CALL(blocking, out, BLOCK, MPI_INT, peer, 1, WORLD);                                       \
        CALL(Wait, requests, MPI_STATUS_IGNORE);                                                   \
        requests[0] = post(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD);                                    \
        CALL(started, out, BLOCK, MPI_INT, peer, 2, WORLD, &requests[1]);                          \
        CALL(Waitall, 2, requests, MPI_STATUSES_IGNORE);                                           \
        CALL(persistent, out, BLOCK, MPI_INT, peer, 3, WORLD, &requests[1]);                       \
        requests[0] = post(peer, MPI_ANY_TAG, WORLD);                                              \
        CALL(Start, &requests[1]);                                                                 \
        CALL(Waitall, 2, requests, MPI_STATUSES_IGNORE);                                           \
        CALL(Request_free, &requests[1]);                                                          \
        SENT(3 * BLOCK);                                                                           \
    } while (0)

static void send_modes(void)
{
    static char buffer[4096];
    MPI_Buffer_attach(buffer, sizeof buffer);
    SEND_IN_EVERY_WAY(Send, Isend, Send_init);
    SEND_IN_EVERY_WAY(Ssend, Issend, Ssend_init);
    SEND_IN_EVERY_WAY(Bsend, Ibsend, Bsend_init);
    SEND_IN_EVERY_WAY(Rsend, Irsend, Rsend_init);
}

static void exchange(MPI_Comm comm, int other)
{
    CALL(Sendrecv, out, 1, MPI_INT, other, 4, in, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm,
         MPI_STATUS_IGNORE);
    SENT(1);
}

/* More requests than the recorder keeps on its stack, most of which share one handle. */
static void start_many(MPI_Request requests[2 * MANY])
{
    for (int i = 0; i < MANY; i++) {
        CALL(Irecv, &in[i], 1, MPI_INT, i % 2 ? peer : MPI_ANY_SOURCE, i, WORLD, &requests[i]);
        CALL(Isend, out, 1, MPI_INT, peer, i, WORLD, &requests[MANY + i]);
        SENT(1);
    }
}

static void completions(void)
{
    MPI_Request requests[2 * MANY];
    int indices[2 * MANY], count, flag;
    start_many(requests);
    for (int i = 0; i < 2 * MANY + 1; i++)
        CALL(Waitany, 2 * MANY, requests, indices, MPI_STATUS_IGNORE);
    start_many(requests);
    for (count = 0; count != MPI_UNDEFINED;)
        CALL(Waitsome, 2 * MANY, requests, &count, indices, MPI_STATUSES_IGNORE);
    start_many(requests);
    for (count = 0; count != MPI_UNDEFINED;)
        CALL(Testsome, 2 * MANY, requests, &count, indices, MPI_STATUSES_IGNORE);
    start_many(requests);
    for (flag = 0; !flag || indices[0] != MPI_UNDEFINED;)
        CALL(Testany, 2 * MANY, requests, indices, &flag, MPI_STATUS_IGNORE);
    start_many(requests);
    for (flag = 0; !flag;)
        CALL(Testall, 2 * MANY, requests, &flag, MPI_STATUSES_IGNORE);
    start_many(requests);
    for (int i = 0; i < 2 * MANY; i++)
        for (flag = 0; !flag;)
            CALL(Test, &requests[i], &flag, MPI_STATUS_IGNORE);
}

static void persistent_pair(void)
{
    MPI_Request requests[2];
    MPI_Status statuses[2];
    CALL(Recv_init, in, 1, MPI_INT, MPI_ANY_SOURCE, 5, WORLD, &requests[0]);
    CALL(Send_init, out, 1, MPI_INT, peer, 5, WORLD, &requests[1]);
    for (int i = 0; i < 5; i++) {
        CALL(Startall, 2, requests);
        CALL(Waitall, 2, requests, statuses);
        if (statuses[0].MPI_SOURCE != peer)
            abort();
        CALL(Waitall, 2, requests, statuses);
        SENT(1);
    }
    CALL(Request_free, &requests[0]);
    CALL(Request_free, &requests[1]);
}

static void probes(void)
{
    MPI_Request requests[5];
    MPI_Message message;
    int flag = 0;
    for (int i = 0; i < 4; i++)
        CALL(Isend, out, 1, MPI_INT, peer, 6, WORLD, &requests[i]);
    SENT(4);
    CALL(Probe, MPI_ANY_SOURCE, 6, WORLD, MPI_STATUS_IGNORE);
    CALL(Recv, in, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
    while (!flag)
        CALL(Iprobe, peer, 6, WORLD, &flag, MPI_STATUS_IGNORE);
    CALL(Recv, in, 1, MPI_INT, peer, 6, WORLD, MPI_STATUS_IGNORE);
    CALL(Mprobe, MPI_ANY_SOURCE, 6, WORLD, &message, MPI_STATUS_IGNORE);
    CALL(Mrecv, in, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
    for (flag = 0; !flag;)
        CALL(Improbe, peer, MPI_ANY_TAG, WORLD, &flag, &message, MPI_STATUS_IGNORE);
    CALL(Imrecv, in, 1, MPI_INT, &message, &requests[4]);
    CALL(Waitall, 5, requests, MPI_STATUSES_IGNORE);
}

static void oddities(void)
{
    MPI_Request request;
    CALL(Irecv, in, 1, MPI_INT, peer, 7, WORLD, &request);
    CALL(Cancel, &request);
    CALL(Wait, &request, MPI_STATUS_IGNORE);
    CALL(Barrier, WORLD);

    CALL(Isend, out, 1, MPI_INT, peer, 7, WORLD, &request);
    CALL(Request_free, &request);
    CALL(Recv, in, 1, MPI_INT, peer, 7, WORLD, MPI_STATUS_IGNORE);
    SENT(1);

    CALL(Send, out, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD);
    CALL(Recv, in, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);
    CALL(Irecv, in, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &request);
    CALL(Wait, &request, MPI_STATUS_IGNORE);

    MPI_Datatype every_other;
    MPI_Type_vector(BLOCK, 1, 2, MPI_INT, &every_other);
    MPI_Type_commit(&every_other);
    CALL(Sendrecv_replace, in, 2, every_other, peer, 8, peer, 8, WORLD, MPI_STATUS_IGNORE);
    MPI_Type_free(&every_other);
    SENT(2 * BLOCK);

    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    CALL(Isend, out, 2, MPI_INT, peer, 9, WORLD, &request);
    if (CALL(Recv, in, 1, MPI_INT, peer, 9, WORLD, MPI_STATUS_IGNORE) == MPI_SUCCESS)
        abort();
    CALL(Wait, &request, MPI_STATUS_IGNORE);
    SENT(2);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
#if MPI_VERSION >= 4
    tally("MPI_Sendrecv", 1);
    MPI_Sendrecv_c(out, 1, MPI_INT, peer, 4, in, 1, MPI_INT, peer, 4, WORLD, MPI_STATUS_IGNORE);
    SENT(1);
#endif
}

static MPI_Request started;

#ifdef MPI_SESSION_NULL
#define START_TWICE(name, ...) (CALL(name, __VA_ARGS__, MPI_INFO_NULL, &started), start_twice())
static void start_twice(void)
{
    for (int i = 0; i < 2; i++) {
        CALL(Start, &started);
        CALL(Wait, &started, MPI_STATUS_IGNORE);
    }
    CALL(Request_free, &started);
}
#else
#define START_TWICE(...) (void)0
#endif

#define IN_EVERY_FORM(blocking, nonblocking, ...)                                                  \
    (CALL(blocking, __VA_ARGS__), CALL(nonblocking, __VA_ARGS__, &started),                        \
     CALL(Wait, &started, MPI_STATUS_IGNORE), START_TWICE(blocking##_init, __VA_ARGS__))

/* Arguments that MPI ignores are rubbish here, so that reading them would show. */
static void collectives(void)
{
    const int counts[] = {1, 2}, own[] = {counts[rank], counts[rank]}, places[] = {0, 8};
    const MPI_Datatype types[] = {MPI_INT, MPI_INT};
    const int *root_counts = rank ? (const int *)8 : counts;
    MPI_Datatype root_type = rank ? MPI_DATATYPE_NULL : MPI_INT;
    IN_EVERY_FORM(Bcast, Ibcast, in, 1, MPI_INT, 1, WORLD);
    IN_EVERY_FORM(Reduce, Ireduce, rank ? out : MPI_IN_PLACE, in, 1, MPI_INT, MPI_SUM, 0, WORLD);
    IN_EVERY_FORM(Gather, Igather, out, 1, MPI_INT, in, 1, root_type, 0, WORLD);
    IN_EVERY_FORM(Gatherv, Igatherv, out, counts[rank], MPI_INT, in, root_counts, places, root_type,
                  0, WORLD);
    IN_EVERY_FORM(Scatter, Iscatter, out, 1, root_type, rank ? in : MPI_IN_PLACE, 1, MPI_INT, 0,
                  WORLD);
    IN_EVERY_FORM(Scatterv, Iscatterv, out, root_counts, places, root_type, in, counts[rank],
                  MPI_INT, 0, WORLD);
    IN_EVERY_FORM(Allreduce, Iallreduce, MPI_IN_PLACE, in, 1, MPI_INT, MPI_SUM, WORLD);
    IN_EVERY_FORM(Allgather, Iallgather, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, 1, MPI_INT, WORLD);
    IN_EVERY_FORM(Allgatherv, Iallgatherv, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, counts, places,
                  MPI_INT, WORLD);
    IN_EVERY_FORM(Alltoall, Ialltoall, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, 1, MPI_INT, WORLD);
    IN_EVERY_FORM(Alltoallv, Ialltoallv, out, counts, places, MPI_INT, in, own, places, MPI_INT,
                  WORLD);
    IN_EVERY_FORM(Alltoallw, Ialltoallw, out, counts, places, types, in, own, places, types, WORLD);
    IN_EVERY_FORM(Reduce_scatter, Ireduce_scatter, out, in, counts, MPI_INT, MPI_SUM, WORLD);
    IN_EVERY_FORM(Reduce_scatter_block, Ireduce_scatter_block, out, in, 1, MPI_INT, MPI_SUM, WORLD);
    IN_EVERY_FORM(Scan, Iscan, out, in, 1, MPI_INT, MPI_SUM, WORLD);
    IN_EVERY_FORM(Exscan, Iexscan, out, in, 1, MPI_INT, MPI_SUM, WORLD);
    IN_EVERY_FORM(Barrier, Ibarrier, WORLD);

    /* On a line of two, each rank lacks one of its neighbours. */
    MPI_Comm line;
    const MPI_Aint offsets[] = {0, 32};
    CALL(Cart_create, WORLD, 1, (int[]){2}, (int[]){0}, 0, &line);
    IN_EVERY_FORM(Neighbor_allgather, Ineighbor_allgather, out, 1, MPI_INT, in, 1, MPI_INT, line);
    IN_EVERY_FORM(Neighbor_allgatherv, Ineighbor_allgatherv, out, counts[rank], MPI_INT, in, counts,
                  places, MPI_INT, line);
    IN_EVERY_FORM(Neighbor_alltoall, Ineighbor_alltoall, out, 2, MPI_INT, in, 2, MPI_INT, line);
    IN_EVERY_FORM(Neighbor_alltoallv, Ineighbor_alltoallv, out, own, places, MPI_INT, in, counts,
                  places, MPI_INT, line);
    IN_EVERY_FORM(Neighbor_alltoallw, Ineighbor_alltoallw, out, own, offsets, types, in, counts,
                  offsets, types, line);
    CALL(Comm_free, &line);
}

#define PUT(ints) tally("bytes_put", (ints) * (long)sizeof(int))
#define GOT(ints) tally("bytes_get", (ints) * (long)sizeof(int))

static void transfer_in_every_way(MPI_Win window)
{
    MPI_Request requests[4];
    CALL(Put, out, 2, MPI_INT, peer, 0, 2, MPI_INT, window);
    CALL(Put, out, 2, MPI_INT, MPI_PROC_NULL, 0, 2, MPI_INT, window);
    CALL(Get, in, 3, MPI_INT, peer, 2, 3, MPI_INT, window);
    CALL(Accumulate, out, 1, MPI_INT, peer, 5, 1, MPI_INT, MPI_SUM, window);
    CALL(Get_accumulate, out, 2, MPI_INT, &in[3], 2, MPI_INT, peer, 6, 2, MPI_INT, MPI_SUM, window);
    CALL(Fetch_and_op, NULL, &in[5], MPI_INT, peer, 8, MPI_NO_OP, window);
    CALL(Compare_and_swap, out, &out[1], &in[6], MPI_INT, peer, 9, window);
    PUT(2 + 1 + 2 + 2), GOT(3 + 2 + 1 + 1);
    CALL(Rput, out, 1, MPI_INT, peer, 10, 1, MPI_INT, window, &requests[0]);
    CALL(Rget, &in[7], 2, MPI_INT, peer, 11, 2, MPI_INT, window, &requests[1]);
    CALL(Raccumulate, out, 1, MPI_INT, peer, 13, 1, MPI_INT, MPI_SUM, window, &requests[2]);
    CALL(Rget_accumulate, out, 1, MPI_INT, &in[9], 1, MPI_INT, peer, 14, 1, MPI_INT, MPI_SUM,
         window, &requests[3]);
    CALL(Waitall, 4, requests, MPI_STATUSES_IGNORE);
    PUT(1 + 1 + 1), GOT(2 + 1);
}

static void windows(void)
{
    MPI_Win window;
    int *memory;
    CALL(Win_allocate_shared, 64, sizeof(int), MPI_INFO_NULL, WORLD, &memory, &window);
    CALL(Win_lock_all, 0, window);
    transfer_in_every_way(window);
    CALL(Win_flush_local, peer, window);
    CALL(Win_flush_local_all, window);
    CALL(Win_flush_all, window);
    CALL(Win_sync, window);
    CALL(Win_unlock_all, window);
    CALL(Win_free, &window);
}

static void files(void)
{
    MPI_File file;
    MPI_Request request;
    CALL(File_open, WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    CALL(File_write_at_all, file, 100L * rank, out, 5, MPI_INT, MPI_STATUS_IGNORE);
    CALL(File_iwrite_at, file, 100L * rank + 20, out, 3, MPI_INT, &request);
    CALL(Wait, &request, MPI_STATUS_IGNORE);
    CALL(File_sync, file);
    CALL(File_seek, file, 100L * rank, MPI_SEEK_SET);
    CALL(File_read_all_begin, file, in, 2, MPI_INT);
    CALL(File_read_all_end, file, in, MPI_STATUS_IGNORE);
    CALL(File_read, file, in, 4, MPI_INT, MPI_STATUS_IGNORE);
    CALL(File_close, &file);
    tally("io_bytes_written", (5 + 3) * sizeof(int));
    tally("io_bytes_read", (2 + 4) * sizeof(int));
}

#ifdef MPI_SESSION_NULL
static void newer_messages(void)
{
    MPI_Request request;
    CALL(Isendrecv, out, 2, MPI_INT, peer, 11, in, 2, MPI_INT, peer, 11, WORLD, &request);
    CALL(Wait, &request, MPI_STATUS_IGNORE);
    CALL(Isendrecv_replace, in, 1, MPI_INT, peer, 12, peer, 12, WORLD, &request);
    CALL(Wait, &request, MPI_STATUS_IGNORE);
    SENT(3);

    if (rank)
        CALL(Psend_init, out, 1, 2, MPI_INT, peer, 13, WORLD, MPI_INFO_NULL, &request);
    else
        CALL(Precv_init, in, 1, 2, MPI_INT, peer, 13, WORLD, MPI_INFO_NULL, &request);
    CALL(Start, &request);
    if (rank) {
        CALL(Pready, 0, request);
        SENT(2);
    }
    for (int flag = rank; !flag;)
        CALL(Parrived, request, 0, &flag);
    CALL(Wait, &request, MPI_STATUS_IGNORE);
    CALL(Request_free, &request);
}
#endif

static void use_and_free(MPI_Comm *comm)
{
    int own_rank, size, is_inter;
    MPI_Comm_rank(*comm, &own_rank);
    MPI_Comm_size(*comm, &size);
    MPI_Comm_test_inter(*comm, &is_inter);
    exchange(*comm, is_inter ? 0 : size - 1 - own_rank);
    CALL(Barrier, *comm);
    CALL(Comm_free, comm);
}

static void communicators(void)
{
    MPI_Comm comm, other;
    MPI_Group world, reversed;
    MPI_Request request;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 2, (int[]){1, 0}, &reversed);

    /* The ranks use these two in opposite orders, so mixing them up leaves messages unmatched. */
    CALL(Comm_dup, WORLD, &comm);
    CALL(Comm_dup_with_info, WORLD, MPI_INFO_NULL, &other);
    CALL(Isend, out, 1, MPI_INT, peer, 10, rank ? comm : other, &request);
    CALL(Recv, in, 1, MPI_INT, peer, 10, rank ? other : comm, MPI_STATUS_IGNORE);
    CALL(Wait, &request, MPI_STATUS_IGNORE);
    SENT(1);
    use_and_free(&comm);
    use_and_free(&other);

    CALL(Comm_idup, WORLD, &comm, &request);
    CALL(Wait, &request, MPI_STATUS_IGNORE);
    use_and_free(&comm);
    CALL(Comm_split, WORLD, 0, -rank, &comm);
    use_and_free(&comm);
    CALL(Comm_split, WORLD, rank ? MPI_UNDEFINED : 0, 0, &comm);
    if (comm != MPI_COMM_NULL)
        use_and_free(&comm);
    CALL(Comm_split_type, WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comm);
    use_and_free(&comm);
    CALL(Comm_create, WORLD, reversed, &comm);
    use_and_free(&comm);
    CALL(Comm_create_group, WORLD, reversed, 0, &comm);
    use_and_free(&comm);
    CALL(Cart_create, WORLD, 2, (int[]){2, 1}, (int[]){1, 1}, 0, &comm);
    CALL(Cart_sub, comm, (int[]){1, 0}, &other);
    use_and_free(&comm);
    use_and_free(&other);
    CALL(Graph_create, WORLD, 2, (int[]){1, 2}, (int[]){1, 0}, 0, &comm);
    use_and_free(&comm);
    CALL(Dist_graph_create_adjacent, WORLD, 1, &peer, &peer, 1, &peer, &peer, MPI_INFO_NULL, 0,
         &comm);
    use_and_free(&comm);
    CALL(Intercomm_create, MPI_COMM_SELF, 0, WORLD, peer, 0, &comm);
    CALL(Bcast, in, 1, MPI_INT, rank ? 0 : MPI_ROOT, comm);
    CALL(Intercomm_merge, comm, peer, &other);
    use_and_free(&comm);
    use_and_free(&other);
    exchange(MPI_COMM_SELF, 0);
}

int main(int argc, char **argv)
{
    CALL(Init, &argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    peer = 1 - rank;
    send_modes();
    completions();
    persistent_pair();
    probes();
    oddities();
    collectives();
    communicators();
    windows();
    files();
#ifdef MPI_SESSION_NULL
    newer_messages();
#endif
    tally("MPI_Finalize", 1);
    MPI_Finalize();
    for (int i = 0; tallies[i].name; i++) {
        printf("%d %s %ld\n", rank, tallies[i].name, tallies[i].count);
        fflush(stdout);
    }
    return 0;
}
