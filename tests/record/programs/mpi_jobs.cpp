// A C++ program for two ranks or more; or for one, with the argument "spawn".
#include <mpi.h>
#include <unistd.h>

#include <cstdio>
#include <string>

namespace job
{

// Rank 1 is late for rank 0, and then for everyone.
__attribute__((noinline)) static void keep_waiting(int rank)
{
    int number = rank;
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1) {
        usleep(200000);
        MPI_Send(&number, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
        usleep(200000);
    } else if (rank == 0) {
        MPI_Recv(&number, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Allreduce(MPI_IN_PLACE, &number, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    std::printf("%d\n", number);
}

// The parent and its child have the same rank, each in a world of its own.
__attribute__((noinline)) static void spawn(const char *program)
{
    MPI_Comm other;
    MPI_Comm_get_parent(&other);
    int number = 7;
    if (other == MPI_COMM_NULL) {
        std::string word = "spawn";
        char *arguments[] = {&word[0], nullptr};
        MPI_Comm_spawn(program, arguments, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other,
                       MPI_ERRCODES_IGNORE);
        MPI_Send(&number, 1, MPI_INT, 0, 0, other);
    } else {
        MPI_Recv(&number, 1, MPI_INT, 0, 0, other, MPI_STATUS_IGNORE);
        std::printf("%d\n", number);
    }
    MPI_Barrier(other);
    MPI_Comm_disconnect(&other);
}

} // namespace job

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (argc > 1 && std::string(argv[1]) == "spawn")
        job::spawn(argv[0]);
    else
        job::keep_waiting(rank);
    return MPI_Finalize();
}
