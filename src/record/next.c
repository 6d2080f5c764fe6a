#include "record/next.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>

#define NEXT_NAME(name) #name,

void *next_function(enum next_function function)
{
    static const char *const names[] = {NEXT_FUNCTIONS(NEXT_NAME)};
    static void *functions[NEXT_COUNT];
    static bool found;
    if (!__atomic_load_n(&found, __ATOMIC_ACQUIRE)) {
        int saved_errno = errno;
        for (int i = 0; i < NEXT_COUNT; i++)
            if (!(functions[i] = dlsym(RTLD_NEXT, names[i])))
                dlerror(); /* an older libc lacks it, and the program must not see that message */
        __atomic_store_n(&found, true, __ATOMIC_RELEASE);
        errno = saved_errno;
    }
    return functions[function];
}
