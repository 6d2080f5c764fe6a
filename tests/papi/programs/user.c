/* A program as its author would write it for PAPI, in C89. It prints 42. */
#include <papi.h>
#include <sde_lib.h>
#include <stdio.h>

/* The library has functions with these names too. */
int event_find, report_error;

int main(void)
{
    static long long variable, value;
    int set = PAPI_NULL;
    papi_sde_register_counter(papi_sde_init("user"), "variable", PAPI_SDE_RO | PAPI_SDE_DELTA,
                              PAPI_SDE_long_long, &variable);
    if (PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT || PAPI_create_eventset(&set) ||
        PAPI_add_named_event(set, "sde:::user::variable") || PAPI_start(set))
        return 1;
    variable = 42;
    PAPI_stop(set, &value);
    printf("%d\n", (int)value);
    return 0;
}
