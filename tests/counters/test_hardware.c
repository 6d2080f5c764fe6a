/* The hardware paths. A stand-in for the PMU sits between the library and the kernel: it notes what
 * is asked for, and counts page faults instead. So encodings, presets and conflicts are tested on
 * any machine, for processors that libpfm4 is told to assume. The rest needs a real PMU. */
#include "counters/file_counter.h"
#include "counters/support.h"

#include <errno.h>
#include <perfmon/pfmlib_perf_event.h>
#include <stdlib.h>
#include <string.h>

enum { FAKE_COUNTERS = 6, MOST_DESCRIPTORS = 1024 };

static struct {
    bool is_on;
    struct perf_event_attr last;
    int members[MOST_DESCRIPTORS]; /* of each leader */
} fake;

long __real_syscall(long number, ...);
long __wrap_syscall(long number, long a, long b, long c, long d, long e);

long __wrap_syscall(long number, long a, long b, long c, long d, long e)
{
    if (number != SYS_perf_event_open || !fake.is_on)
        return __real_syscall(number, a, b, c, d, e);
    struct perf_event_attr attributes = {0};
    const struct perf_event_attr *asked = (void *)a;
    memcpy(&attributes, asked, asked->size < sizeof attributes ? asked->size : sizeof attributes);
    attributes.size = sizeof attributes;
    fake.last = attributes;
    int leader = (int)d;
    if (attributes.type != PERF_TYPE_SOFTWARE) {
        if (leader >= 0 && ++fake.members[leader % MOST_DESCRIPTORS] == FAKE_COUNTERS) {
            errno = EINVAL;
            return -1;
        }
        attributes.type = PERF_TYPE_SOFTWARE;
        attributes.config = PERF_COUNT_SW_PAGE_FAULTS;
    }
    long descriptor = __real_syscall(number, &attributes, b, c, d, e);
    if (descriptor >= 0)
        fake.members[descriptor % MOST_DESCRIPTORS] = 0;
    return descriptor;
}

static void pretend(const char *processor)
{
    fake.is_on = true;
    setenv("LIBPFM_FORCE_PMU", processor, true);
    assert_int_equal(pfm_initialize(), PFM_SUCCESS);
}

static void check_encoding(const char *name)
{
    struct perf_event_attr expected = {0};
    pfm_perf_encode_arg_t argument = {.attr = &expected, .size = sizeof argument};
    assert_int_equal(pfm_get_os_event_encoding(name, PFM_PLM3, PFM_OS_PERF_EVENT, &argument),
                     PFM_SUCCESS);
    assert_ok(event_check(event_named(name)));
    assert_int_equal(fake.last.type, expected.type);
    assert_int_equal(fake.last.config, expected.config);
    assert_int_equal(fake.last.config1, expected.config1);
    assert_int_equal(fake.last.exclude_user, expected.exclude_user);
}

static bool check_generic_events(void *unused)
{
    (void)unused;
    pretend("perf");
    int count = 0;
    for (const struct counter_event *e = event_first(0); e; e = event_next(e), count++)
        if (pfm_find_event(e->name) >= 0)
            check_encoding(e->name);
    return count > 30 && strstr(PERF->partially_disabled_reason, "does not know this processor") &&
           event_named("PAPI_TOT_INS")->term_count == 1;
}

static bool check_vendors_events(void *processor)
{
    pretend(processor);
    assert_true(PERF->cntr_umasks);
    assert_string_equal(PERF->pmu_names[1], processor);
    int masks = 0;
    for (const struct counter_event *e = event_first(0); e; e = event_next(e)) {
        if (strstr(e->name, "::"))
            check_encoding(e->name);
        for (const struct counter_event *m = event_next_mask(e); m; m = event_next_mask(m), masks++)
            check_encoding(m->name);
    }
    const char *everywhere[] = {"PAPI_TOT_CYC", "PAPI_L2_DCM", "PAPI_L2_ICM", "PAPI_LD_INS",
                                "PAPI_BR_CN",   "PAPI_BR_TKN", "PAPI_BR_NTK", "PAPI_BR_UCN"};
    for (size_t i = 0; i < sizeof everywhere / sizeof *everywhere; i++)
        assert_ok(event_check(event_named(everywhere[i])));
    return masks > 0;
}

static bool can_use_perf(void *unused)
{
    (void)unused;
    return !PERF->disabled;
}

