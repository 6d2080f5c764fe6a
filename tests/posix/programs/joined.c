/* Threads, or processes, that are started and then joined. */
#include "cases.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

static atomic_int stops;

static APART void extra(void)
{
    usleep(300000);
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

static void fork_two(double second_seconds)
{
    for (int i = 0; i < 2; i++)
        if (fork() == 0) {
            compute(i ? second_seconds : 0.15);
            exit(0);
        }
    while (wait(NULL) > 0)
        continue;
}

static void uneven_children(void)
{
    fork_two(0.65);
}

static void even_children(void)
{
    fork_two(0.15);
}

int main(int argc, char **argv)
{
    (void)argc;
    return run_case(argv[1],
                    (struct test_case[]){CASE(uneven_children) CASE(even_children) CASE(
                        uneven) CASE(creator_is_last) CASE(with_helper) CASE(in_background){0}});
}
