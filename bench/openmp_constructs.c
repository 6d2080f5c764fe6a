/* Times an empty OpenMP construct, 12 frames deep. Prints "result COUNT NS": how many it ran, and
 * the time for one in the quickest batch. Usage: openmp_constructs region|barrier|critical|task */
#include <omp.h>
#include <stdio.h>
#include <string.h>

enum { BATCHES = 200, BATCH = 500, DEPTH = 10 };

#define NOTHING() __asm__ volatile("" ::: "memory")

static void regions(void)
{
    for (int i = 0; i < BATCH; i++) {
#pragma omp parallel
        NOTHING();
    }
}

static void barriers(void)
{
#pragma omp parallel
    for (int i = 0; i < BATCH; i++) {
#pragma omp barrier
    }
}

static void criticals(void)
{
    for (int i = 0; i < BATCH; i++) {
#pragma omp critical
        NOTHING();
    }
}

static void tasks(void)
{
#pragma omp parallel num_threads(1)
    for (int i = 0; i < BATCH; i++) {
#pragma omp task
        NOTHING();
    }
}

__attribute__((noinline)) static void descend(int depth, void (*batch)(void))
{
    if (depth)
        descend(depth - 1, batch);
    else
        batch();
    NOTHING();
}

int main(int count, char **words)
{
    const char *name = count == 2 ? words[1] : "region";
    void (*batch)(void) = strcmp(name, "barrier") == 0    ? barriers
                          : strcmp(name, "critical") == 0 ? criticals
                          : strcmp(name, "task") == 0     ? tasks
                                                          : regions;
    /* On shared cores a barrier can take a whole time slice. */
    double least = 1e9, deadline = omp_get_wtime() + 0.3;
    int batches = 0;
    for (double start; batches < BATCHES && (start = omp_get_wtime()) < deadline; batches++) {
        descend(DEPTH, batch);
        double seconds = omp_get_wtime() - start;
        least = seconds < least ? seconds : least;
    }
    printf("result %d %f\n", batches * BATCH, 1e9 * least / BATCH);
    return 0;
}
