/* Blocks where no call is recorded, between two recorded calls that one function makes.
 * Usage: steps PATTERN.
 *   loop: computes and blocks in each step.
 *   threads: the same on one thread, while another only blocks, and so has no samples.
 *   lines: only blocks, and calls the function from two lines. */
#include "../cpu_time.h"

#include <pthread.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static volatile int steps = 5;

__attribute__((noinline)) static void exchange(void)
{
    usleep(100);
    __asm__ volatile("");
}

__attribute__((noinline)) static void compute(void)
{
    FOR_CPU_SECONDS (0.02)
        for (int i = 0; i < 20000; i++)
            __asm__ volatile("");
}

__attribute__((noinline)) static void block(long milliseconds)
{
    syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = milliseconds * 1000000}, NULL);
}

static void *loop(void *computes)
{
    for (int step = 0; step < steps; step++) {
        exchange();
        if (computes)
            compute();
        block(50);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    const char *pattern = argc > 1 ? argv[1] : "";
    if (strcmp(pattern, "loop") == 0)
        loop(argv);
    if (strcmp(pattern, "threads") == 0) {
        pthread_t threads[2];
        for (int i = 0; i < 2; i++)
            pthread_create(&threads[i], NULL, loop, i ? argv : NULL);
        for (int i = 0; i < 2; i++)
            pthread_join(threads[i], NULL);
    }
    if (strcmp(pattern, "lines") == 0) {
        exchange();
        block(250);
        exchange();
    }
    return 0;
}
