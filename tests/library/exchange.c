/* Rank 0 computes, and sends 24 bytes to rank 1. */
#include "../cpu_time.h"

#include <mpi.h>

int main(int argc, char **argv)
{
    int rank;
    double values[3] = {0};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) {
        FOR_CPU_SECONDS (0.1)
            values[0]++;
        MPI_Send(values, 3, MPI_DOUBLE, 1, 5, MPI_COMM_WORLD);
    } else {
        MPI_Recv(values, 3, MPI_DOUBLE, 0, 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Finalize();
    return 0;
}
