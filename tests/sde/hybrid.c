/* Each rank increments in a parallel region, in a loop of polls, and inside an MPI call. */
#include <mpi.h>
#include <sde_lib.h>

static void *in_region, *in_polls, *in_call;

static void add(void *from, void *to, int *count, MPI_Datatype *type)
{
    (void)from, (void)to, (void)count, (void)type;
    papi_sde_inc_counter(in_call, 1);
}

__attribute__((noinline)) static void region(void)
{
#pragma omp parallel num_threads(2)
    for (int i = 0; i < 1000; i++)
        papi_sde_inc_counter(in_region, 1);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    papi_handle_t library = papi_sde_init("hybrid");
    papi_sde_create_counter(library, "in_region", PAPI_SDE_DELTA, &in_region);
    papi_sde_create_counter(library, "in_polls", PAPI_SDE_DELTA, &in_polls);
    papi_sde_create_counter(library, "in_call", PAPI_SDE_DELTA, &in_call);
    static long long probes;
    papi_sde_register_counter(library, "probes", PAPI_SDE_DELTA, PAPI_SDE_long_long, &probes);
    region();
    for (int found; probes < 50000; probes++) {
        MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
        papi_sde_inc_counter(in_polls, 1);
    }
    MPI_Op operation;
    MPI_Op_create(add, 1, &operation);
    MPI_Reduce(&(int){0}, &(int){0}, 1, MPI_INT, operation, 0, MPI_COMM_WORLD);
    return MPI_Finalize();
}
