/* The hardware paths. With the stand-in for the PMU, encodings, presets and conflicts are tested on
 * any machine, for processors that libpfm4 is told to assume. The rest needs a real PMU. */
#include "counters/file_counter.h"
#include "counters/support.h"

#include <perfmon/pfmlib_perf_event.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

/* stand_in_pmu.c's. libpfm4 has its own copy of the kernel's header, which clashes with that. */
extern struct perf_event_attr stand_in_last;

static void pretend(const char *processor)
{
    setenv("STAND_IN_PMU", "plain", true);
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
    assert_int_equal(stand_in_last.type, expected.type);
    assert_int_equal(stand_in_last.config, expected.config);
    assert_int_equal(stand_in_last.config1, expected.config1);
    assert_int_equal(stand_in_last.exclude_user, expected.exclude_user);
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
    assert_int_equal(stand_in_last.config & 0xffff, 0x10c7);
    assert_true(stand_in_last.exclude_user && !stand_in_last.exclude_kernel &&
                stand_in_last.pinned);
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
    return stand_in_last.precise_ip == 2 && stand_in_last.sample_period == 12345;
}

/* AMD's reference: event 0x60 counts the requests to L2, and its masks tell their kinds apart. */
static bool check_zen(void *unused)
{
    (void)unused;
    pretend("amd64_fam19h_zen3");
    static const struct {
        const char *name;
        uint64_t code;
    } presets[] = {{"PAPI_L1_DCM", 0xe860}, {"PAPI_L1_LDM", 0xa060}, {"PAPI_L1_STM", 0x4860},
                   {"PAPI_L1_ICM", 0x1060}, {"PAPI_L1_TCM", 0xf860}, {"PAPI_L1_DCA", 0x0729}};
    for (size_t i = 0; i < sizeof presets / sizeof *presets; i++) {
        assert_ok(event_check(event_named(presets[i].name)));
        assert_int_equal(stand_in_last.config & 0xffff, presets[i].code);
    }
    return true;
}

static void presets_are_weighted_sums_that_share_counters(void **state)
{
    (void)state;
    needs_perf_in_child();
    assert_true(succeeds_in_child(check_presets, NULL));
    assert_true(succeeds_in_child(check_skylake, NULL));
    assert_true(succeeds_in_child(check_zen, NULL));
}

static void touch_on(int cpu, size_t pages)
{
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(cpu, &only);
    assert_int_equal(sched_setaffinity(0, sizeof only, &only), 0);
    touch_pages(pages);
}

static bool check_hybrid(void *unused)
{
    (void)unused;
    pretend("skx");
    setenv("STAND_IN_PMU", "hybrid", true);
    setenv("FIRST_CPU", "0", true);
    setenv("SECOND_CPU", "1", true);
    struct event_set *set =
        set_of(NULL, "PAPI_TOT_INS", "page-faults", "PAPI_L1_DCM", "L1D:REPLACEMENT", NULL);
    long long values[4];
    assert_ok(event_set_start(set));
    touch_on(0, 1000);
    touch_on(1, 2000);
    assert_ok(event_set_stop(set, values));
    for (int i = 0; i < 3; i++)
        assert_faults(values[i], 3000);
    assert_faults(values[3], 1000);
    return strstr(PERF->partially_disabled_reason, "one kind of core");
}

static void presets_count_on_both_kinds_of_core(void **state)
{
    (void)state;
    needs_perf_in_child();
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    skip_unless(CPU_ISSET(0, &cpus) && CPU_ISSET(1, &cpus), "it needs CPUs 0 and 1");
    assert_true(succeeds_in_child(check_hybrid, NULL));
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
        cmocka_unit_test(presets_count_on_both_kinds_of_core),
        cmocka_unit_test(a_real_pmu_is_read_with_no_system_call),
        cmocka_unit_test(a_real_pmu_interrupts_precisely),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
