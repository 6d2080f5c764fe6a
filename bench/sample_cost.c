/* Times a profiler's signal handler on its own timer's signals, 50 frames deep, by putting a
 * stopwatch in front of it. Prints the number of samples, and their median in nanoseconds above an
 * empty handler. */
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* _start and libc's two, and main. */
enum { DEPTH = 50, OTHER_FRAMES = 4, SAMPLES = 250, MOST_SECONDS = 60 };

typedef void handler_function(int, siginfo_t *, void *);

/* The kernel's own structure, because a profiler may hide its handler from sigaction. */
struct kernel_action {
    handler_function *handler;
    unsigned long flags;
    void *restorer;
    uint64_t mask;
};

static handler_function *profiler;
static long costs_ns[SAMPLES];
static volatile int count;

static long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void empty(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
}

static void stopwatch(int number, siginfo_t *info, void *context)
{
    static handler_function *volatile nothing = empty;
    now_ns(); /* the first reading after an interrupt is slow */
    long first_ns = now_ns();
    nothing(number, info, context);
    long second_ns = now_ns();
    profiler(number, info, context);
    long cost_ns = now_ns() - second_ns - (second_ns - first_ns);
    if (count < SAMPLES)
        costs_ns[count++] = cost_ns;
}

static void put_stopwatch_in_front(void)
{
    for (int number = SIGPROF; number <= SIGRTMAX && !profiler; number++) {
        struct kernel_action action;
        if (number != SIGPROF && number < SIGRTMIN)
            continue;
        syscall(SYS_rt_sigaction, number, NULL, &action, sizeof action.mask);
        if ((uintptr_t)action.handler <= (uintptr_t)SIG_IGN)
            continue;
        profiler = action.handler;
        action.handler = stopwatch;
        syscall(SYS_rt_sigaction, number, &action, NULL, sizeof action.mask);
    }
}

__attribute__((noinline)) static long descend(int frames)
{
    volatile long work = 0; /* keeps the recursion from becoming a loop */
    if (frames > 1)
        work = descend(frames - 1);
    else
        while (count < SAMPLES)
            work += count;
    return work;
}

static int compare(const void *left, const void *right)
{
    long a = *(const long *)left, b = *(const long *)right;
    return (a > b) - (a < b);
}

int main(void)
{
    put_stopwatch_in_front();
    if (!profiler) {
        fputs("no profiler has a signal handler in this process\n", stderr);
        return 1;
    }
    alarm(MOST_SECONDS);
    descend(DEPTH - OTHER_FRAMES);
    qsort(costs_ns, SAMPLES, sizeof *costs_ns, compare);
    printf("result %d %ld\n", SAMPLES, costs_ns[SAMPLES / 2]);
    return 0;
}
