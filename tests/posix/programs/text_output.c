/* Rank 0 keeps rank 1 waiting: it runs the command that it is given, or else prints numbers, in a
 * flood of quick writes from two places, ROWS at each step. */
#include "cases.h"

#include <fcntl.h>
#include <mpi.h>
#include <unistd.h>

#ifndef ROWS
#define ROWS 4000
#endif

static char text[1000];

APART static size_t format_row(void)
{
    size_t length = 0;
    for (int i = 0; i < 30; i++)
        length += snprintf(text + length, sizeof text - length, "%.15e ", i / 7.0);
    return length;
}

APART static void print_numbers(int file)
{
    for (int row = 0; row < ROWS; row++) {
        CHECK(write(file, text, format_row()) > 0);
        if (row % 250 == 249 || row == ROWS - 1)
            CHECK(write(file, "\n", 1) == 1);
    }
}

int main(int argc, char **argv)
{
    int rank, file = open("/dev/null", O_WRONLY);
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < (argc > 1 ? 15 : 60000 / ROWS); step++) {
        if (rank == 0 && argc > 1)
            CHECK(system(argv[1]) == 0);
        else if (rank == 0)
            print_numbers(file);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
