/* Publishes a level that is -3 and then 7, and a count that grows. */
#include "../cpu_time.h"

#include <sde_lib.h>

static long long depth = -3, steps;

static void spin(void)
{
    FOR_CPU_SECONDS (0.1)
        *(volatile long long *)&steps += 1;
}

int main(void)
{
    papi_handle_t library = papi_sde_init("</script>");
    papi_sde_register_counter(library, "depth", PAPI_SDE_INSTANT, PAPI_SDE_long_long, &depth);
    papi_sde_register_counter(library, "steps", PAPI_SDE_DELTA, PAPI_SDE_long_long, &steps);
    spin();
    *(volatile long long *)&depth = 7;
    spin();
}
