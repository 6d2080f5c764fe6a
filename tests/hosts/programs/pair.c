/* Two threads that work at once if there is an argument, and else one after the other. */
#include "record/programs/work.h"

#include <pthread.h>

DEFINE_WORK(work, 200)

static void *run(void *unused)
{
    work();
    return unused;
}

int main(int argc, char **argv)
{
    (void)argv;
    pthread_t other;
    pthread_create(&other, NULL, run, NULL);
    if (argc == 1)
        pthread_join(other, NULL);
    work();
    if (argc > 1)
        pthread_join(other, NULL);
}
