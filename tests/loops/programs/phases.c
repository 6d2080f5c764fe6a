/* Sleeps in one loop. Given a pattern, it then waits for such a file and sleeps in a second. */
#include <glob.h>
#include <unistd.h>

static volatile int turns = 3;

__attribute__((noinline)) static void early(void)
{
    for (int i = 0; i < turns; i++)
        usleep(10);
}

__attribute__((noinline)) static void late(void)
{
    for (int i = 0; i < turns; i++)
        usleep(20);
}

int main(int argc, char **argv)
{
    early();
    if (argc < 2)
        return 0;
    for (glob_t found; glob(argv[1], 0, NULL, &found) != 0;)
        usleep(1000);
    late();
    return 0;
}
