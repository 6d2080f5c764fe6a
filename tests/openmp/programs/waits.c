/* Two threads wait for each other in the way that the argument names. It prints what its own clocks
 * saw, as lines of "fact NAME VALUE". */
#include "../../cpu_time.h"

#include <omp.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#ifdef WITH_MPI
#include <mpi.h>
#endif

#define NOINLINE __attribute__((noinline))

/* It calls nothing, so that all its samples fall in the function that uses it. */
#define WORK(cycles)                                                                               \
    for (uint64_t end = __builtin_ia32_rdtsc() + (cycles); __builtin_ia32_rdtsc() < end;)          \
    __asm__ volatile("" ::: "memory")

enum { ROUNDS = 4, NAP_US = 20000, HOT_CYCLES = 1000000 };
static const double round_seconds = 0.3;

static int rank;
static double arrivals[2], waited;

static double now(void)
{
    return seconds_on(CLOCK_MONOTONIC);
}

NOINLINE static double nap(void)
{
    double start = now();
    usleep(NAP_US);
    return now() - start;
}

static void arrive(int late_thread)
{
    if (omp_get_thread_num() == late_thread)
        nap();
    arrivals[omp_get_thread_num()] = now();
}

static void add_wait(void)
{
    waited += arrivals[0] > arrivals[1] ? arrivals[0] - arrivals[1] : arrivals[1] - arrivals[0];
}

NOINLINE static void implicit(int round)
{
#pragma omp parallel num_threads(2)
    arrive(round % 2);
    add_wait();
}

NOINLINE static void explicit(int round)
{
#pragma omp parallel num_threads(2)
    {
        arrive(round % 2);
#pragma omp barrier
#pragma omp master
        add_wait();
    }
}

/* Thread 1 asks for the lock once thread 0 has it. */
static void hold(int *is_held)
{
    __atomic_store_n(is_held, 1, __ATOMIC_RELEASE);
    while (__atomic_load_n(is_held, __ATOMIC_ACQUIRE) != 2) {
    }
    nap();
    arrivals[0] = now();
}

static void ask(int *is_held)
{
    while (!__atomic_load_n(is_held, __ATOMIC_ACQUIRE)) {
    }
    __atomic_store_n(is_held, 2, __ATOMIC_RELEASE);
    arrivals[1] = now();
}

NOINLINE static void critical(int round)
{
    (void)round;
    int is_held = 0;
#pragma omp parallel num_threads(2)
    {
        if (omp_get_thread_num() == 1)
            ask(&is_held);
#pragma omp critical
        if (omp_get_thread_num() == 0)
            hold(&is_held);
    }
    add_wait();
}

NOINLINE static void lock(int round)
{
    (void)round;
    int is_held = 0;
    omp_lock_t the_lock;
    omp_init_lock(&the_lock);
#pragma omp parallel num_threads(2)
    {
        if (omp_get_thread_num() == 1)
            ask(&is_held);
        omp_set_lock(&the_lock);
        if (omp_get_thread_num() == 0)
            hold(&is_held);
        omp_unset_lock(&the_lock);
    }
    omp_destroy_lock(&the_lock);
    add_wait();
}

/* The time that is added up here is the tasks', which is no waiting. */
NOINLINE static void tasks(int round)
{
    (void)round;
#pragma omp parallel num_threads(2)
    for (int i = 0; i < 2; i++) {
#pragma omp task
        {
            double seconds = nap();
#pragma omp atomic
            waited += seconds;
        }
    }
}

static void nap_in_task(int *has_begun)
{
#pragma omp task
    {
        __atomic_store_n(has_begun, 1, __ATOMIC_RELEASE);
        waited += nap();
    }
    while (!__atomic_load_n(has_begun, __ATOMIC_ACQUIRE))
        usleep(100);
}

/* Thread 0 waits for a task that thread 1 has taken. */
NOINLINE static void taskwait(int round)
{
    (void)round;
    int has_begun = 0;
#pragma omp parallel num_threads(2)
#pragma omp master
    {
        nap_in_task(&has_begun);
#pragma omp taskwait
    }
}

