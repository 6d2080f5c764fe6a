/* Makes MPI calls that do next to nothing, 12 frames deep, on one rank. Prints how many it made and
 * the nanoseconds that one took, for one pattern or for each in turn.
 * Usage: mpi_calls [PATTERN] */
#include "stopwatch.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* _start and libc's two, main, the descent, and the pattern. */
enum { DEPTH = 12, OTHER_FRAMES = 5, ROUNDS = 50000 };

static double out[8], in[8];

/* Each returns the number of its calls. Sizes and tags vary, as they do in real programs. */
static int blocking(int round)
{
    /* Buffered, because a standard send to oneself may wait for the receive. */
    MPI_Bsend(out, 1 + round % 8, MPI_DOUBLE, 0, round % 4, MPI_COMM_WORLD);
    MPI_Recv(in, 8, MPI_DOUBLE, 0, round % 4, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return 2;
}

static int sendrecv(int round)
{
    MPI_Sendrecv(out, 1 + round % 8, MPI_DOUBLE, 0, round % 4, in, 8, MPI_DOUBLE, 0, round % 4,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return 1;
}

static int nonblocking(int round)
{
    MPI_Request requests[2];
    MPI_Irecv(in, 8, MPI_DOUBLE, 0, round % 4, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(out, 1 + round % 8, MPI_DOUBLE, 0, round % 4, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    return 3;
}

static int collective(int round)
{
    MPI_Allreduce(out, in, 1 + round % 8, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    MPI_Bcast(in, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    return 3;
}

static int polling(int round)
{
    int found;
    MPI_Iprobe(0, round % 4, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    return 1 + found;
}

static MPI_Request unanswered, pair[2];
static MPI_Comm ring;
static MPI_Win window;

static int testing(int round)
{
    int done;
    if (round == 0)
        MPI_Irecv(in, 8, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &unanswered);
    MPI_Test(&unanswered, &done, MPI_STATUS_IGNORE);
    if (round == ROUNDS - 1) {
        MPI_Cancel(&unanswered);
        MPI_Wait(&unanswered, MPI_STATUS_IGNORE);
    }
    return 1;
}

static int persistent(int round)
{
    if (round == 0) {
        MPI_Recv_init(in, 8, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &pair[0]);
        MPI_Send_init(out, 8, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &pair[1]);
    }
    MPI_Startall(2, pair);
    MPI_Waitall(2, pair, MPI_STATUSES_IGNORE);
    return 2;
}

static int started(int round)
{
    MPI_Request request;
    MPI_Iallreduce(out, in, 1 + round % 8, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return 2;
}

static int neighbours(int round)
{
    if (round == 0)
        MPI_Cart_create(MPI_COMM_WORLD, 1, (int[]){1}, (int[]){1}, 0, &ring);
    MPI_Neighbor_alltoall(out, 1 + round % 4, MPI_DOUBLE, in, 1 + round % 4, MPI_DOUBLE, ring);
    return 1;
}

static int one_sided(int round)
{
    double *memory;
    if (round == 0)
        MPI_Win_allocate(2 * sizeof out, sizeof *out, MPI_INFO_NULL, MPI_COMM_WORLD, &memory,
                         &window);
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window);
    MPI_Put(out, 1 + round % 8, MPI_DOUBLE, 0, 0, 1 + round % 8, MPI_DOUBLE, window);
    MPI_Get(in, 1, MPI_DOUBLE, 0, 8, 1, MPI_DOUBLE, window);
    MPI_Win_unlock(0, window);
    if (round == ROUNDS - 1)
        MPI_Win_free(&window);
    return 4;
}

/* Of all rounds, so it holds the samples and the growing of the log too. */
static double elapsed_ns;

__attribute__((noinline)) static long descend(int frames, int (*pattern)(int))
{
    volatile long calls = 0; /* keeps the recursion from becoming a loop */
    if (frames > 1)
        calls = descend(frames - 1, pattern);
    if (frames == 1) {
        double begin_ns = now_ns();
        for (int round = 0; round < ROUNDS; round++)
            calls += pattern(round);
        elapsed_ns = now_ns() - begin_ns;
    }
    return calls;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        int (*run)(int);
    } patterns[] = {{"blocking", blocking},       {"sendrecv", sendrecv},
                    {"nonblocking", nonblocking}, {"collective", collective},
                    {"polling", polling},         {"testing", testing},
                    {"persistent", persistent},   {"started", started},
                    {"neighbours", neighbours},   {"one-sided", one_sided}};
    static char buffer[1 << 16];
    MPI_Init(&argc, &argv);
    MPI_Buffer_attach(buffer, sizeof buffer);
    for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++) {
        if (argc > 1 && strcmp(argv[1], patterns[i].name) != 0)
            continue;
        long calls = descend(DEPTH - OTHER_FRAMES, patterns[i].run);
        printf("%s %ld %.2f\n", patterns[i].name, calls, elapsed_ns / (double)calls);
    }
    MPI_Finalize();
    return 0;
}
