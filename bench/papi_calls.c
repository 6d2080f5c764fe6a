/* The costs of PAPI's calls. It is built once for Nacre and once for PAPI, and prints a name and a
 * time in nanoseconds for each. */
#include "stopwatch.h"

#include <papi.h>
#include <stdio.h>
#include <stdlib.h>

enum { BATCHES = 20, CALLS = 500, EVENTS = 3 };

static const char *const events[EVENTS] = {"perf::TASK-CLOCK", "perf::PAGE-FAULTS",
                                           "perf::MINOR-FAULTS"};
static int set = PAPI_NULL;
static long long values[EVENTS];

static void check(int status)
{
    if (status < 0) {
        fprintf(stderr, "%s\n", PAPI_strerror(status));
        exit(1);
    }
}

static void time_calls(const char *name, void (*call)(void))
{
    double least_ns = 1e18;
    for (int batch = 0; batch < BATCHES; batch++) {
        double start_ns = now_ns();
        for (int i = 0; i < CALLS; i++)
            call();
        double each_ns = (now_ns() - start_ns) / CALLS;
        least_ns = each_ns < least_ns ? each_ns : least_ns;
    }
    printf("%s %f\n", name, least_ns);
}

static void read_clock(void)
{
    values[0] = PAPI_get_real_nsec();
}

static void start_and_stop(void)
{
    check(PAPI_start(set));
    check(PAPI_stop(set, values));
}

static void read_set(void)
{
    check(PAPI_read(set, values));
}

static void time_set(const char *start_name, const char *read_name)
{
    time_calls(start_name, start_and_stop);
    check(PAPI_start(set));
    time_calls(read_name, read_set);
    check(PAPI_stop(set, values));
}

int main(void)
{
    double start_ns = now_ns();
    check(PAPI_library_init(PAPI_VER_CURRENT));
    double init_ns = now_ns() - start_ns;
    check(PAPI_create_eventset(&set));
    check(PAPI_add_named_event(set, events[0]));
    printf("init %f\nready %f\n", init_ns, now_ns() - start_ns);
    time_calls("clock", read_clock);
    time_set("start", "read");
    for (int i = 1; i < EVENTS; i++)
        check(PAPI_add_named_event(set, events[i]));
    time_set("start-3", "read-3");
    return 0;
}
