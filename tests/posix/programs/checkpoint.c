/* Rank 0 writes a checkpoint to a slow device, a named pipe, while rank 1 waits for it. */
#include "cases.h"

#include <mpi.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

static char state[1 << 20];

static void *drain(void *unused)
{
    static char block[1 << 16];
    FILE *file = fopen("checkpoint", "r");
    while (fread(block, 1, sizeof block, file))
        usleep(5000);
    fclose(file);
    return unused;
}

APART static void save(FILE *file)
{
    CHECK(fwrite(state, 1, sizeof state, file) == sizeof state); /* the slow line */
}

int main(void)
{
    int rank, level;
    pthread_t device;
    FILE *file = NULL;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) {
        CHECK(mkfifo("checkpoint", 0600) == 0 && pthread_create(&device, NULL, drain, NULL) == 0);
        file = fopen("checkpoint", "w");
    }
    for (int step = 0; step < 5; step++) {
        if (file)
            save(file);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    if (file) {
        fclose(file);
        pthread_join(device, NULL);
    }
    return MPI_Finalize();
}
