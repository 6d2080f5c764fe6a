/* Has no libsde until it loads one: through a plug-in, twice, and then by itself. A second argument
 * asks for RTLD_DEEPBIND. */
#include "../cpu_time.h"

#include <dlfcn.h>
#include <sde_lib.h>

#pragma weak papi_sde_init

#define FIND(name) ((__typeof__(&(name)))dlsym(sde, #name))

int main(int count, char **words)
{
    printf("weak %d, found %d\n", papi_sde_init != NULL,
           dlsym(RTLD_DEFAULT, "papi_sde_init") != NULL);
    for (int i = 0; i < 2 && count > 1; i++) {
        void *plugin = dlopen(words[1], RTLD_NOW | (count > 2 ? RTLD_DEEPBIND : 0));
        if (!plugin || dlclose(plugin) != 0)
            return 1;
        printf("loaded %d\n", dlopen(words[1], RTLD_NOW | RTLD_NOLOAD) != NULL);
        FOR_CPU_SECONDS (0.01)
            continue;
    }
    void *sde = dlopen("libsde.so.1", RTLD_NOW), *counter;
    if (!sde)
        return 1;
    FIND(papi_sde_create_counter)(FIND(papi_sde_init)("host"), "created", 0, &counter);
    return FIND(papi_sde_inc_counter)(counter, 9);
}
