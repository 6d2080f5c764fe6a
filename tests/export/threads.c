/* Computes in an inlined function on two threads, which share a lock, and writes a file. */
#include "../cpu_time.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

__attribute__((always_inline)) static inline void inner(void)
{
    for (volatile int i = 0; i < 200000; i++) { /* the hot line */
    }
}

__attribute__((noinline)) static void *outer(void *unused)
{
    pthread_mutex_lock(&lock);
    FOR_CPU_SECONDS (0.06)
        inner();
    pthread_mutex_unlock(&lock);
    return unused;
}

int main(void)
{
    pthread_t other;
    pthread_create(&other, NULL, outer, NULL);
    outer(NULL);
    pthread_join(other, NULL);
    int file = open("written", O_WRONLY | O_CREAT, 0600);
    return write(file, "12345", 5) != 5;
}
