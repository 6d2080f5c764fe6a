/* Each kind of wait in turn, on two ranks. Rank 1 is late, and rank 0 times the call that waits. */
#include "known.h"

enum { ROUNDS = 20, LATE_MS = 10, TOO_LARGE_TO_BUFFER = 1 << 15 };

static int in[TOO_LARGE_TO_BUFFER], out[TOO_LARGE_TO_BUFFER];
static MPI_Comm reversed, duplicate;

NOINLINE static void dawdle(void)
{
    if (rank == 1)
        WORK(LATE_MS);
}

static void late_sender(void)
{
    dawdle();
    if (rank == 0)
        TIMED(MPI_Recv(in, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    else
        TIMED(MPI_Send(out, 1, MPI_INT, 0, 0, MPI_COMM_WORLD));
}

static void wildcards(void)
{
    static int tag;
    dawdle();
    if (rank == 0)
        TIMED(MPI_Recv(in, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD,
                       MPI_STATUS_IGNORE));
    else
        TIMED(MPI_Send(out, 1, MPI_INT, 0, ++tag, MPI_COMM_WORLD));
}

static void send_and_receive(void)
{
    dawdle();
    TIMED(MPI_Sendrecv(out, 1, MPI_INT, !rank, 0, in, 1, MPI_INT, !rank, 0, MPI_COMM_WORLD,
                       MPI_STATUS_IGNORE));
}

static void nonblocking_wildcards(void)
{
    MPI_Request request;
    dawdle();
    if (rank == 0)
        MPI_Irecv(in, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
    else
        MPI_Isend(out, 1, MPI_INT, 0, 7, MPI_COMM_WORLD, &request);
    TIMED(MPI_Wait(&request, MPI_STATUS_IGNORE));
}

/* Two messages are late at once, which is still one wait. */
static void wait_for_all(void)
{
    MPI_Request requests[4];
    MPI_Status statuses[4];
    MPI_Irecv(&in[0], 1, MPI_INT, !rank, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(&in[1], 1, MPI_INT, !rank, 1, MPI_COMM_WORLD, &requests[1]);
    dawdle();
    MPI_Isend(out, 1, MPI_INT, !rank, 1, MPI_COMM_WORLD, &requests[2]);
    MPI_Isend(out, 1, MPI_INT, !rank, 0, MPI_COMM_WORLD, &requests[3]);
    TIMED(MPI_Waitall(4, requests, statuses));
}

static void split_communicator(void)
{
    dawdle();
    if (rank == 0)
        TIMED(MPI_Recv(in, 1, MPI_INT, 0, 0, reversed, MPI_STATUS_IGNORE));
    else
        TIMED(MPI_Send(out, 1, MPI_INT, 1, 0, reversed));
}

/* Only the communicator tells the late message from the early one. */
static void duplicated_communicator(void)
{
    if (rank == 0) {
        TIMED(MPI_Recv(in, 1, MPI_INT, 1, 0, duplicate, MPI_STATUS_IGNORE));
        MPI_Recv(in, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else {
        MPI_Request early;
        MPI_Isend(out, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &early);
        dawdle();
        TIMED(MPI_Send(out, 1, MPI_INT, 0, 0, duplicate));
        MPI_Wait(&early, MPI_STATUS_IGNORE);
    }
    KEEP_FRAME();
}

static void synchronous_send(void)
{
    dawdle();
    if (rank == 0)
        TIMED(MPI_Ssend(out, 1, MPI_INT, 1, 0, MPI_COMM_WORLD));
    else
        TIMED(MPI_Recv(in, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
}

static void large_send(void)
{
    dawdle();
    if (rank == 0)
        TIMED(MPI_Send(out, TOO_LARGE_TO_BUFFER, MPI_INT, 1, 0, MPI_COMM_WORLD));
    else
        TIMED(MPI_Recv(in, TOO_LARGE_TO_BUFFER, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
}

static void nonblocking_send(void)
{
    MPI_Request request;
    dawdle();
    if (rank == 0)
        MPI_Issend(out, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
    else
        MPI_Irecv(in, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
    TIMED(MPI_Wait(&request, MPI_STATUS_IGNORE));
}

static void barrier(void)
{
    dawdle();
    TIMED(MPI_Barrier(MPI_COMM_WORLD));
}

static void all_reduce(void)
{
    dawdle();
    TIMED(MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, duplicate));
}

static void all_to_all(void)
{
    dawdle();
    TIMED(MPI_Alltoall(out, 1, MPI_INT, in, 1, MPI_INT, MPI_COMM_WORLD));
}

static void broadcast(void)
{
    dawdle();
    TIMED(MPI_Bcast(in, 1, MPI_INT, 0, reversed));
}

static void reduce(void)
{
    dawdle();
    TIMED(MPI_Reduce(out, in, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD));
}

NOINLINE static void play(void (*scene)(void), const char *name)
{
    MPI_Barrier(MPI_COMM_WORLD);
    for (int round = 0; round < ROUNDS; round++)
        scene();
    print_stopwatch(name);
}

#define PLAY(scene) play(scene, #scene)

int main(void)
{
    begin_program();
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    MPI_Comm_dup(MPI_COMM_WORLD, &duplicate);
    PLAY(late_sender);
    PLAY(wildcards);
    PLAY(send_and_receive);
    PLAY(nonblocking_wildcards);
    PLAY(wait_for_all);
    PLAY(split_communicator);
    PLAY(duplicated_communicator);
    PLAY(synchronous_send);
    PLAY(large_send);
    PLAY(nonblocking_send);
    PLAY(barrier);
    PLAY(all_reduce);
    PLAY(all_to_all);
    PLAY(broadcast);
    PLAY(reduce);
    MPI_Comm_free(&reversed);
    MPI_Comm_free(&duplicate);
    end_program();
    return 0;
}
