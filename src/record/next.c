#include "record/next.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>

#define NEXT_NAME(name) #name,

static const char *const names[] = {NEXT_FUNCTIONS(NEXT_NAME)};
static void *functions[NEXT_COUNT];
static bool all_found;

void *next_function(enum next_function function)
{
    void *address = __atomic_load_n(&functions[function], __ATOMIC_RELAXED);
    if (address || __atomic_load_n(&all_found, __ATOMIC_ACQUIRE))
        return address;
    int saved_errno = errno;
    if (!(address = dlsym(RTLD_NEXT, names[function])))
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
