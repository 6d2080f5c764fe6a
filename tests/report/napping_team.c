/* One of two threads naps for 0.3 s. A command, if one is given, runs before and after. */
#include <omp.h>
#include <stdlib.h>
#include <unistd.h>

__attribute__((noinline)) static int nap(void)
{
    return usleep(300000) != 0;
}

static int run_command(const char *command)
{
    /* NOLINTNEXTLINE(cert-env33-c): this is what is tested. */
    return command && system(command) != 0;
}

int main(int argc, char **argv)
{
    const char *command = argc > 1 ? argv[1] : NULL;
    int failures = run_command(command);
#pragma omp parallel num_threads(2) reduction(+ : failures)
    failures += omp_get_thread_num() == 1 && nap();
    return failures + run_command(command);
}
