/* Steps of three functions and an exchange. Each takes a fixed CPU time, wherever it runs. Prints
 * each rank's host and the time that it waited. Usage: steps STEPS LENGTH [SCENE]
 *   culprit   rank 1 spends more in `adapt`
 *   slow      every function takes twice as long on the host named "b"
 *   late      rank 1 sleeps before each exchange */
#include "record/programs/work.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

DEFINE_WORK(assemble, 0.13)
DEFINE_WORK(solve, 0.17)
DEFINE_WORK(adapt, 0.07)

static void repeat(void (*work)(void), long count)
{
    while (count-- > 0)
        work();
}

static double exchange(int rank, int size)
{
    int in, out = rank;
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Irecv(&in, 1, MPI_INT, (rank + 1) % size, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(&out, 1, MPI_INT, (rank + size - 1) % size, 0, MPI_COMM_WORLD, &requests[1]);
    double start = MPI_Wtime();
    MPI_Waitall(2, requests, statuses);
    return MPI_Wtime() - start;
}

int main(int argc, char **argv)
{
    int rank, size;
    char host[256] = "";
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    gethostname(host, sizeof host - 1);
    const char *scene = argc > 3 ? argv[3] : "", *mark = getenv("MARK");
    long length = strtol(argv[2], NULL, 10) * (strcmp(scene, "slow") == 0 && *host == 'b' ? 2 : 1);
    double waited = 0;
    MPI_Barrier(MPI_COMM_WORLD);
    for (long step = strtol(argv[1], NULL, 10); step > 0; step--) {
        repeat(assemble, length);
        repeat(solve, length);
        repeat(adapt, rank == 1 && strcmp(scene, "culprit") == 0 ? 6 * length : length);
        if (rank == 1 && strcmp(scene, "late") == 0)
            usleep(100000);
        waited += exchange(rank, size);
    }
    dprintf(STDOUT_FILENO, "%d %s %f %s\n", rank, host, waited, mark ? mark : "-");
    MPI_Finalize();
}
