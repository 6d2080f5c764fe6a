/* Two ranks that stop and start at different places among their messages. */
#include <mpi.h>
#include <nacre/nacre.h>
#include <string.h>

enum { NAP_US = 50000, MANY = 30000 };

static int rank;

/* In each of three ways. */
static void pass_messages(int rounds)
{
    for (int i = 0; i < 3 * rounds; i++) {
        int data = 0;
        MPI_Request request;
        if (rank == 0) {
            MPI_Isend(&data, 1, MPI_INT, 1, 5, MPI_COMM_WORLD, &request);
            MPI_Wait(&request, MPI_STATUS_IGNORE);
        } else if (i % 3) {
            MPI_Irecv(&data, 1, MPI_INT, i % 3 == 1 ? MPI_ANY_SOURCE : 0, 5, MPI_COMM_WORLD,
                      &request);
            MPI_Wait(&request, MPI_STATUS_IGNORE);
        } else {
            MPI_Recv(&data, 1, MPI_INT, 0, 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
    }
}

__attribute__((noinline)) static void late_message(void)
{
    int data[25] = {0};
    if (rank == 0) {
        usleep(NAP_US);
        MPI_Send(data, 25, MPI_INT, 1, 5, MPI_COMM_WORLD);
    } else {
        MPI_Recv(data, 25, MPI_INT, 0, 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

__attribute__((noinline)) static void late_barrier(MPI_Comm comm)
{
    if (rank == 0)
        usleep(NAP_US);
    MPI_Barrier(comm);
}

/* The receive is posted while stopped, and finishes after the start. */
__attribute__((noinline)) static void across_edge(void)
{
    int data[10] = {0};
    MPI_Request request;
    if (rank == 0) {
        MPI_Send(data, 10, MPI_INT, 1, 5, MPI_COMM_WORLD);
        return;
    }
    nacre_stop();
    MPI_Irecv(data, 10, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
    nacre_start();
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* Rank `first` starts earlier than the other. */
static void uneven(int first)
{
    MPI_Comm comm;
    nacre_stop();
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    pass_messages(MANY / 3);
    MPI_Barrier(comm);
    if (rank == first)
        nacre_start();
    pass_messages(2);
    MPI_Request request;
    MPI_Ibarrier(comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE); /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker) */
    MPI_Barrier(comm);
    nacre_start();
    across_edge();
    MPI_Barrier(comm);
    late_message();
    late_barrier(comm);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (strcmp(argv[1], "uneven") == 0) {
        uneven(0);
        uneven(1);
    } else {
        pass_messages(MANY / 3);
        MPI_Barrier(MPI_COMM_WORLD);
        late_barrier(MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}
