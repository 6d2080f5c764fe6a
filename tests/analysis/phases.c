/* Computes in one function and then in another, with no recorded call between them. */
#include <time.h>

static volatile unsigned long counter;

static inline __attribute__((always_inline)) void compute_until(clock_t end)
{
    while (clock() < end)
        for (int i = 0; i < 100000; i++)
            counter++;
}

static __attribute__((noinline)) void at_first(void)
{
    compute_until(CLOCKS_PER_SEC / 10);
}

static __attribute__((noinline)) void afterwards(void)
{
    compute_until(CLOCKS_PER_SEC / 5);
}

int main(void)
{
    at_first();
    afterwards();
    return 0;
}
