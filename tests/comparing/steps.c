/* Blocks where no call is recorded, between two recorded calls that one function makes. */
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static volatile int steps;

__attribute__((noinline)) static void exchange(void)
{
    usleep(100);
    steps++;
}

__attribute__((noinline)) static void compute(void)
{
    for (clock_t end = clock() + CLOCKS_PER_SEC / 50; clock() < end;)
        steps++;
    syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = 50000000}, NULL);
    steps++;
}

int main(void)
{
    for (int step = 0; step < 5; step++) {
        exchange();
        compute();
    }
    exchange();
}
