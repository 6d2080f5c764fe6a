/* What the tests of the PAPI interface share. Their counts come from software-defined events, which
 * are exact, and from page faults. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <papi.h>
#include <sde_lib.h>

#define OK(call) assert_int_equal(call, PAPI_OK)
#define GIVES(expected, call) assert_int_equal(call, expected)
#define TEST(name) cmocka_unit_test_setup_teardown(name, begin_test, end_test)

/* sde:::test::0, sde:::test::1 and so on. Each test finds them at 0. */
enum { VARIABLES = 100 };
extern long long variables[VARIABLES];

int begin_test(void **state);
int end_test(void **state);

int code_of(const char *name);
int code_of_variable(int index);

int empty_set(void);
int set_of_variables(int count);
/* Skips the test where the kernel refuses perf_event_open. */
int set_of_kernel_event(const char *name);

/* Takes one page fault for each. */
void touch_pages(int count);
