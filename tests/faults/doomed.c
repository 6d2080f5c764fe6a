/* Ranks that count their finished calls in a file of their own, until a timer kills one of them
 * wherever it is. Usage: doomed RANK MICROSECONDS early|late */
#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { RANKS = 2, STEPS_A_ROUND = 500 };

struct tally {
    volatile long exchanges, reductions;
};

static void die_in(long microseconds)
{
    timer_t timer;
    struct sigevent death = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    struct itimerspec when = {.it_value.tv_nsec = 1000 * microseconds};
    if (timer_create(CLOCK_MONOTONIC, &death, &timer) || timer_settime(timer, 0, &when, NULL))
        abort();
}

static void *nap(void *unused)
{
    usleep(1);
    return unused;
}

int main(int argc, char **argv)
{
    /* Hydra names the rank before MPI can. */
    long rank = strtol(getenv("PMI_RANK") ?: "0", NULL, 10);
    long fuse = rank == strtol(argv[1], NULL, 10) ? strtol(argv[2], NULL, 10) : 0;
    struct tally *all = mmap(NULL, RANKS * sizeof *all, PROT_READ | PROT_WRITE, MAP_SHARED,
                             open("tallies", O_RDWR), 0);
    int is_early = strcmp(argv[3], "early") == 0, in, out = 0;
    if (is_early)
        die_in(fuse);
    MPI_Init(&argc, &argv);
    if (!is_early)
        die_in(fuse);
    for (;;) {
        pthread_t thread;
        pthread_create(&thread, NULL, nap, NULL);
        for (int i = 0; i < STEPS_A_ROUND; i++) {
            MPI_Sendrecv(&out, 1, MPI_INT, 0, i, &in, 1, MPI_INT, 0, i, MPI_COMM_SELF,
                         MPI_STATUS_IGNORE);
            all[rank].exchanges++;
        }
        pthread_join(thread, NULL);
        MPI_Allreduce(&out, &in, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        all[rank].reductions++;
    }
}
