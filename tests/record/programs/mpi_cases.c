/* Small MPI programs for two ranks. The argument names the case. Built as a library, `run` is its
 * entry. */
#include "../../../include/nacre/nacre.h"
#include "work.h"

#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

DEFINE_WORK(work, 100)

enum { THREADS = 3, THREAD_ROUNDS = 30, ROUNDS = 300 };

static int rank, peer;

__attribute__((noinline)) static int exchange(int tag)
{
    int in;
    MPI_Request requests[2];
    MPI_Irecv(&in, 1, MPI_INT, MPI_ANY_SOURCE, tag, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(&rank, 1, MPI_INT, peer, tag, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    return in;
}

static void simple(void)
{
    work();
    printf("%d\n", exchange(0) + rank);
}

static void *exchange_often(void *tag)
{
    for (int i = 0; i < THREAD_ROUNDS; i++)
        exchange((int)(long)tag);
    return NULL;
}

static void threads(void)
{
    pthread_t handles[THREADS];
    for (long i = 0; i < THREADS; i++)
        pthread_create(&handles[i], NULL, exchange_often, (void *)i);
    for (int i = 0; i < THREADS; i++)
        pthread_join(handles[i], NULL);
}

/* The two callers have frames of one size, so only their return addresses tell them apart. */
static volatile int sink;
#define DEFINE_CALLER(name, tag)                                                                   \
    __attribute__((noinline)) static void name(void)                                               \
    {                                                                                              \
        sink = exchange(tag);                                                                      \
    }
DEFINE_CALLER(from_left, 1)
DEFINE_CALLER(from_right, 2)

static void two_callers(void)
{
    for (int i = 0; i < ROUNDS; i++)
        (i % 3 ? from_left : from_right)();
}

/* Rank 0 polls from two sites in turn, and prints how often. */
static void polling(void)
{
    int in, found = 0, done = 0;
    long count = 0;
    MPI_Request request;
    if (rank == 0) {
        MPI_Irecv(&in, 1, MPI_INT, peer, 0, MPI_COMM_WORLD, &request);
        for (; !done; count++) {
            if (count == 200000)
                MPI_Send(&rank, 1, MPI_INT, peer, 0, MPI_COMM_WORLD);
            MPI_Iprobe(peer, 1, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        }
        printf("%ld\n", count);
    } else {
        MPI_Recv(&in, 1, MPI_INT, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Send(&rank, 1, MPI_INT, peer, 0, MPI_COMM_WORLD);
    }
}

static void many_calls(void)
{
    for (int i = 0; i < 400000; i++)
        MPI_Barrier(MPI_COMM_SELF);
    work();
}

/* Every call here is refused, on rank 1 alone. */
static void blunder(MPI_Win window)
{
    int in, refused = 0;
    MPI_Request request;
    refused += !!MPI_Send(&rank, -1, MPI_INT, peer, 0, MPI_COMM_WORLD);
    refused += !!MPI_Isend(&rank, 1, MPI_DATATYPE_NULL, peer, 0, MPI_COMM_WORLD, &request);
    refused += !!MPI_Irecv(&in, -1, MPI_INT, peer, 0, MPI_COMM_WORLD, &request);
    refused += !!MPI_Sendrecv(&rank, 1, MPI_INT, peer, 0, &in, 1, MPI_INT, 99, 0, MPI_COMM_WORLD,
                              MPI_STATUS_IGNORE);
    refused += !!MPI_Allreduce(&rank, &in, 1, MPI_INT, MPI_OP_NULL, MPI_COMM_WORLD);
    refused += !!MPI_Iallreduce(&rank, &in, 1, MPI_INT, MPI_OP_NULL, MPI_COMM_WORLD, &request);
    refused += !!MPI_Put(&rank, 1, MPI_INT, 99, 0, 1, MPI_INT, window);
    printf("%d\n", refused);
}

/* After the blunders, of which some are made while stopped, rank 1 is late twice. */
static void failing(void)
{
    int in, *memory;
    MPI_Win window;
    MPI_Win_allocate(sizeof in, sizeof in, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
    MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    if (rank == 1) {
        blunder(window);
        nacre_stop();
        blunder(window);
        nacre_start();
        usleep(200000);
    }
    exchange(0);
    usleep(rank * 200000);
    MPI_Allreduce(&rank, &in, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Win_free(&window);
}

/* Each rank prints its pid once it has worked, and then waits for a message that never comes. */
static void hang(void)
{
    int in;
    simple();
    printf("pid %d\n", getpid());
    fflush(stdout);
    MPI_Recv(&in, 1, MPI_INT, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Only MPI 4 has it, and mpi4py asks in this way. */
extern char newer_function[] __asm__("MPI_Send_c") __attribute__((weak));

static void looking(void)
{
    printf("%d\n", (newer_function != NULL) == (MPI_VERSION >= 4));
}

static void aborting(void)
{
    simple();
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Abort(MPI_COMM_WORLD, 5);
}

int run(int argc, char **argv);
int run(int argc, char **argv)
{
    int provided, is_threaded = argc > 1 && strcmp(argv[1], "threads") == 0;
    MPI_Init_thread(NULL, NULL, is_threaded ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    peer = 1 - rank;
    CASE(simple);
    CASE(threads);
    CASE(two_callers);
    CASE(polling);
    CASE(many_calls);
    CASE(failing);
    CASE(hang);
    CASE(looking);
    CASE(aborting);
    return MPI_Finalize();
}

int main(int argc, char **argv)
{
    return run(argc, argv);
}
