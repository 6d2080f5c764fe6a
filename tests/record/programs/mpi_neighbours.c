/* Three ranks, of which only rank 1 sends, and only to rank 0. Rank 2 comes last. */
#include <mpi.h>
#include <unistd.h>

__attribute__((noinline)) static void nap(int rank)
{
    usleep(rank * 200000);
}

int main(int argc, char **argv)
{
    int rank, out = 0, in, weight = 1;
    MPI_Comm graph;
    MPI_Request request;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, rank == 0, (int[]){1}, &weight, rank == 1,
                                   (int[]){0}, &weight, MPI_INFO_NULL, 0, &graph);
    nap(rank);
    MPI_Ineighbor_alltoall(&out, 1, MPI_INT, &in, 1, MPI_INT, graph, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
