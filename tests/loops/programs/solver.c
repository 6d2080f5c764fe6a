/* Rank 1 does more in one loop of an inlined function, and the others wait. With an argument, it
 * goes on until that file exists. The comments mean what they do in nests.c. */
#include "../../cpu_time.h"

#include <mpi.h>
#include <unistd.h>

static volatile double sink;

static inline __attribute__((always_inline)) void relax(int cells)
{
    for (int i = 0; i < cells; i++) /* loop cells */
        sink = sink * 0.5 + i;      /* in cells */
}

__attribute__((noinline)) static void solve(int cells, double seconds)
{
    FOR_CPU_SECONDS (seconds) /* loop sweeps */
        relax(cells);         /* in sweeps */
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < 5 || (argc > 1 && access(argv[1], F_OK)); step++) { /* loop steps */
        solve(50000 + argc, rank ? 0.06 : 0.01);                                  /* in steps */
        MPI_Barrier(MPI_COMM_WORLD);                                              /* in steps */
    }
    return MPI_Finalize();
}
