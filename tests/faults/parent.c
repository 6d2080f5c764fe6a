/* Computes in a loop, and has a child that is no rank. */
#include "../cpu_time.h"

#include <sys/wait.h>
#include <unistd.h>

int main(void)
{
    if (fork() == 0)
        return 0;
    FOR_CPU_SECONDS (0.05)
        for (volatile int i = 0; i < 100000; i++)
            continue;
    return wait(NULL) < 0;
}
