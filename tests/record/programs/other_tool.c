/* Another profiling tool, which counts calls of MPI_Isend. */
#include <mpi.h>
#include <stdio.h>

int MPI_Isend(const void *buffer, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    puts("the other tool saw a send");
    return PMPI_Isend(buffer, count, type, dest, tag, comm, request);
}
