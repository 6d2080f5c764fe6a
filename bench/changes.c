/* Programs in which a change can really be made, to check what `nacre predict` says of it.
 * Usage: changes PROGRAM LEFT, where LEFT is the part of the function `target` that is left. */
#include <mpi.h>
#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

enum { STEPS = 1000, UNIT = 400000, HALO = 20000 };

static double left;
static int rank;
static __thread volatile double sink;

/* A chain of dependent operations, whose speed depends little on what the other core does. */
__attribute__((always_inline)) static inline void compute(double units)
{
    double x = sink;
    for (long i = (long)(units * UNIT); i > 0; i--)
        x = x * 0.999 + 1;
    sink = x;
}

__attribute__((noinline)) static void target(double units)
{
    compute(left * units);
}

__attribute__((noinline)) static void other(double units)
{
    compute(units);
}

static void imbalance(int step)
{
    other(1);
    target(rank == 1 ? 0.5 + step % 3 : 0);
    MPI_Allreduce(MPI_IN_PLACE, &step, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
}

/* The hottest function of the run is never waited for. */
static void off_path(int step)
{
    (void)step;
    rank ? target(2) : other(2.4);
    MPI_Barrier(MPI_COMM_WORLD);
}

/* Without the target, the other rank is the last. */
static void halo(int step)
{
    static double out[HALO], in[HALO];
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Irecv(in, HALO, MPI_DOUBLE, !rank, step, MPI_COMM_WORLD, &requests[0]);
    target(rank ? 0.2 : 2);
    other(rank ? 1.5 : 0.5);
    MPI_Isend(out, HALO, MPI_DOUBLE, !rank, step, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, statuses);
}

static void pipeline(int step)
{
    if (rank == 0) {
        target(2.5);
        MPI_Send(&step, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
    } else {
        MPI_Recv(&step, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        other(1.5);
    }
}

static void one_sided(int step)
{
    static MPI_Win window;
    static int *shared;
    if (step == 0)
        MPI_Win_allocate(sizeof step, sizeof step, MPI_INFO_NULL, MPI_COMM_WORLD, &shared, &window);
    rank == step % 2 ? target(2.5) : other(1);
    MPI_Win_fence(0, window);
    MPI_Put(&step, 1, MPI_INT, !rank, 0, 1, MPI_INT, window);
    MPI_Win_fence(0, window);
    if (step == STEPS - 1)
        MPI_Win_free(&window);
}

static void team(int step)
{
    (void)step;
    target(0.5);
#pragma omp parallel num_threads(2)
    omp_get_thread_num() ? target(2) : other(1.2);
}

static void *helper(void *unused)
{
    target(10);
    return unused;
}

/* Left to itself, the scheduler keeps a new thread on its creator's core for a while in some runs
 * and not in others, which no prediction could match. */
static void threads(int step)
{
    static pthread_attr_t elsewhere;
    if (step == 0) {
        cpu_set_t others, own;
        sched_getaffinity(0, sizeof others, &others);
        CPU_ZERO(&own);
        CPU_SET(sched_getcpu(), &own);
        CPU_XOR(&others, &others, &own);
        sched_setaffinity(0, sizeof own, &own);
        pthread_attr_init(&elsewhere);
        pthread_attr_setaffinity_np(&elsewhere, sizeof others, &others);
    }
    pthread_t thread;
    if (step % 4 || pthread_create(&thread, &elsewhere, helper, NULL) != 0)
        return;
    other(6);
    pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*step)(int);
        int uses_mpi;
    } programs[] = {{"imbalance", imbalance, 1}, {"off-path", off_path, 1},   {"halo", halo, 1},
                    {"pipeline", pipeline, 1},   {"one-sided", one_sided, 1}, {"team", team, 0},
                    {"threads", threads, 0}};
    for (size_t i = 0; argc == 3 && i < sizeof programs / sizeof *programs; i++) {
        if (strcmp(argv[1], programs[i].name) != 0)
            continue;
        left = strtod(argv[2], NULL);
        if (programs[i].uses_mpi) {
            MPI_Init(NULL, NULL);
            MPI_Comm_rank(MPI_COMM_WORLD, &rank);
        }
        for (int step = 0; step < STEPS; step++)
            programs[i].step(step);
        return programs[i].uses_mpi ? MPI_Finalize() : 0;
    }
    return 2;
}
