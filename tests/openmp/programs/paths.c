/* Runs regions and tasks whose call paths are known, named by its argument. It is C and C++. Each
 * leaf sleeps once, which is an event, and computes, which is sampled. */
#include "../../cpu_time.h"

#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))
#define STAY() __asm__ volatile("" ::: "memory") /* no call before it is a tail call */

#define COMPUTE(seconds)                                                                           \
    FOR_CPU_SECONDS (seconds)                                                                      \
        for (int turn = 0; turn < 100000; turn++)                                                  \
    STAY()

NOINLINE static void leaf(void)
{
    usleep(100);
    COMPUTE(0.012);
}

NOINLINE static void region(void)
{
#pragma omp parallel num_threads(2)
    {
        leaf(); /* in the region */
        STAY();
    }
    STAY();
}

/* The function ends with a jump to the runtime, and the body with one to the leaf. */
NOINLINE static void jumps(void)
{
#pragma omp parallel
    leaf();
}

NOINLINE static void nested(void)
{
#pragma omp parallel num_threads(2)
    {
        region();
        STAY();
    }
    STAY();
}

static int started;

NOINLINE static void spawn(void)
{
#pragma omp task
    {
        __atomic_fetch_add(&started, 1, __ATOMIC_RELEASE);
        leaf();
        STAY();
    }
}

/* It waits with no scheduling point, so another thread must take the task. */
NOINLINE static void left(void)
{
    int before = started;
    spawn();
    while (__atomic_load_n(&started, __ATOMIC_ACQUIRE) == before)
        sched_yield();
}

NOINLINE static void right(void)
{
#pragma omp task
    {
        spawn();
        STAY();
    }
#pragma omp task if (0)
    {
        leaf();
        STAY();
    }
    STAY();
}

NOINLINE static void tasks(void)
{
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1) {
        left();
        right();
        STAY();
    }
    STAY();
}

NOINLINE static void forks(void)
{
#pragma omp task
    {
        pid_t child = fork();
        if (child == 0) {
            leaf();
            _exit(0);
        }
        waitpid(child, NULL, 0);
    }
#pragma omp taskwait
    STAY();
}

#define BRANCH(depth) _Pragma("omp task") branch((depth)-1)

NOINLINE static void branch(int depth)
{
    if (depth == 0)
        return;
    BRANCH(depth);
    BRANCH(depth);
    BRANCH(depth);
    BRANCH(depth);
    BRANCH(depth);
    BRANCH(depth);
    BRANCH(depth);
#pragma omp taskwait
    STAY();
}

NOINLINE static void recursive(void)
{
#pragma omp parallel num_threads(2)
#pragma omp master
    branch(6);
    STAY();
}

/* Fetching a chunk takes far longer than its work. GCC counts the fork as part of the loop's
 * inlined condition. */
NOINLINE static void chunks(void)
{
    FOR_CPU_SECONDS (0.04) {
#pragma omp parallel for schedule(monotonic : dynamic)
        for (int i = 0; i < 500000; i++)
            STAY();
    }
    STAY();
}

static void *compute(void *unused)
{
    COMPUTE(0.06);
    return unused;
}

NOINLINE static void pthreads(void)
{
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, compute, NULL);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    region();
    STAY();
}

int main(int count, char **words)
{
    omp_set_max_active_levels(2);
    omp_set_num_threads(2);
    for (int i = 1; i < count; i++) {
        if (strcmp(words[i], "paths") == 0) {
            region();
            jumps();
            nested();
            tasks();
        } else if (strcmp(words[i], "forks") == 0) {
            forks();
        } else if (strcmp(words[i], "recursive") == 0) {
            recursive();
        } else if (strcmp(words[i], "chunks") == 0) {
            chunks();
        } else if (strcmp(words[i], "pthreads") == 0) {
            pthreads();
        }
    }
    return 0;
}
