/* Work whose counts are known by construction, and short ways to make sets. */
#pragma once

#include "counters/event_set.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

#define assert_ok(call) assert_int_equal(call, COUNTER_OK)

#define skip_unless(condition, reason)                                                             \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            print_message("skipped: %s\n", reason);                                                \
            skip();                                                                                \
        }                                                                                          \
    } while (0)

#define PERF component_describe(PERF_EVENT_COMPONENT)
#define needs_perf() skip_unless(!PERF->disabled, PERF->disabled_reason)

/* The faults that the test's own code and stack may add, with a sanitizer's. */
enum { STRAY_FAULTS = 150 };
#define assert_faults(value, pages) assert_in_range(value, pages, (pages) + STRAY_FAULTS)

/* One page fault each, in user mode or in the kernel. */
void touch_pages(size_t count);
void have_kernel_touch_pages(size_t count);
void burn_cpu(long long ns);

const struct counter_event *event_named(const char *name);
/* The names end with NULL. `options` may be NULL. */
struct event_set *set_of_names(const struct counter_options *options, const char *const *names);
#define set_of(options, ...) set_of_names(options, (const char *[]){__VA_ARGS__})
/* Stops and destroys a set of one event. */
long long finish(struct event_set *set);

/* Runs the function in a child, and returns whether it ended with status 0. */
bool succeeds_in_child(bool (*function)(void *), void *argument);
