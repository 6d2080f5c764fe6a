/* Blocks in main, where no call is recorded. Its only recorded call is the write in exit, or with
 * CONSTRUCTOR a sleep before main. Given an argument, it computes too. */
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#ifdef CONSTRUCTOR
__attribute__((constructor)) static void prepare(void)
{
    usleep(100);
    __asm__ volatile("");
}
#endif

int main(int argc, char **argv)
{
    (void)argv;
    for (int i = 0; argc > 1 && i < 300000000; i++)
        __asm__ volatile("");
    syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = 200000000}, NULL);
#ifndef CONSTRUCTOR
    puts("done");
#endif
    return 0;
}
