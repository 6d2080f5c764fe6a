#include "record/next.h"

#include "record/processor.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>

#define NEXT_NAME(name) #name,

static const char *const names[] = {NEXT_FUNCTIONS(NEXT_NAME)};
static void *functions[NEXT_COUNT];
static bool all_found;

/* Before glibc 2.36, RTLD_NEXT leads to a function's first version. That of these two gives a file
 * of unknown format to the shell, where the one that programs are linked to fails. */
static void *find(enum next_function function)
{
    void *address = dlsym(RTLD_NEXT, names[function]);
    if ((function == NEXT_posix_spawn || function == NEXT_posix_spawnp) &&
        address == dlvsym(RTLD_NEXT, names[function], PROCESSOR_FIRST_GLIBC))
        return dlvsym(RTLD_NEXT, names[function], "GLIBC_2.15");
    return address;
}

void *next_function(enum next_function function)
{
    void *address = __atomic_load_n(&functions[function], __ATOMIC_RELAXED);
    if (address || __atomic_load_n(&all_found, __ATOMIC_ACQUIRE))
        return address;
    int saved_errno = errno;
    if (!(address = find(function)))
        dlerror(); /* an older libc lacks it, and the program must not see that message */
    __atomic_store_n(&functions[function], address, __ATOMIC_RELAXED);
    errno = saved_errno;
    return address;
}

void next_find_all(void)
{
    for (int i = 0; i < NEXT_COUNT; i++)
        next_function(i);
    __atomic_store_n(&all_found, true, __ATOMIC_RELEASE);
}
