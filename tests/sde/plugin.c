/* Publishes events when it is loaded, and is unloaded without a word to libsde. */
#include <sde_lib.h>

static long long variable;

static long long twice(void *unused)
{
    (void)unused;
    return 2 * variable;
}

__attribute__((constructor)) static void begin(void)
{
    papi_handle_t library = papi_sde_init("plugin");
    papi_sde_register_counter(library, "variable", 0, PAPI_SDE_long_long, &variable);
    papi_sde_register_counter_cb(library, "callback", 0, PAPI_SDE_long_long, twice, NULL);
    papi_sde_create_counter(library, "created", 0, NULL);
    papi_sde_inc_counter(papi_sde_get_counter_handle(library, "created"), 5);
    variable += 21;
}
