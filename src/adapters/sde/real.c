#include "adapters/sde/real.h"

#include "adapters/libraries.h"
#include "record/hooks.h"
#include "record/processor.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#define NAME_START "papi_sde_"
#define SDE_ENTRY(name) {NAME_START #name, sde_wrapper_##name},

static const struct {
    const char *name;
    void *wrapper;
} functions[] = {SDE_FUNCTIONS(SDE_ENTRY)};

void *real_functions[REAL_COUNT];

__thread bool real_is_searching;

static long do_nothing(void)
{
    return 0;
}

/* They are found together, so that no update has to wait for the loader's lock. */
static void find_all_beside(void *address)
{
    void *library = library_open_at(address);
    for (int i = 0; library && i < REAL_COUNT; i++)
        if (!__atomic_load_n(&real_functions[i], __ATOMIC_RELAXED))
            __atomic_store_n(&real_functions[i], dlsym(library, functions[i].name),
                             __ATOMIC_RELAXED);
    if (library)
        dlclose(library);
}

void *real_find(enum real_function function)
{
    void *address = __atomic_load_n(&real_functions[function], __ATOMIC_RELAXED);
    if (address)
        return address;
    int saved_errno = errno;
    real_is_searching = true;
    address = library_find_in_passing(functions[function].name);
    __atomic_store_n(&real_functions[function], address, __ATOMIC_RELAXED);
    find_all_beside(address);
    real_is_searching = false;
    dlerror();
    errno = saved_errno;
    return address ? address : (void *)do_nothing;
}

void real_forget_unloaded(void)
{
    const void *any = NULL;
    for (int i = 0; i < REAL_COUNT && !any; i++)
        any = __atomic_load_n(&real_functions[i], __ATOMIC_RELAXED);
    Dl_info where;
    if (any && !real_is_searching && !dladdr(any, &where))
        for (int i = 0; i < REAL_COUNT; i++)
            __atomic_store_n(&real_functions[i], NULL, __ATOMIC_RELAXED);
}

bool sde_is_wrapper(const void *address)
{
    for (int i = 0; i < REAL_COUNT; i++)
        if (address == functions[i].wrapper)
            return true;
    return false;
}

/* A sanitizer calls dlsym while it is still setting up its own string functions. */
static bool is_sde_name(const char *name)
{
    for (const char *start = NAME_START; *start; start++, name++)
        if (*name != *start)
            return false;
    return true;
}

/* Only a definition that the wrapper would call anyway gives way to it. */
static void *find_wrapper(void *(*next)(void *, const char *), void *library, const char *name)
{
    for (int i = 0; i < REAL_COUNT; i++)
        if (strcmp(name, functions[i].name) == 0) {
            void *address = next(library, name);
            return address && address == real_find(i) ? functions[i].wrapper : NULL;
        }
    return NULL;
}

struct dlsym_answer real_answer_dlsym(void *library, const char *name)
{
    static void *(*known_next)(void *, const char *);
    struct dlsym_answer answer = {NULL, __atomic_load_n(&known_next, __ATOMIC_RELAXED)};
    if (!answer.next) {
        /* Another preloaded library may have one too. */
        answer.next = dlvsym(RTLD_NEXT, "dlsym", PROCESSOR_FIRST_GLIBC);
        answer.next = answer.next(RTLD_NEXT, "dlsym");
        __atomic_store_n(&known_next, answer.next, __ATOMIC_RELAXED);
    }
    if (name && library != RTLD_NEXT && is_sde_name(name) && !real_is_searching)
        answer.wrapper = find_wrapper(answer.next, library, name);
    return answer;
}
