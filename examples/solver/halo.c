#include "halo.h"

#include <mpi.h>

void exchange(struct mesh *mesh)
{
    int above = mesh->rank > 0 ? mesh->rank - 1 : MPI_PROC_NULL;
    int below = mesh->rank < mesh->ranks - 1 ? mesh->rank + 1 : MPI_PROC_NULL;
    mesh_row *rows = mesh->temperature;
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Request sends[2];
    MPI_Status statuses[2];

    MPI_Isend(rows[1], PLATE_COLUMNS, MPI_DOUBLE, above, 0, world, &sends[0]);
    MPI_Isend(rows[mesh->rows], PLATE_COLUMNS, MPI_DOUBLE, below, 0, world, &sends[1]);
    MPI_Recv(rows[0], PLATE_COLUMNS, MPI_DOUBLE, above, 0, world, MPI_STATUS_IGNORE);
    MPI_Recv(rows[mesh->rows + 1], PLATE_COLUMNS, MPI_DOUBLE, below, 0, world, MPI_STATUS_IGNORE);
    MPI_Waitall(2, sends, statuses);
}
