/* The rate calls, on a mock PMU whose instructions are page faults and whose cycles are
 * nanoseconds. It has no other events, so it is the same on every machine. */
#include "support.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

long __real_syscall(long number, ...);
long __wrap_syscall(long number, long a, long b, long c, long d, long e);

long __wrap_syscall(long number, long a, long b, long c, long d, long e)
{
    if (number != SYS_perf_event_open)
        return __real_syscall(number, a, b, c, d, e);
    struct perf_event_attr event = *(struct perf_event_attr *)a;
    if (event.type == PERF_TYPE_HARDWARE && event.config <= PERF_COUNT_HW_INSTRUCTIONS) {
        event.type = PERF_TYPE_SOFTWARE;
        event.config = event.config == PERF_COUNT_HW_CPU_CYCLES ? PERF_COUNT_SW_TASK_CLOCK
                                                                : PERF_COUNT_SW_PAGE_FAULTS;
    }
    errno = ENOENT;
    return event.type == PERF_TYPE_SOFTWARE ? __real_syscall(number, &event, b, c, d, e) : -1;
}

static void each_call_reports_on_the_time_since_the_last(void **state)
{
    set_of_kernel_event("perf::PAGE-FAULTS");
    PAPI_shutdown();
    float real_s, virtual_s, rate;
    long long count;
    OK(PAPI_ipc(&real_s, &virtual_s, &count, &rate));
    assert_true(real_s == 0 && virtual_s == 0 && count == 0 && rate == 0);
    assert_true(PAPI_is_initialized());
    for (int pages = 1000; pages > 0; pages -= 500) {
        touch_pages(pages);
        usleep(20000);
        OK(PAPI_ipc(&real_s, &virtual_s, &count, &rate));
        assert_in_range(count, pages, pages + 100);
        assert_true(virtual_s > 0 && real_s > virtual_s + 0.019 && rate > 0);
    }
    OK(PAPI_rate_stop());
    GIVES(PAPI_ENOEVNT, PAPI_rate_stop());
}

static void another_kind_of_call_begins_again(void **state)
{
    set_of_kernel_event("perf::PAGE-FAULTS");
    float real_s, virtual_s, rate;
    long long reference, cycles, count;
    int code = code_of_variable(0);
    OK(PAPI_ipc(&real_s, &virtual_s, &count, &rate));
    touch_pages(10);
    OK(PAPI_epc(code, &real_s, &virtual_s, &reference, &cycles, &count, &rate));
    assert_true(count == 0 && cycles == 0);
    variables[0] = 1000;
    OK(PAPI_epc(code, &real_s, &virtual_s, &reference, &cycles, &count, &rate));
    assert_true(count == 1000 && cycles > 0 && reference == 0);
    assert_true(rate == (float)(1000.0 / (double)cycles));
}

static void a_missing_event_is_an_error(void **state)
{
    float real_s, virtual_s, rate;
    long long count;
    GIVES(PAPI_ENOEVNT, PAPI_flops_rate(PAPI_DP_OPS, &real_s, &virtual_s, &count, &rate));
    GIVES(PAPI_ENOEVNT, PAPI_flips_rate(PAPI_TOT_INS, &real_s, &virtual_s, &count, &rate));
    GIVES(PAPI_EINVAL, PAPI_flips_rate(PAPI_FP_INS, NULL, &virtual_s, &count, &rate));
    GIVES(PAPI_EINVAL, PAPI_ipc(&real_s, &virtual_s, NULL, &rate));
    GIVES(PAPI_ENOEVNT, PAPI_rate_stop());
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(each_call_reports_on_the_time_since_the_last),
        TEST(another_kind_of_call_begins_again),
        TEST(a_missing_event_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
