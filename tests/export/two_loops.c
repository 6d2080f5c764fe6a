/* Each rank spends its time in another loop of one function. */
#include <mpi.h>
#include <stddef.h>

static volatile long sum;

int main(void)
{
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (long i = 0; i < 60000000L * rank; i++)
        sum += i;
    for (long i = 0; i < 30000000L * !rank; i++)
        sum ^= i;
    MPI_Finalize();
}
