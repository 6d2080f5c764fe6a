/* Sends the recorder its own timer's signal a hundred times as often, so that samples land at
 * every point of the wrappers. Prints how many arrived, and how many rounds of calls it made. */
#include <mpi.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { SIGNALS = 20000, PERIOD_NS = 20000 };

static struct {
    void (*handler)(int, siginfo_t *, void *);
    unsigned long flags;
    void *restorer;
    uint64_t mask;
} recorder, spy;

static void *volatile mark;
static volatile long arrived;
static timer_t timer;

/* The timer is set for one signal at a time, so that a slow machine still makes progress. */
static void spy_on(int number, siginfo_t *info, void *context)
{
    recorder.handler(number, info, context);
    mark = info->si_value.sival_ptr;
    if (arrived > 0 && ++arrived < SIGNALS)
        timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = PERIOD_NS}, NULL);
}

__attribute__((noinline)) static long storm(void)
{
    long rounds = 0;
    for (arrived = 1; arrived < SIGNALS; rounds++) {
        int out = 0, in, found;
        MPI_Request requests[2];
        MPI_Irecv(&in, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &requests[0]);
        for (int i = 0; i < 3; i++)
            MPI_Iprobe(0, 1, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
        MPI_Isend(&out, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    return rounds;
}

int main(void)
{
    int number = SIGRTMAX - 4;
    MPI_Init(NULL, NULL);
    syscall(SYS_rt_sigaction, number, NULL, &recorder, sizeof recorder.mask);
    spy = recorder;
    spy.handler = spy_on;
    syscall(SYS_rt_sigaction, number, &spy, NULL, sizeof spy.mask);
    while (!mark)
        continue;
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = number, .sigev_value.sival_ptr = mark};
    event._sigev_un._tid = getpid();
    timer_create(CLOCK_MONOTONIC, &event, &timer);
    long rounds = storm();
    printf("%ld %ld\n", arrived, rounds);
    return MPI_Finalize();
}
