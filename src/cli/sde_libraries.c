#include "cli/sde_libraries.h"

#include "base/memory.h"
#include "cli/installation.h"
#include "nacre/papi/sde_lib.h"

#include <dlfcn.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

static void *libsde;

/* It is global, since a library may leave the linking of libsde to its program. Without it the
 * component says why it is disabled. */
void sde_load(void)
{
    char path[PATH_MAX];
    struct error error;
    if (installation_find(NACRE_PRIVATE_LIB "/papi/libsde.so.1", path, &error))
        libsde = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
}

static bool names_library(const char *word)
{
    const char *suffix = strstr(word, ".so");
    return (suffix && strchr(".", suffix[strlen(".so")])) ||
           (strchr(word, '/') && access(word, F_OK) == 0);
}

#define FIND(member) functions.member = dlsym(libsde, "papi_sde_" #member)

static papi_sde_fptr_struct_t find_functions(void)
{
    papi_sde_fptr_struct_t functions;
    FIND(init), FIND(shutdown), FIND(register_counter), FIND(register_counter_cb);
    FIND(unregister_counter), FIND(describe_counter), FIND(add_counter_to_group);
    FIND(create_counter), FIND(inc_counter), FIND(reset_counter), FIND(get_counter_handle);
    FIND(create_recorder), FIND(record), FIND(reset_recorder);
    FIND(create_counting_set), FIND(counting_set_insert), FIND(counting_set_remove);
    return functions;
}

bool sde_load_library(const char *word)
{
    if (!names_library(word))
        return false;
    if (!libsde)
        fail("cannot list %s: this installation lacks " NACRE_PRIVATE_LIB "/papi/libsde.so.1",
             word);
    bool is_here = !strchr(word, '/') && access(word, F_OK) == 0;
    void *library = dlopen(is_here ? heap_printf("./%s", word) : word, RTLD_LAZY);
    if (!library)
        fail("cannot load a library: %s", dlerror());
    __typeof__(&papi_sde_hook_list_events) hook = dlsym(library, "papi_sde_hook_list_events");
    if (!hook)
        fail("%s has no papi_sde_hook_list_events; 'nacre record' finds the events of any library "
             "as it runs",
             word);
    papi_sde_fptr_struct_t functions = find_functions();
    hook(&functions);
    return true;
}
