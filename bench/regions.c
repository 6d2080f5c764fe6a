/* Times an empty region or, with an argument, plain computing. */
#include <nacre/nacre.h>
#include <stdio.h>
#include <time.h>

static double cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

int main(int argc, char **argv)
{
    (void)argv;
    int count = argc > 1 ? 100000000 : 200000;
    double value = 1, begin = cpu_ns();
    for (int i = 0; i < count; i++) {
        if (argc > 1) {
            value = value * 0.999 + 1;
        } else {
            nacre_region_begin("region");
            nacre_region_end();
        }
    }
    printf("result %d %g\n%g\n", count, (cpu_ns() - begin) / count, value);
    return 0;
}
