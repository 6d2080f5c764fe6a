/* Formats as many numbers as its argument says, after other work. */
#include <stdio.h>
#include <stdlib.h>

static volatile unsigned steps;

__attribute__((noinline)) static void format(long count)
{
    char text[80];
    for (long i = 0; i < count; i++)
        steps += snprintf(text, sizeof text, "%ld %lx %lo", i, i, i);
}

int main(int argc, char **argv)
{
    double sum = 0;
    for (int i = 0; i < 80000000; i++)
        sum = sum * 0.999 + 1;
    steps = (unsigned)sum;
    format(argc > 1 ? strtol(argv[1], NULL, 10) : 0);
    return 0;
}
