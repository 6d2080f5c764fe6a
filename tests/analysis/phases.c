/* Computes in one function and then in another, with no recorded call between them. */
#include "../cpu_time.h"

static volatile unsigned long counter;

static inline __attribute__((always_inline)) void compute_for(double seconds)
{
    FOR_CPU_SECONDS (seconds)
        for (int i = 0; i < 100000; i++)
            counter++;
}

static __attribute__((noinline)) void at_first(void)
{
    compute_for(0.1);
}

static __attribute__((noinline)) void afterwards(void)
{
    compute_for(0.12); /* or the compiler folds the two functions into one */
}

int main(void)
{
    at_first();
    afterwards();
    return 0;
}
