/* Runs a command, and writes its elapsed and CPU seconds and its peak megabytes to a file. `time`
 * rounds to 10 ms, and a child of Python would start out with Python's memory.
 * Usage: usage FILE COMMAND... */
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        fputs("Usage: usage FILE COMMAND...\n", stderr);
        return 2;
    }
    double start = now();
    pid_t child;
    int status, failure = posix_spawnp(&child, argv[2], NULL, NULL, argv + 2, environ);
    struct rusage usage;
    if (failure || wait4(child, &status, 0, &usage) != child) {
        fprintf(stderr, "usage: %s: %s\n", argv[2], strerror(failure));
        return 1;
    }
    double seconds = now() - start;
    FILE *out = fopen(argv[1], "w");
    if (!out)
        return 1;
    fprintf(out, "%f %f %f\n", seconds, seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime),
            (double)usage.ru_maxrss * 1024 / 1e6);
    return fclose(out) != 0 || status != 0;
}
