/* As a library, it works in a function that stripping leaves with no name. As a program, it calls
 * that library. */
#include "../cpu_time.h"

double enter_library(void);

#ifdef LIBRARY
static volatile double sum;

__attribute__((noinline)) static void hidden(void)
{
    FOR_CPU_SECONDS (0.2)
        for (int i = 0; i < 1000000; i++)
            sum += i;
}

double enter_library(void)
{
    hidden();
    return sum;
}
#else
int main(void)
{
    return enter_library() < 0;
}
#endif
