/* Heats a plate with a laser. Every rank has as many cells as the next, and yet some of them wait.
 */
#include "halo.h"
#include "mesh.h"
#include "relax.h"

#include <mpi.h>
#include <stdio.h>

enum { STEPS = 1500 };

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    struct mesh mesh;
    if (!mesh_create(&mesh, rank, ranks)) {
        fprintf(stderr, "solver: out of memory\n");
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    for (int step = 0; step < STEPS; step++) {
        refine_mesh(&mesh, step);
        exchange(&mesh);
        smooth(&mesh);
    }

    double own_heat = mesh_heat(&mesh), heat;
    MPI_Reduce(&own_heat, &heat, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("Mean temperature after %d steps: %.6f\n", STEPS,
               heat / (PLATE_ROWS * PLATE_COLUMNS));
    mesh_destroy(&mesh);
    MPI_Finalize();
    return 0;
}
