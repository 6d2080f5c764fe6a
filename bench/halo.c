/* Two ranks compute a little and swap a value, for as many steps as the argument says. */
#include <mpi.h>
#include <stdlib.h>

static __attribute__((noinline)) double compute(double value, long rounds)
{
    for (long i = 0; i < rounds; i++)
        value = value * 0.999 + 1;
    return value;
}

int main(int argc, char **argv)
{
    int rank;
    double mine = 1, theirs;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    srand48(rank);
    for (long step = 0, steps = strtol(argv[1], NULL, 10); step < steps; step++) {
        MPI_Request requests[2];
        MPI_Status statuses[2];
        mine = compute(mine, lrand48() % 1000);
        MPI_Irecv(&theirs, 1, MPI_DOUBLE, !rank, 0, MPI_COMM_WORLD, &requests[0]);
        MPI_Isend(&mine, 1, MPI_DOUBLE, !rank, 0, MPI_COMM_WORLD, &requests[1]);
        MPI_Waitall(2, requests, statuses);
    }
    MPI_Finalize();
    return 0;
}
