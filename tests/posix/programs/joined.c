/* Threads, or processes, that are started and then joined. */
#include "cases.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

static atomic_int stops;

static APART void extra(void)
{
    usleep(450000);
}

/* The extra work comes first, so that it is not what runs while the other thread is gone. */
static void *work(void *has_extra)
{
    if (has_extra)
        extra();
    compute(0.1);
    return NULL;
}

static void *keep_watch(void *unused)
{
    while (!stops)
        usleep(10000);
    return unused;
}

static pthread_t start(void *(*function)(void *), void *argument)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, function, argument) == 0);
    return thread;
}

static void work_on_two(void *second_has_extra)
{
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        threads[i] = start(work, i ? second_has_extra : NULL);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
}

static void uneven(void)
{
    work_on_two("extra");
}

static void creator_is_last(void)
{
    pthread_t thread = start(work, NULL);
    work("extra");
    pthread_join(thread, NULL);
}

static void with_helper(void)
{
    pthread_t helper = start(keep_watch, NULL);
    work_on_two(NULL);
    usleep(200000);
    stops = 1;
    pthread_join(helper, NULL);
}

static void in_background(void)
{
    pthread_t thread = start(work, NULL);
    extra();
    pthread_join(thread, NULL);
}

static void *compute_briefly(void *unused)
{
    compute(0.02);
    return unused;
}

/* The core is busy until the last thread ends. */
static void on_one_core(void)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(sched_getcpu(), &cpus);
    CHECK(sched_setaffinity(0, sizeof cpus, &cpus) == 0);
    pthread_t first = start(work, NULL), second = start(compute_briefly, NULL);
    pthread_join(first, NULL);
    pthread_join(second, NULL);
}

static void uneven_children(void)
{
    for (int i = 0; i < 2; i++)
        if (fork() == 0) {
            compute(i ? 0.6 : 0.1);
            exit(0);
        }
    while (wait(NULL) > 0)
        continue;
}

int main(int argc, char **argv)
{
    (void)argc;
    return run_case(argv[1],
                    (struct test_case[]){CASE(uneven_children) CASE(on_one_core) CASE(uneven) CASE(
                        creator_is_last) CASE(with_helper) CASE(in_background){0}});
}
