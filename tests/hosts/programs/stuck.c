/* Jobs that never end, each in a way of its own. Usage: stuck CASE */
#include "record/programs/work.h"

#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static int rank, size, data[1 << 18];

static void ring(void)
{
    MPI_Recv(data, 1, MPI_INT, (rank + 1) % size, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* ring */
}

static void head_on(void)
{
    MPI_Send(data, 1 << 18, MPI_INT, 1 - rank, 3, MPI_COMM_WORLD);
}

/* Its requests have the lowest numbers, though its records are read last. */
static void *talk_to_self(void *unused)
{
    for (int i = 0; i < 100; i++) {
        MPI_Request request;
        MPI_Irecv(data, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &request);
        MPI_Send(data + 1, 1, MPI_INT, 0, 0, MPI_COMM_SELF);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    return unused;
}

/* The ranks of the communicator run backwards. World rank 1 sends, and rank 2 never does. */
static void requests(void)
{
    MPI_Comm reversed;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    if (rank == 0) {
        pthread_t thread;
        pthread_create(&thread, NULL, talk_to_self, NULL);
        pthread_join(thread, NULL);
        MPI_Request awaited[2], other;
        MPI_Irecv(data, 1, MPI_INT, 1, 9, reversed, &other);
        MPI_Irecv(data + 1, 1, MPI_INT, 1, 5, reversed, &awaited[0]);
        MPI_Irecv(data + 2, 1, MPI_INT, 0, 5, reversed, &awaited[1]);
        MPI_Status statuses[2];
        MPI_Waitall(2, awaited, statuses);
        MPI_Wait(&other, MPI_STATUS_IGNORE);
    } else if (rank == 1) {
        MPI_Send(data, 1, MPI_INT, 2, 5, reversed);
    }
    sleep(100);
}

__attribute__((noinline)) static void spin(void)
{
    for (volatile int forever = 1; forever;)
        continue;
}

static void straggler(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1)
        spin();
    MPI_Barrier(MPI_COMM_WORLD);
}

static void started(void)
{
    MPI_Request barriers[2];
    MPI_Ibarrier(MPI_COMM_WORLD, &barriers[0]);
    if (rank == 1)
        spin();
    MPI_Ibarrier(MPI_COMM_WORLD, &barriers[1]);
    MPI_Status statuses[2];
    /* NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): it does not know MPI_Ibarrier. */
    MPI_Waitall(2, barriers, statuses);
}

static void crossed(void)
{
    if (rank == 1)
        MPI_Probe(0, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void polling(void)
{
    if (rank == 1)
        MPI_Recv(data, 1, MPI_INT, MPI_ANY_SOURCE, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Request request;
    MPI_Irecv(data, 1, MPI_INT, 1, 4, MPI_COMM_WORLD, &request);
    for (int done = 0; !done;)
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    alarm(100);
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    CASE(ring);
    CASE(head_on);
    CASE(requests);
    CASE(straggler);
    CASE(started);
    CASE(crossed);
    CASE(polling);
    MPI_Finalize();
}
