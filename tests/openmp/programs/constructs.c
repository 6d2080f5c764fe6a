/* Uses one family of constructs, named by its argument, and prints a result that does not depend on
 * the schedule. It is C and C++. */
#include <omp.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static long sum;

static void add(long value)
{
    __atomic_fetch_add(&sum, value, __ATOMIC_RELAXED);
}

NOINLINE static void regions(void)
{
    for (int threads = 1; threads <= 4; threads++) {
#pragma omp parallel num_threads(threads)
        {
            add(omp_get_thread_num());
#pragma omp barrier
            add(omp_get_num_threads());
        }
    }
#pragma omp parallel num_threads(2)
    add(100);
    add(1);
}

NOINLINE static void loops(void)
{
#pragma omp parallel for schedule(dynamic, 3) num_threads(2)
    for (int i = 0; i < 100; i++)
        add(i);
#pragma omp parallel for schedule(guided) num_threads(2)
    for (int i = 5; i < 100; i += 3)
        add(i);
#pragma omp parallel for schedule(runtime) num_threads(2)
    for (int i = 100; i > 0; i--)
        add(i);
#pragma omp parallel sections num_threads(2)
    {
#pragma omp section
        add(1);
#pragma omp section
        add(2);
    }
#pragma omp parallel num_threads(2)
    {
#pragma omp for schedule(dynamic) ordered
        for (int i = 0; i < 10; i++) {
#pragma omp ordered
            sum = 3 * sum + i;
        }
        add(1);
    }
    add(1);
}

NOINLINE static void locks(void)
{
    omp_lock_t lock;
    omp_nest_lock_t nest;
    omp_init_lock(&lock);
    omp_init_nest_lock(&nest);
#pragma omp parallel num_threads(2)
    {
        for (int i = 0; i < 5; i++) {
#pragma omp critical
            add(1);
#pragma omp critical(named)
            add(2);
            omp_set_nest_lock(&nest);
            omp_set_nest_lock(&nest);
            omp_unset_nest_lock(&nest);
            omp_unset_nest_lock(&nest);
        }
        if (omp_get_thread_num() == 0)
            omp_set_lock(&lock);
#pragma omp barrier
        if (omp_get_thread_num() == 1)
            add(omp_test_lock(&lock) ? 1000 : 0);
#pragma omp barrier
        if (omp_get_thread_num() == 0)
            omp_unset_lock(&lock);
    }
    add(1);
}

NOINLINE static void tasks(void)
{
    long reduced = 0, chain = 1;
#pragma omp parallel num_threads(2) reduction(task, + : reduced)
#pragma omp master
    {
        for (int i = 0; i < 20; i++) {
#pragma omp task firstprivate(i) in_reduction(+ : reduced)
            reduced += i;
#pragma omp task firstprivate(i) depend(inout : chain)
            chain = 2 * chain + i;
        }
#pragma omp taskwait
#pragma omp taskloop grainsize(7)
        for (int i = 0; i < 100; i++)
            add(i);
#pragma omp task untied
        {
#pragma omp taskyield
            add(5);
        }
    }
    add(reduced + chain);
}

static long fibonacci(int n)
{
    long a, b;
    if (n < 2)
        return n;
#pragma omp task shared(a)
    a = fibonacci(n - 1);
#pragma omp task shared(b)
    b = fibonacci(n - 2);
#pragma omp taskwait
    return a + b;
}

NOINLINE static void recursive(void)
{
#pragma omp parallel num_threads(2)
#pragma omp master
    add(fibonacci(16));
}

/* Each task has a call path of its own. */
NOINLINE static void branch(int depth)
{
    if (depth == 0) {
#pragma omp task
        add(1);
        return;
    }
    branch(depth - 1);
    branch(depth - 1);
    add(1);
}

NOINLINE static void scattered(void)
{
    branch(13);
}

/* Thread 1 goes straight to the end, past a barrier at which thread 0 is waiting. */
NOINLINE static void cancelled(void)
{
#pragma omp parallel num_threads(2)
    {
        if (omp_get_thread_num() == 1) {
            usleep(10000);
#pragma omp cancel parallel
        }
#pragma omp barrier
        add(1000);
    }
    add(1);
}

NOINLINE static void inner(void)
{
#pragma omp parallel num_threads(2)
    usleep(1000);
    add(1);
}

NOINLINE static void nested(void)
{
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
    for (int i = 0; i < 3; i++)
        inner();
    add(1);
}

static void *run_regions(void *unused)
{
    regions();
    add(1);
    return unused;
}

NOINLINE static void pthreads(void)
{
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, run_regions, NULL);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
}

NOINLINE static void killed(void)
{
    regions();
#pragma omp parallel num_threads(3)
    if (omp_get_thread_num() == 1) {
        usleep(100000);
        raise(SIGKILL);
    }
    add(1);
}

NOINLINE static void league(void)
{
#pragma omp teams num_teams(2)
    add(1);
    usleep(1000);
    add(1);
}

int main(int count, char **words)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"regions", regions}, {"loops", loops},         {"locks", locks},
                 {"tasks", tasks},     {"nested", nested},       {"pthreads", pthreads},
                 {"killed", killed},   {"recursive", recursive}, {"cancelled", cancelled},
                 {"league", league},   {"scattered", scattered}};
    for (size_t i = 0; count == 2 && i < sizeof cases / sizeof *cases; i++)
        if (strcmp(words[1], cases[i].name) == 0)
            cases[i].run();
    printf("%ld\n", sum);
    return 0;
}
