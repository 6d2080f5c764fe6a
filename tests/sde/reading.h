/* Reads software-defined events as a tool does. Each test has a library of its own. */
#pragma once

#include <papi.h>
#include <sde_lib.h>

#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define OK(call) assert_int_equal(call, 0)

static papi_handle_t library;
static char library_name[32];
static int set;

static inline int begin_test(void **state)
{
    (void)state;
    static int count;
    if (count == 0 && PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT)
        return -1;
    snprintf(library_name, sizeof library_name, "lib%d", count++);
    library = papi_sde_init(library_name);
    set = PAPI_NULL;
    return PAPI_create_eventset(&set);
}

static inline int end_test(void **state)
{
    (void)state;
    /* In this order, since a stop reads the set, and nobody would free the copies. */
    papi_sde_shutdown(library);
    PAPI_stop(set, NULL);
    return PAPI_cleanup_eventset(set) || PAPI_destroy_eventset(&set);
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, begin_test, end_test)

static inline int code_of(const char *name)
{
    char whole[256];
    int code;
    snprintf(whole, sizeof whole, "sde:::%s::%s", library_name, name);
    OK(PAPI_event_name_to_code(whole, &code));
    return code;
}

/* The names are parted by spaces. */
static inline void start(const char *names)
{
    char *copy = strdup(names), *rest = copy;
    for (const char *name; (name = strsep(&rest, " "));)
        OK(PAPI_add_event(set, code_of(name)));
    free(copy);
    OK(PAPI_start(set));
}

static inline long long value_at(int position)
{
    long long values[16];
    OK(PAPI_read(set, values));
    return values[position];
}

static inline double real_at(int position)
{
    long long bits = value_at(position);
    double real;
    memcpy(&real, &bits, sizeof real);
    return real;
}

static inline uint32_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state >> 33;
}
