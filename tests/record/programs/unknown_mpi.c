/* An MPI of an ABI that nobody knows, if built with -DLIBRARY, and else a program that uses it. */
#include "work.h"

#include <stdio.h>

int MPI_Init(int *argc, char ***argv);
long MPI_Gather(long a, long b, long c, long d, long e, long f, long g, long h);

#ifdef LIBRARY
int MPI_Init(int *argc, char ***argv)
{
    return argv ? *argc : 0;
}

long MPI_Gather(long a, long b, long c, long d, long e, long f, long g, long h)
{
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h;
}
#else
DEFINE_WORK(work, 100)

int main(int argc, char **argv)
{
    printf("%d %ld\n", MPI_Init(&argc, &argv), MPI_Gather(1, 2, 3, 1L << 40, 5, 6, 7, 8));
    work();
    return 0;
}
#endif
