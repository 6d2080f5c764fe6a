/* Rank 2 waits for rank 1, which is late only because it waits for rank 0. Rank 0 sleeps, so two
 * cores are enough. */
#include "known.h"

#include <unistd.h>

enum { ROUNDS = 30, LATE_MS = 40 };

NOINLINE static void read_input(void)
{
    usleep(1000 * LATE_MS);
    KEEP_FRAME();
}

NOINLINE static void transform(void)
{
    WORK(1);
}

int main(void)
{
    begin_program();
    for (int round = 0, value = 0; round < ROUNDS; round++) {
        if (rank == 0)
            read_input();
        else
            TIMED(MPI_Recv(&value, 1, MPI_INT, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
        transform();
        if (rank < 2)
            MPI_Send(&value, 1, MPI_INT, rank + 1, 0, MPI_COMM_WORLD);
    }
    print_stopwatch("waited");
    end_program();
    return 0;
}
