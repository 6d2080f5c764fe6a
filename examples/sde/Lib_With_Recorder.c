/* A library that publishes one recorder, sde:::Lib_With_Recorder::simple_recording. Each step of
 * its work records a pseudo-random number. The trailing underscores let Fortran call it too.
 *
 *     cc -shared -fPIC Lib_With_Recorder.c -o librecorder.so $(pkg-config --cflags --libs
 * nacre-papi) nacre counters ./librecorder.so
 */
#include "Lib_With_Recorder.h"

#include <sde_lib.h>
#include <stdlib.h>

enum { PARTS = 4, VALUE_LIMIT = 123456 };

/* Four Tausworthe generators. */
static const struct {
    uint32_t seed, mask;
    int up, down, shift;
} parts[PARTS] = {
    {42, ~1U, 6, 13, 18},
    {420, ~7U, 2, 27, 2},
    {42000, ~15U, 13, 21, 7},
    {424242, ~127U, 3, 12, 13},
};

static uint32_t states[PARTS];
static void *recorder;

static int32_t next_random(void)
{
    uint32_t sum = 0;
    for (int i = 0; i < PARTS; i++) {
        uint32_t state = states[i];
        states[i] = (state & parts[i].mask) << parts[i].shift ^
                    (state << parts[i].up ^ state) >> parts[i].down;
        states[i] += i == 0;
        sum ^= states[i];
    }
    return (int32_t)sum;
}

static papi_handle_t publish(const papi_sde_fptr_struct_t *sde)
{
    papi_handle_t library = sde->init("Lib_With_Recorder");
    sde->create_recorder(library, "simple_recording", sizeof(long long), papi_sde_compare_long_long,
                         &recorder);
    sde->describe_counter(library, "simple_recording", "one pseudo-random number for each step");
    return library;
}

papi_handle_t papi_sde_hook_list_events(papi_sde_fptr_struct_t *functions)
{
    return publish(functions);
}

void recorder_init_(void)
{
    papi_sde_fptr_struct_t functions;
    POPULATE_SDE_FPTR_STRUCT(functions);
    publish(&functions);
    for (int i = 0; i < PARTS; i++)
        states[i] = parts[i].seed;
}

void recorder_do_work_(void)
{
    long long value = llabs(next_random()) % VALUE_LIMIT;
    papi_sde_record(recorder, sizeof value, &value);
}
