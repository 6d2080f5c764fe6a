/* Programs that sleep in place of working, so that their times hold on a busy machine.
 * Usage: naps PATTERN. In each, `slow` keeps another thread or rank waiting for most of the run. */
#include <mpi.h>
#include <omp.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

enum { STEPS = 4, UNIT_US = 20000 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;
static int items;
static volatile int naps;

__attribute__((noinline)) static void slow(void)
{
    usleep(3 * UNIT_US); /* the slow line */
    naps++;
}

__attribute__((noinline)) static void quick(void)
{
    usleep(UNIT_US);
    naps++;
}

static void *joined(void *is_slow)
{
    for (int step = 0; step < STEPS; step++)
        is_slow ? slow() : quick();
    return NULL;
}

static void *at_barrier(void *is_slow)
{
    for (int step = 0; step < STEPS; step++) {
        is_slow ? slow() : quick();
        pthread_barrier_wait(&barrier);
    }
    return NULL;
}

static void *on_condition(void *is_slow)
{
    for (int step = 0; step < STEPS; step++) {
        is_slow ? slow() : quick();
        pthread_mutex_lock(&mutex);
        items += is_slow != NULL;
        while (items <= step)
            pthread_cond_wait(&condition, &mutex);
        pthread_cond_signal(&condition);
        pthread_mutex_unlock(&mutex);
    }
    return NULL;
}

static void *with_lock(void *is_slow)
{
    if (is_slow)
        pthread_mutex_lock(&mutex);
    pthread_barrier_wait(&barrier);
    joined(is_slow);
    if (!is_slow)
        pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
    return NULL;
}

static void run_ranks(void)
{
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < STEPS; step++) {
        rank ? slow() : quick();
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Finalize();
}

static void run_team(void)
{
    for (int step = 0; step < STEPS; step++) {
#pragma omp parallel num_threads(2)
        omp_get_thread_num() ? slow() : quick();
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void *(*run)(void *);
    } patterns[] = {{"join", joined},
                    {"barrier", at_barrier},
                    {"condition", on_condition},
                    {"lock", with_lock}};
    const char *pattern = argc > 1 ? argv[1] : "";
    if (strcmp(pattern, "mpi") == 0)
        run_ranks();
    if (strcmp(pattern, "openmp") == 0)
        run_team();
    pthread_barrier_init(&barrier, NULL, 2);
    for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++) {
        pthread_t other;
        if (strcmp(pattern, patterns[i].name) != 0)
            continue;
        pthread_create(&other, NULL, patterns[i].run, &other);
        patterns[i].run(NULL);
        pthread_join(other, NULL);
    }
    return 0;
}
