/* Spends a tenth of a second of CPU time in one function. */
#include <time.h>

static __attribute__((noinline)) void keep_busy(void)
{
    while (clock() < CLOCKS_PER_SEC / 10)
        for (volatile int i = 0; i < 1000000; i++)
            continue;
}

int main(void)
{
    keep_busy();
    return 0;
}
