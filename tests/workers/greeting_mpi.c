/* Stands in front of an MPI's library, and says that it is used. */
#include <mpi.h>
#include <stdio.h>

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    fputs("the launcher's MPI\n", stderr);
    return PMPI_Init_thread(argc, argv, required, provided);
}
