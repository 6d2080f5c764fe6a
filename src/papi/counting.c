/* The calls that programs make in their loops: starting, stopping, reading, and the timers. */
#include "counters/timers.h"
#include "papi/sets.h"

static inline int check_with_values(const struct papi_set *set, const long long *values)
{
    int status = set_check(set);
    return status == PAPI_OK && !values ? PAPI_EINVAL : status;
}

int PAPI_start(int handle)
{
    struct papi_set *set = set_of(handle);
    int status = set_check(set);
    return reported(status == PAPI_OK ? event_set_start(set->events) : status);
}

int PAPI_stop(int handle, long long *values)
{
    struct papi_set *set = set_of(handle);
    int status = set_check(set);
    return reported(status == PAPI_OK ? event_set_stop(set->events, values) : status);
}

int PAPI_reset(int handle)
{
    struct papi_set *set = set_of(handle);
    int status = set_check(set);
    return reported(status == PAPI_OK ? event_set_reset(set->events) : status);
}

int PAPI_read(int handle, long long *values)
{
    struct papi_set *set = set_of(handle);
    int status = check_with_values(set, values);
    return reported(status == PAPI_OK ? event_set_read(set->events, values) : status);
}

int PAPI_read_ts(int handle, long long *values, long long *cycles)
{
    if (!cycles)
        return reported(PAPI_EINVAL);
    int status = PAPI_read(handle, values);
    *cycles = timer_real_cycles();
    return status;
}

int PAPI_accum(int handle, long long *values)
{
    struct papi_set *set = set_of(handle);
    int status = check_with_values(set, values);
    return reported(status == PAPI_OK ? event_set_accumulate(set->events, values) : status);
}

int PAPI_write(int handle, long long *values)
{
    struct papi_set *set = set_of(handle);
    int status = check_with_values(set, values);
    return reported(status == PAPI_OK ? event_set_write(set->events, values) : status);
}

long long PAPI_get_real_cyc(void)
{
    return timer_real_cycles();
}

long long PAPI_get_real_nsec(void)
{
    return timer_real_ns();
}

long long PAPI_get_real_usec(void)
{
    return timer_real_ns() / 1000;
}

long long PAPI_get_virt_cyc(void)
{
    return timer_virtual_cycles();
}

long long PAPI_get_virt_nsec(void)
{
    return timer_virtual_ns();
}

long long PAPI_get_virt_usec(void)
{
    return timer_virtual_ns() / 1000;
}
