/* Computes in a loop, and has a child that is no rank. */
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

int main(void)
{
    if (fork() == 0)
        return 0;
    for (clock_t end = clock() + CLOCKS_PER_SEC / 20; clock() < end;)
        for (volatile int i = 0; i < 100000; i++)
            continue;
    return wait(NULL) < 0;
}