NOINLINE static void prepare(void)
{
    waited += nap();
}

/* Thread 1 waits for a task to be made, and then thread 0 for it to end. */
NOINLINE static void producer(int round)
{
    (void)round;
    int has_begun = 0;
#pragma omp parallel num_threads(2)
#pragma omp master
    {
        prepare();
        nap_in_task(&has_begun);
    }
}

NOINLINE static void copyprivate(int round)
{
    (void)round;
#pragma omp parallel num_threads(2)
    {
        double seconds;
#pragma omp single copyprivate(seconds)
        seconds = nap();
#pragma omp master
        waited += seconds;
    }
}

/* GCC merges a declared reduction under the lock of atomic updates. */
#pragma omp declare reduction(slowly:int : omp_out += nap() > 0)

NOINLINE static void reduction(int round)
{
    (void)round;
    int merged = 0;
#pragma omp parallel num_threads(2) reduction(slowly : merged)
    usleep(omp_get_thread_num() * NAP_US / 4);
    waited += merged * 1e-6 * NAP_US;
}

NOINLINE static void doacross(int round)
{
    (void)round;
#pragma omp parallel for ordered(1) num_threads(2)
    for (int i = 0; i < 2; i++) {
#pragma omp ordered depend(sink : i - 1)
        if (i == 0)
            waited += nap();
#pragma omp ordered depend(source)
    }
}

NOINLINE static void serial(int round)
{
    (void)round;
#pragma omp parallel num_threads(2)
    arrive(-1);
    waited += nap();
}

NOINLINE static void hot(void)
{
    WORK(HOT_CYCLES);
}

NOINLINE static void culprit(void)
{
    WORK(HOT_CYCLES / 4);
}

/* A step is much shorter than the time between samples. */
NOINLINE static void steps(int late_thread)
{
    for (double deadline = now() + round_seconds; now() < deadline;) {
#pragma omp parallel num_threads(2)
        {
            hot();
            if (omp_get_thread_num() == late_thread)
                culprit();
            __asm__ volatile("");
        }
    }
}

static void uneven(int round)
{
    (void)round;
    steps(1);
}

static void balanced(int round)
{
    (void)round;
    steps(-1);
}

static void empty_regions(int round)
{
    for (int i = 0; i < 2000; i++) {
#pragma omp parallel num_threads(2)
        __asm__ volatile("" : : "r"(round));
    }
}

#ifdef WITH_MPI
/* Thread 1 of rank 0 holds up its master, and through that the other rank. */
NOINLINE static void hybrid(int round)
{
    (void)round;
#pragma omp parallel num_threads(2)
    arrive(rank == 0 ? 1 : -1);
    add_wait();
    MPI_Barrier(MPI_COMM_WORLD);
    __asm__ volatile("");
}
#endif

int main(int count, char **words)
{
    static const struct {
        const char *name;
        void (*run)(int round);
    } cases[] = {
        {"implicit", implicit},
        {"explicit", explicit},
        {"critical", critical},
        {"lock", lock},
        {"tasks", tasks},
        {"serial", serial},
        {"uneven", uneven},
        {"balanced", balanced},
        {"taskwait", taskwait},
        {"producer", producer},
        {"copyprivate", copyprivate},
        {"reduction", reduction},
        {"doacross", doacross},
        {"empty_regions", empty_regions},
#ifdef WITH_MPI
        {"hybrid", hybrid},
#endif
    };
#ifdef WITH_MPI
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &(int){0});
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#endif
    double start = now(), start_cpu = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    for (size_t i = 0; count == 2 && i < sizeof cases / sizeof *cases; i++)
        for (int round = 0; round < ROUNDS && strcmp(words[1], cases[i].name) == 0; round++)
            cases[i].run(round);
    double cpu = seconds_on(CLOCK_PROCESS_CPUTIME_ID) - start_cpu, elapsed = now() - start;
    if (rank == 0)
        printf("fact waited %.9f\nfact elapsed %.9f\nfact share_of_cores %.9f\n", waited, elapsed,
               cpu / 2 / elapsed);
#ifdef WITH_MPI
    MPI_Finalize();
#endif
    return 0;
}
