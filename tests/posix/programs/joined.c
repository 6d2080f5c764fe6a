/* Starts and joins two threads, which compute for as many milliseconds as the two arguments say. */
#include "cases.h"

#include <pthread.h>

static void *spin(void *length)
{
    for (double end = seconds_on(CLOCK_MONOTONIC) + strtod(length, NULL) / 1000;
         seconds_on(CLOCK_MONOTONIC) < end;) {
    }
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t threads[2];
    CHECK(argc == 3);
    for (int i = 0; i < 2; i++)
        CHECK(pthread_create(&threads[i], NULL, spin, argv[i + 1]) == 0);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
