/* Programs whose counts are known by construction. The argument chooses one. */
#include "../cpu_time.h"

#include <nacre/nacre.h>

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noinline))

enum { PAGE = 4096 };

static const char *own_file = "own";

__attribute__((always_inline)) static inline void touch(size_t count)
{
    volatile char *pages =
        mmap(NULL, count * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((char *)pages, count * PAGE, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < count; i++)
        pages[i * PAGE] = 1; /* the faulting line */
    munmap((char *)pages, count * PAGE);
}

APART static void touch_300(void)
{
    touch(300);
}

APART static void touch_100(void)
{
    touch(100);
}

APART static void *touch_5000(void *unused)
{
    touch(5000);
    return unused;
}

APART static void compute(long ns)
{
    FOR_CPU_SECONDS ((double)ns / 1e9)
        for (volatile int i = 0; i < 20000; i++)
            continue;
}

/* Each phase is far shorter than the time between samples. */
static void interleave(void)
{
    for (int i = 0; i < 100; i++) {
        touch_300();
        touch_100();
        compute(500000);
    }
}

static void make_family(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, touch_5000, NULL);
    pthread_join(thread, NULL);
    if (fork() == 0)
        _exit(touch_5000(NULL) != NULL);
    wait(NULL);
    touch_5000(NULL);
}

/* As a daemon does; and then it gives every number to a file of its own. */
static void close_everything(void)
{
    printf("%d\n", dup(0));
    for (int descriptor = 3; descriptor < 1100; descriptor++)
        close(descriptor);
    int own = open(own_file, O_RDONLY);
    for (int descriptor = own + 1; descriptor < 1026; descriptor++)
        if (descriptor < 514 || descriptor >= 1024)
            dup2(own, descriptor);
    compute(50000000);
    touch_5000(NULL);
    printf("%ld\n", (long)lseek(own, 0, SEEK_CUR));
}

APART static void write_much(void)
{
    static char bytes[1000000];
    int file = open(own_file, O_WRONLY | O_CREAT, 0600);
    for (int i = 0; i < 7; i++)
        if (write(file, bytes, sizeof bytes) < 0)
            abort();
}

APART static void nap(void)
{
    for (int i = 0; i < 30; i++)
        usleep(500);
}

static void write_and_nap(void)
{
    write_much();
    compute(10000000);
    nap();
}

static void stop_for_a_while(void)
{
    touch_300();
    nacre_stop();
    touch_5000(NULL);
    nacre_start();
    touch_100();
}

/* The kernel gives up such a fault when a signal is pending, and takes it again. */
static void fill_mapped_file(void)
{
    enum { PAGES = 200 };
    int file = open(own_file, O_RDWR | O_CREAT, 0600);
    if (ftruncate(file, PAGES * PAGE) != 0)
        abort();
    volatile char *pages = mmap(NULL, PAGES * PAGE, PROT_WRITE, MAP_SHARED, file, 0);
    for (int i = 0; i < PAGES; i++)
        pages[i * PAGE] = 1;
    compute(2000000);
}

APART static void work_in_team(void)
{
#pragma omp parallel num_threads(2)
    touch_5000(NULL);
}

static void *work_and_linger(void *barrier)
{
    touch_5000(NULL);
    write_much();
    if (write(open(own_file, O_WRONLY), "brief", 5) != 5)
        abort();
    pthread_barrier_wait(barrier);
    pause();
    return NULL;
}

static void leave_a_thread_running(void)
{
    static pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_t thread;
    pthread_create(&thread, NULL, work_and_linger, &barrier);
    pthread_barrier_wait(&barrier);
}

static void move_to(const char *variable)
{
    const char *number = getenv(variable);
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(number ? strtol(number, NULL, 10) : 0, &cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
}

static void use_two_cpus(void)
{
    move_to("FIRST_CPU");
    touch_5000(NULL);
    move_to("SECOND_CPU");
    touch_5000(NULL);
    touch_5000(NULL);
    /* The kernel may forget the time for which an event was waiting when its task ended. */
    move_to("FIRST_CPU");
}

/* Three processes run while the machine's energy counter grows by 700. */
static void use_energy(void)
{
    for (int i = 0; i < 2; i++) {
        if (fork() == 0) {
            compute(40000000);
            _exit(0);
        }
    }
    compute(10000000);
    if (pwrite(open(own_file, O_WRONLY), "800\n", 4, 0) != 4)
        abort();
    while (wait(NULL) > 0)
        continue;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"interleave", interleave},         {"family", make_family},
                 {"close", close_everything},        {"io", write_and_nap},
                 {"stop", stop_for_a_while},         {"energy", use_energy},
                 {"mapped", fill_mapped_file},       {"team", work_in_team},
                 {"linger", leave_a_thread_running}, {"move", use_two_cpus}};
    const char *named = getenv("OWN_FILE");
    if (named)
        own_file = named;
    for (size_t i = 0; argc > 1 && i < sizeof cases / sizeof *cases; i++)
        if (strcmp(argv[1], cases[i].name) == 0)
            cases[i].run();
    return 0;
}
