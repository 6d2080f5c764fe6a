/* Uses nacre.h. The argument names the case. This is also valid C++. */
#include "../../record/programs/work.h"

#include <nacre/nacre.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

DEFINE_WORK(work, 60)
DEFINE_WORK(long_work, 600)
DEFINE_WORK(hidden_work, 60)
DEFINE_WORK(brief_work, 0.2)

static double wall_seconds(void)
{
    return seconds_on(CLOCK_MONOTONIC);
}

__attribute__((noinline)) static void begin_elsewhere(const char *name)
{
    nacre_region_begin(name);
}

__attribute__((noinline)) static void nested(void)
{
    char name[] = "outer";
    errno = EDOM;
    nacre_region_begin(name);
    name[0] = 'X';
    printf("%d\n", errno == EDOM);
    for (int i = 0; i < 3; i++) {
        begin_elsewhere("inner");
        usleep(1);
        work();
        nacre_region_end();
    }
    nacre_region_end();
    nacre_region_end();
}

/* The same function in two regions, each visit shorter than a sampling period. Prints bounds on the
 * time of one. */
static void short_regions(void)
{
    const struct timespec nap = {0, 100000};
    double least = 0, most = 0;
    for (int i = 0; i < 200; i++) {
        double before = wall_seconds();
        nacre_region_begin("timed");
        double inside = wall_seconds();
        brief_work();
        /* Off the CPU, in no call that is recorded. */
        syscall(SYS_nanosleep, &nap, NULL);
        least += wall_seconds() - inside;
        nacre_region_end();
        most += wall_seconds() - before;
        nacre_region_begin("other");
        brief_work();
        brief_work();
        nacre_region_end();
    }
    printf("%.9f %.9f\n", least, most);
}

static void odd_names(void)
{
    const char *names[] = {"MPI_Barrier", "[stopped]", "a;b\t%s\n<i>", "", NULL};
    for (int i = 0; i < 5; i++) {
        nacre_region_begin(names[i]);
        brief_work();
        nacre_region_end();
    }
}

static void *work_in_thread(void *unused)
{
    nacre_region_begin("never ended");
    work();
    return unused;
}

static void threads(void)
{
    pthread_t thread;
    nacre_region_begin("of main");
    pthread_create(&thread, NULL, work_in_thread, NULL);
    pthread_join(thread, NULL);
    nacre_region_end();
}

static void *work_hidden(void *unused)
{
    hidden_work();
    return unused;
}

static void stopped(void)
{
    nacre_stop();
    nacre_region_begin("begun while stopped");
    pthread_t thread;
    pthread_create(&thread, NULL, work_hidden, NULL);
    pthread_join(thread, NULL);
    hidden_work();
    usleep(1);
    nacre_start();
    work();
    usleep(1);
    nacre_region_end();
}

static void late(void)
{
    hidden_work();
    usleep(1500000);
    work();
}

static void killed(void)
{
    for (int i = 0; i < 1000; i++) {
        nacre_region_begin("nap");
        usleep(0);
        nacre_region_end();
    }
    raise(SIGKILL);
}

/* Nearly all of its time is one system call after another. */
__attribute__((noinline)) static void fill_pages(size_t bytes)
{
    FOR_CPU_SECONDS (0.1)
        munmap(mmap(NULL, bytes, PROT_WRITE, MAP_PRIVATE | MAP_ANON | MAP_POPULATE, -1, 0), bytes);
}

static void in_kernel(void)
{
    fill_pages(16 << 20);
    work();
}

/* Each system call lasts many ticks. Prints their share of the CPU time. */
static void long_in_kernel(void)
{
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    double start = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    fill_pages(256 << 20);
    double filled = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    work();
    printf("%f\n", (filled - start) / (seconds_on(CLOCK_THREAD_CPUTIME_ID) - start));
}

__attribute__((noinline)) static void fill_few_pages(size_t bytes)
{
    munmap(mmap(NULL, bytes, PROT_WRITE, MAP_PRIVATE | MAP_ANON | MAP_POPULATE, -1, 0), bytes);
    __asm__ volatile(""); /* no tail call */
}

/* Each step is shorter than a sampling period, and partly in the kernel. Prints that part. */
static void briefly_in_kernel(void)
{
    double start = wall_seconds(), filling = 0;
    for (size_t step = 0; wall_seconds() < start + 0.6; step++) {
        nacre_region_begin("step");
        for (volatile int i = 0; i < 20000;)
            i = i + 1;
        double before = wall_seconds();
        fill_few_pages((50 + step * 37 % 101) << 12);
        filling += wall_seconds() - before;
        nacre_region_end();
    }
    printf("%f\n", filling / (wall_seconds() - start));
}

static void on_alarm(int number)
{
    (void)number;
    hidden_work();
}

/* The handler computes with every signal blocked. */
static void in_handler(void)
{
    struct sigaction action;
    memset(&action, 0, sizeof action);
    action.sa_handler = on_alarm;
    sigfillset(&action.sa_mask);
    sigaction(SIGALRM, &action, NULL);
    raise(SIGALRM);
    work();
}

int main(int argc, char **argv)
{
    CASE(work);
    CASE(long_work);
    CASE(nested);
    CASE(short_regions);
    CASE(odd_names);
    CASE(threads);
    CASE(stopped);
    CASE(late);
    CASE(killed);
    CASE(in_kernel);
    CASE(long_in_kernel);
    CASE(briefly_in_kernel);
    CASE(in_handler);
    return 0;
}
