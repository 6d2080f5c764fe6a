/* Spends a tenth of a second of CPU time in one function. */
#include "../cpu_time.h"

static __attribute__((noinline)) void keep_busy(void)
{
    FOR_CPU_SECONDS (0.1)
        for (volatile int i = 0; i < 1000000; i++)
            continue;
}

int main(void)
{
    keep_busy();
    return 0;
}
