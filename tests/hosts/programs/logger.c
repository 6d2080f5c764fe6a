/* Makes logs of known contents. Usage: logger CASE [CALLS] */
#include "record/programs/work.h"

#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

DEFINE_WORK(work, 40)

static long call_count;

static void make_calls(void)
{
    for (long i = 0; i < call_count; i++)
        MPI_Barrier(MPI_COMM_SELF);
}

static void calls(void)
{
    MPI_Init(NULL, NULL);
    make_calls();
    MPI_Finalize();
    puts("done");
}

static sigset_t go;

/* Stops half-way until it gets SIGCONT. */
static void lingering(void)
{
    MPI_Init(NULL, NULL);
    make_calls();
    printf("%d\n", getpid());
    fflush(stdout);
    sigwaitinfo(&go, NULL);
    make_calls();
    MPI_Finalize();
    puts("done");
}

static void *nap(void *unused)
{
    for (int i = 0; i < 300; i++)
        usleep(1);
    return unused;
}

static void family(void)
{
    pthread_t threads[8];
    for (int i = 0; i < 8; i++)
        pthread_create(&threads[i], NULL, nap, NULL);
    for (int i = 0; i < 8; i++)
        pthread_join(threads[i], NULL);
    if (fork() == 0) {
        work();
        execl("/proc/self/exe", "logger", "killed", NULL);
    }
    int children = 0;
    while (waitpid(-1, NULL, __WALL) > 0)
        children++;
    printf("%d child\n", children);
}

static void killed(void)
{
    nap(NULL);
    raise(SIGKILL);
}

int main(int argc, char **argv)
{
    sigemptyset(&go);
    sigaddset(&go, SIGCONT);
    sigprocmask(SIG_BLOCK, &go, NULL);
    call_count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    CASE(calls);
    CASE(lingering);
    CASE(family);
    CASE(killed);
}
