/* MPI programs that are large in one way each. Usage: extreme_ranks SHAPE SIZE */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int rank, size;

static __attribute__((noinline)) void step(MPI_Comm communicator, useconds_t pause_us)
{
    double mine = rank, theirs;
    if (pause_us)
        usleep(pause_us);
    MPI_Sendrecv(&mine, 1, MPI_DOUBLE, (rank + 1) % size, 0, &theirs, 1, MPI_DOUBLE,
                 (rank + size - 1) % size, 0, communicator, MPI_STATUS_IGNORE);
    MPI_Allreduce(&mine, &theirs, 1, MPI_DOUBLE, MPI_SUM, communicator);
}

/* Calls come steadily, and the processors are nearly idle. */
static void seconds(long count)
{
    double end = MPI_Wtime() + (double)count;
    for (int goes_on = 1; goes_on; MPI_Bcast(&goes_on, 1, MPI_INT, 0, MPI_COMM_WORLD)) {
        usleep(10000);
        for (int i = 0; i < 10; i++)
            step(MPI_COMM_WORLD, 0);
        goes_on = MPI_Wtime() < end;
    }
}

static void steps(long count)
{
    for (long i = 0; i < count; i++)
        step(MPI_COMM_WORLD, 1 + rank);
}

static void communicators(long count)
{
    for (long i = 0; i < count; i++) {
        MPI_Comm copy;
        MPI_Comm_dup(MPI_COMM_WORLD, &copy);
        step(copy, i % size == rank);
        MPI_Comm_free(&copy);
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(long);
    } shapes[] = {{"seconds", seconds}, {"steps", steps}, {"communicators", communicators}};
    for (size_t i = 0; argc == 3 && i < sizeof shapes / sizeof *shapes; i++)
        if (strcmp(argv[1], shapes[i].name) == 0) {
            MPI_Init(&argc, &argv);
            MPI_Comm_rank(MPI_COMM_WORLD, &rank);
            MPI_Comm_size(MPI_COMM_WORLD, &size);
            shapes[i].run(strtol(argv[2], NULL, 10));
            return MPI_Finalize();
        }
    fputs("Usage: extreme_ranks SHAPE SIZE\n", stderr);
    return 2;
}
