/* Formats numbers for as many milliseconds of CPU time as its argument says, after other work. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static volatile int steps;

__attribute__((noinline)) static void format(long ms)
{
    char text[400];
    for (clock_t end = clock() + ms * (CLOCKS_PER_SEC / 1000); clock() < end;)
        for (int i = 0; i < 200; i++)
            steps += snprintf(text, sizeof text, "%.300e", i / 7.0);
}

int main(int argc, char **argv)
{
    while (clock() < CLOCKS_PER_SEC / 20)
        for (int i = 0; i < 100000; i++)
            steps++;
    format(argc > 1 ? strtol(argv[1], NULL, 10) : 0);
    return steps == 0;
}
