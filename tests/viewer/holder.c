/* The main thread waits for a lock while another computes. */
#include "../cpu_time.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_held, is_wanted;

static void *hold(void *unused)
{
    pthread_mutex_lock(&lock);
    is_held = true;
    while (!is_wanted)
        usleep(1000);
    FOR_CPU_SECONDS (0.05)
        continue;
    usleep(100000);
    pthread_mutex_unlock(&lock);
    return unused;
}

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, hold, NULL);
    while (!is_held)
        usleep(1000);
    is_wanted = true;
    pthread_mutex_lock(&lock);
    pthread_join(thread, NULL);
}
