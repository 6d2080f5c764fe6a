/* Rank 1 does more in one loop of an inlined function, and the others wait. With an argument, it
 * goes on until that file exists. The comments mean what they do in nests.c. */
#include <mpi.h>
#include <time.h>
#include <unistd.h>

static volatile double sink;

static double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static inline __attribute__((always_inline)) void relax(int cells)
{
    for (int i = 0; i < cells; i++) /* loop cells */
        sink = sink * 0.5 + i;      /* in cells */
}

__attribute__((noinline)) static void solve(int cells, double until)
{
    while (cpu_seconds() < until) /* loop sweeps */
        relax(cells);             /* in sweeps */
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < 5 || (argc > 1 && access(argv[1], F_OK)); step++) { /* loop steps */
        solve(50000 + argc, cpu_seconds() + (rank ? 0.06 : 0.01));                /* in steps */
        MPI_Barrier(MPI_COMM_WORLD);                                              /* in steps */
    }
    return MPI_Finalize();
}
