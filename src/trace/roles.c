#include "trace/roles.h"

#include "base/memory.h"

#include <string.h>

static const struct {
    const char *function;
    enum role role;
} roles[] = {
    {"MPI_Init", ROLE_INIT},
    {"MPI_Init_thread", ROLE_INIT},
    {"MPI_Finalize", ROLE_FINALIZE},
    {"MPI_Send", ROLE_SEND},
    {"MPI_Ssend", ROLE_SEND},
    {"MPI_Wait", ROLE_WAIT_ONE},
    {"MPI_Waitany", ROLE_WAIT_ONE},
    {"MPI_Waitall", ROLE_WAIT_MANY},
    {"MPI_Waitsome", ROLE_WAIT_MANY},
    {"MPI_Test", ROLE_TEST},
    {"MPI_Testany", ROLE_TEST},
    {"MPI_Testall", ROLE_TEST},
    {"MPI_Testsome", ROLE_TEST},
    {"MPI_Probe", ROLE_PROBE},
    {"MPI_Barrier", ROLE_BARRIER},
    {"MPI_Allreduce", ROLE_N_TO_N},
    {"MPI_Allgather", ROLE_N_TO_N},
    {"MPI_Allgatherv", ROLE_N_TO_N},
    {"MPI_Alltoall", ROLE_N_TO_N},
    {"MPI_Alltoallv", ROLE_N_TO_N},
    {"MPI_Alltoallw", ROLE_N_TO_N},
    {"MPI_Reduce_scatter", ROLE_N_TO_N},
    {"MPI_Reduce_scatter_block", ROLE_N_TO_N},
    {"MPI_Bcast", ROLE_ONE_TO_N},
    {"MPI_Scatter", ROLE_ONE_TO_N},
    {"MPI_Scatterv", ROLE_ONE_TO_N},
    {"MPI_Reduce", ROLE_N_TO_ONE},
    {"MPI_Gather", ROLE_N_TO_ONE},
    {"MPI_Gatherv", ROLE_N_TO_ONE},
    {"MPI_Scan", ROLE_SCAN},
    {"MPI_Exscan", ROLE_SCAN},
    {"MPI_Wtime", ROLE_NONE},
    {NAME_OFF_CPU, ROLE_OFF_CPU},
    {"sleep", ROLE_SLEEP},
    {"usleep", ROLE_SLEEP},
    {"nanosleep", ROLE_SLEEP},
    {"clock_nanosleep", ROLE_SLEEP},
};

enum role role_of(const char *function)
{
    for (size_t i = 0; i < COUNT_OF(roles); i++)
        if (function[0] == roles[i].function[0] && strcmp(function, roles[i].function) == 0)
            return roles[i].role;
    return strncmp(function, "MPI_", 4) == 0 ? ROLE_MPI : ROLE_NONE;
}
