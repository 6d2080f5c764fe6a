/* A user's own preloaded library. It sets the wall clock of the host named "b" 3 s ahead, which no
 * time namespace can. */
#include <dlfcn.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>

int clock_gettime(clockid_t clock, struct timespec *now)
{
    static int (*next)(clockid_t, struct timespec *);
    if (!next)
        next = (int (*)(clockid_t, struct timespec *))dlsym(RTLD_NEXT, "clock_gettime");
    int result = next(clock, now);
    struct utsname system;
    if (result == 0 && clock == CLOCK_REALTIME && uname(&system) == 0 &&
        strcmp(system.nodename, "b") == 0)
        now->tv_sec += 3;
    return result;
}
