/* A library whose function `run` works and sleeps in a function that -DNAME names. */
#include "work.h"

#include <unistd.h>

#ifndef NAME
#define NAME unnamed
#endif

DEFINE_WORK(work, 80)

__attribute__((noinline)) static int NAME(void)
{
    work();
    return usleep(1) + 1;
}

int run(void);
int run(void)
{
    return NAME() + 1;
}