/* The library probes once, so the tests with the stand-in leave that to their children. */
#define needs_perf_in_child() skip_unless(succeeds_in_child(can_use_perf, NULL), "perf is denied")

static void encodings_are_those_of_libpfm4(void **state)
{
    (void)state;
    needs_perf_in_child();
    assert_true(succeeds_in_child(check_generic_events, NULL));
    char *processors[] = {"hsw", "skx", "icx", "amd64_fam19h_zen3"};
    for (size_t i = 0; i < sizeof processors / sizeof *processors; i++)
        assert_true(succeeds_in_child(check_vendors_events, processors[i]));
}

static void ignore(struct event_set *set, size_t position, void *address, void *context, void *data)
{
    (void)set, (void)position, (void)address, (void)context, (void)data;
}

static bool check_skylake(void *unused)
{
    (void)unused;
    pretend("skx");
    /* Intel's manual: event 0xC7, with mask 0x10 for 256-bit vectors of doubles. */
    assert_ok(event_check(event_named("FP_ARITH_INST_RETIRED:256B_PACKED_DOUBLE:k")));
    assert_int_equal(fake.last.config & 0xffff, 0x10c7);
    assert_true(fake.last.exclude_user && !fake.last.exclude_kernel && fake.last.pinned);
    return true;
}

static bool check_presets(void *unused)
{
    (void)unused;
    pretend("skx");
    struct event_set *set = set_of(NULL, "PAPI_DP_OPS", "PAPI_VEC_DP", "page-faults", NULL);
    long long values[3];
    assert_ok(event_set_start(set));
    touch_pages(1000);
    assert_ok(event_set_stop(set, values));
    assert_faults(values[2], 1000);
    assert_int_equal(values[0], (1 + 2 + 4 + 8) * values[2]);
    assert_int_equal(values[1], 3 * values[2]);

    assert_int_equal(event_set_add(set, event_named("PAPI_SP_OPS")), COUNTER_CONFLICT);
    assert_ok(event_set_configure(set, &(struct counter_options){.multiplex = true, .cpu = -1}));
    assert_ok(event_set_add(set, event_named("PAPI_SP_OPS")));

    set = set_of(NULL, "cycles:pp", NULL);
    assert_ok(event_set_overflow(set, event_named("cycles:pp"),
                                 &(struct overflow){.threshold = 12345, .handler = ignore}));
    return fake.last.precise_ip == 2 && fake.last.sample_period == 12345;
}

static void presets_are_weighted_sums_that_share_counters(void **state)
{
    (void)state;
    needs_perf_in_child();
    assert_true(succeeds_in_child(check_presets, NULL));
    assert_true(succeeds_in_child(check_skylake, NULL));
}

enum { LOOPS = 10000000 };

static void run_two_instructions_a_loop(void)
{
    long left = LOOPS;
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(left));
}

static void a_real_pmu_is_read_with_no_system_call(void **state)
{
    (void)state;
    skip_unless(PERF->fast_counter_read, "there is no PMU that rdpmc may read");
    struct event_set *set = set_of(NULL, "PAPI_TOT_INS", NULL);
    assert_ok(event_set_start(set));
    run_two_instructions_a_loop();
    uint64_t reads = own_io[OWN_READS];
    long long value = finish(set);
    assert_in_range(value, 2 * LOOPS, 2.01 * LOOPS);
    assert_int_equal(own_io[OWN_READS], reads);
}

static void count_call(struct event_set *set, size_t position, void *address, void *context,
                       void *calls)
{
    ignore(set, position, address, context, calls);
    ++*(volatile int *)calls;
}

static void a_real_pmu_interrupts_precisely(void **state)
{
    (void)state;
    skip_unless(PERF->precise_intr, "there is no PMU with precise sampling");
    int calls = 0;
    struct event_set *set = set_of(NULL, "cycles:p", NULL);
    assert_ok(event_set_overflow(set, event_named("cycles:p"),
                                 &(struct overflow){LOOPS / 10, false, count_call, &calls}));
    assert_ok(event_set_start(set));
    run_two_instructions_a_loop();
    finish(set);
    assert_true(calls >= 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(encodings_are_those_of_libpfm4),
        cmocka_unit_test(presets_are_weighted_sums_that_share_counters),
        cmocka_unit_test(a_real_pmu_is_read_with_no_system_call),
        cmocka_unit_test(a_real_pmu_interrupts_precisely),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
