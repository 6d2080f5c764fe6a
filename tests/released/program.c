/* The program behind the runs in this folder. Its two ranks leave records of every family. */
#include <fcntl.h>
#include <mpi.h>
#include <nacre/nacre.h>
#include <pthread.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline)) static

enum { STEPS = 5, WORDS = 100 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static double data[WORDS];

APART void compute(int milliseconds)
{
    for (clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000); clock() < end;)
        for (volatile int i = 0; i < 100000; i++)
            continue;
}

APART void exchange(int rank)
{
    MPI_Request request;
    if (rank == 1) {
        compute(40);
        MPI_Send(data, WORDS, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
    } else {
        MPI_Irecv(data, WORDS, MPI_DOUBLE, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &request);
        for (int is_done = 0; !is_done;)
            MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
    }
    MPI_Allreduce(MPI_IN_PLACE, data, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

APART void one_sided(int rank)
{
    MPI_Win window;
    MPI_Win_create(data, sizeof data, sizeof *data, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_fence(0, window);
    MPI_Put(data, 1, MPI_DOUBLE, 1 - rank, 1, 1, MPI_DOUBLE, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
}

APART void *contend(void *unused)
{
    pthread_mutex_lock(&lock);
    pthread_mutex_unlock(&lock);
    return unused;
}

APART void threads(void)
{
    pthread_t thread;
    pthread_mutex_lock(&lock);
    pthread_create(&thread, NULL, contend, NULL);
    usleep(20000);
    pthread_mutex_unlock(&lock);
    pthread_join(thread, NULL);
#pragma omp parallel num_threads(2)
    {
#pragma omp master
        usleep(20000);
#pragma omp barrier
    }
}

APART int save(void)
{
    int file = open("/dev/null", O_WRONLY);
    return write(file, data, sizeof data) < 0 || close(file);
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    nacre_region_begin("steps");
    for (int step = 0; step < STEPS; step++)
        exchange(rank);
    nacre_region_end();
    one_sided(rank);
    threads();
    return save() || MPI_Finalize();
}
