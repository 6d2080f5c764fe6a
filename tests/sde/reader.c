/* Publishes events and reads them itself. It is built against the system's PAPI. */
#include <papi.h>
#include <sde_lib.h>
#include <stdlib.h>

static int overflows;

static void on_overflow(int set, void *address, long long vector, void *context)
{
    (void)set, (void)address, (void)vector, (void)context;
    overflows++;
}

static long long count_calls(void *calls)
{
    return ++*(long long *)calls;
}

int main(void)
{
    static long long variable = 100, calls;
    papi_sde_fptr_struct_t sde;
    POPULATE_SDE_FPTR_STRUCT(sde);
    void *library = sde.init("own"), *counter, *recorder, *elements;
    sde.create_counter(library, "created", PAPI_SDE_DELTA, &counter);
    sde.register_counter(library, "variable", PAPI_SDE_DELTA, PAPI_SDE_long_long, &variable);
    sde.register_counter_cb(library, "calls", PAPI_SDE_INSTANT, PAPI_SDE_long_long, count_calls,
                            &calls);
    sde.create_recorder(library, "values", sizeof(int), papi_sde_compare_int, &recorder);
    sde.create_counting_set(library, "set", &elements);

    const char *names[] = {"sde:::own::created", "sde:::own::variable", "sde:::own::calls",
                           "sde:::own::values:MED", "sde:::own::set"};
    int set = PAPI_NULL, code;
    if (PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT || PAPI_create_eventset(&set))
        return 1;
    for (int i = 0; i < 5; i++)
        if (PAPI_add_named_event(set, names[i]))
            return 2;
    if (PAPI_event_name_to_code(names[0], &code) ||
        PAPI_overflow(set, code, 10, PAPI_OVERFLOW_HARDWARE, on_overflow) || PAPI_start(set))
        return 3;
    for (int i = 1; i <= 10; i++) {
        sde.inc_counter(counter, i);
        sde.record(recorder, sizeof i, &i);
        papi_sde_counting_set_insert(elements, 1, 1, "x", 0);
        variable += 2;
    }
    long long values[5];
    if (PAPI_stop(set, values))
        return 4;
    printf("%lld %lld %lld %d %u %d\n", values[0], values[1], values[2], *(int *)values[3],
           ((cset_list_object_t *)values[4])->count, overflows);
    return 0;
}
