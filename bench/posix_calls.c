/* Times one of libc's functions in a loop. Prints the number of calls, and the nanoseconds of each
 * in the quickest of several rounds. */
#include "stopwatch.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ROUNDS = 20 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static const char record[16];
static FILE *stream;

static void lock(void)
{
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
}

static void *nothing(void *unused)
{
    return unused;
}

static void thread(void)
{
    pthread_t handle;
    if (pthread_create(&handle, NULL, nothing, NULL) != 0 || pthread_join(handle, NULL) != 0)
        exit(1);
}

static void small_write(void)
{
    if (write(fileno(stream), record, sizeof record) < 0)
        exit(1);
}

static void buffered_write(void)
{
    fwrite(record, 1, sizeof record, stream);
}

static void measure(void (*call)(void), int calls)
{
    double least = 1e18;
    for (int round = 0; round < ROUNDS; round++) {
        rewind(stream);
        double begin = now_ns();
        for (int i = 0; i < calls; i++)
            call();
        double each = (now_ns() - begin) / calls;
        least = each < least ? each : least;
    }
    printf("result %d %f\n", ROUNDS * calls, least);
}

int main(int count, char **words)
{
    if (count != 2 || !(stream = fopen("written", "w")))
        return 2;
    /* glibc locks more cheaply until a process has had a second thread. */
    if (strcmp(words[1], "mutex-threaded") == 0)
        thread();
    if (strncmp(words[1], "mutex", 5) == 0)
        measure(lock, 100000);
    else if (strcmp(words[1], "thread") == 0)
        measure(thread, 500);
    else if (strcmp(words[1], "write") == 0)
        measure(small_write, 2000);
    else
        measure(buffered_write, 50000);
    return 0;
}
