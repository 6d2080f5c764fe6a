/* Rank 1 computes, and then all ranks meet: on an inter-communicator if the first argument says so,
 * and as many times as the second says. An "abandoned" rank hangs, until another thread ends it. */
#include "../cpu_time.h"

#include <mpi.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The program's own, in spite of its name. */
static __attribute__((noinline)) void MPI_pack_halo(void)
{
    for (volatile int i = 0; i < 1000000; i++)
        continue;
}

static void *give_up(void *unused)
{
    (void)unused;
    usleep(300000);
    _exit(1);
}

int main(int argc, char **argv)
{
    int rank, sum;
    MPI_Comm all = MPI_COMM_WORLD;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (strcmp(argv[1], "abandoned") == 0 &&
        pthread_create(&(pthread_t){0}, NULL, give_up, NULL) == 0)
        MPI_Recv(&sum, 1, MPI_INT, rank, 0, all, MPI_STATUS_IGNORE);
    if (strcmp(argv[1], "inter") == 0)
        MPI_Intercomm_create(MPI_COMM_SELF, 0, MPI_COMM_WORLD, !rank, 0, &all);
    FOR_CPU_SECONDS (rank == 1 ? 0.25 : 0)
        MPI_pack_halo();
    for (long i = strtol(argv[2], NULL, 10); i > 0; i--)
        MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, all);
    MPI_Finalize();
    return 0;
}
