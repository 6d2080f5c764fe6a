/* Programs without MPI that are large in one way each. Usage: extreme_process SHAPE SIZE */
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_barrier_t barrier;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static volatile long work;

static void must(int failure)
{
    if (failure) {
        fprintf(stderr, "extreme_process: %s\n", strerror(failure));
        exit(1);
    }
}

static void *take_turns(void *unused)
{
    for (int round = 0; round < 10; round++) {
        pthread_barrier_wait(&barrier);
        pthread_mutex_lock(&mutex);
        usleep(1);
        pthread_mutex_unlock(&mutex);
    }
    return unused;
}

/* All are alive at once, and wait for each other. */
static void threads(long count)
{
    pthread_t *all = calloc(count, sizeof *all);
    must(pthread_barrier_init(&barrier, NULL, count));
    for (long i = 0; i < count; i++)
        must(pthread_create(&all[i], NULL, take_turns, NULL));
    for (long i = 0; i < count; i++)
        pthread_join(all[i], NULL);
    free(all);
}

static void processes(long count)
{
    for (long i = 0; i < count; i++) {
        pid_t child;
        must(posix_spawn(&child, "/bin/true", NULL, NULL, (char *[]){"true", NULL}, environ));
        waitpid(child, NULL, 0);
    }
}

#define DIGITS(each) each(0) each(1) each(2) each(3) each(4) each(5) each(6) each(7) each(8) each(9)
#define DECLARE(digit) static void digit_##digit(long rest);
#define NAME(digit) digit_##digit,
DIGITS(DECLARE)
static void (*const by_digit[])(long) = {DIGITS(NAME)};

/* A number's digits choose the functions on the way to a recorded call. */
#define DEFINE(digit)                                                                              \
    static void digit_##digit(long rest)                                                           \
    {                                                                                              \
        if (rest)                                                                                  \
            by_digit[rest % 10](rest / 10);                                                        \
        else                                                                                       \
            fsync(-1);                                                                             \
        work += (digit) + 1;                                                                       \
    }
DIGITS(DEFINE)

static void paths(long count)
{
    for (long i = 0; i < count; i++)
        by_digit[i % 10](i / 10);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(long);
    } shapes[] = {{"threads", threads}, {"processes", processes}, {"paths", paths}};
    for (size_t i = 0; argc == 3 && i < sizeof shapes / sizeof *shapes; i++)
        if (strcmp(argv[1], shapes[i].name) == 0) {
            shapes[i].run(strtol(argv[2], NULL, 10));
            return 0;
        }
    fputs("Usage: extreme_process SHAPE SIZE\n", stderr);
    return 2;
}
