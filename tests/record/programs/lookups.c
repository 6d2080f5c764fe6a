/* dlsym takes its scope from its caller. This is built as a program, and with -DLIBRARY as the
 * plug-in that it opens and as a preloaded tool, which wraps a function by way of RTLD_NEXT. */
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void show(void *scope, const char *name)
{
    errno = EDOM;
    void *address = dlsym(scope, name);
    int error = errno;
    const char *message = dlerror();
    Dl_info where = {.dli_fname = "nowhere"};
    dladdr(address, &where);
    printf("%s: %s, %s, %d\n", name, basename(where.dli_fname), message ?: "no error", error);
}

static void look_around(void)
{
    static const char *const names[] = {"getsid", "look_from_library", "papi_sde_init", "absent"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        show(RTLD_DEFAULT, names[i]);
        show(RTLD_NEXT, names[i]);
    }
}

#ifdef LIBRARY
void look_from_library(void);
void look_from_library(void)
{
    look_around();
}

pid_t getsid(pid_t pid)
{
    return ((pid_t(*)(pid_t))dlsym(RTLD_NEXT, "getsid"))(pid) >= 0 ? -7 : 0;
}
#else
int main(int argc, char **argv)
{
    look_around();
    void *plugin = dlopen(argv[argc - 1], RTLD_NOW | RTLD_LOCAL);
    show(plugin, "papi_sde_init");
    ((void (*)(void))dlsym(plugin, "look_from_library"))();
    printf("wrapped %d\n", getsid(0) == -7);
    return 0;
}
#endif
