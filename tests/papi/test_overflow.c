/* Overflow handlers and histograms. */
#include "support.h"

static volatile struct {
    int calls, set, position;
    void *address;
} seen;

static void note(int set, void *address, long long vector, void *context)
{
    int positions[2], count = 2;
    PAPI_get_overflow_event_index(set, vector, positions, &count);
    seen.position = count == 1 ? positions[0] : -1;
    seen.set = set;
    seen.address = address;
    seen.calls++;
}

static const char *toucher(void)
{
    return (const char *)touch_pages;
}

static void count_faults(int set, int pages)
{
    OK(PAPI_start(set));
    touch_pages(pages);
    OK(PAPI_stop(set, NULL));
}

static void the_handler_runs_at_each_threshold(void **state)
{
    int set = set_of_kernel_event("perf::TASK-CLOCK"), code = code_of("perf::PAGE-FAULTS"), status;
    GIVES(PAPI_ENOEVNT, PAPI_overflow(set, code, 100, 0, note));
    OK(PAPI_add_event(set, code));
    GIVES(PAPI_EINVAL, PAPI_overflow(set, code, 0, 0, note));
    GIVES(PAPI_EINVAL, PAPI_overflow(set, code, -1, 0, note));
    GIVES(PAPI_EINVAL, PAPI_overflow(set, code, 100, 0, NULL));
    OK(PAPI_overflow(set, code, 100, 0, note));
    OK(PAPI_state(set, &status));
    GIVES(PAPI_STOPPED | PAPI_OVERFLOWING, status);
    seen.calls = 0;
    count_faults(set, 1020);
    GIVES(10, seen.calls);
    assert_true(seen.set == set && seen.position == 1);
    assert_in_range((char *)seen.address - toucher(), 0, 512);

    OK(PAPI_overflow(set, code, 0, 0, NULL));
    count_faults(set, 1020);
    GIVES(10, seen.calls);
    OK(PAPI_state(set, &status));
    GIVES(PAPI_STOPPED, status);
}

static void a_timer_finds_an_overflow_beyond_the_vectors_bits(void **state)
{
    int set = set_of_variables(VARIABLES);
    OK(PAPI_overflow(set, code_of_variable(3), 5, PAPI_OVERFLOW_FORCE_SW, note));
    OK(PAPI_overflow(set, code_of_variable(90), 5, PAPI_OVERFLOW_FORCE_SW, note));
    seen.calls = 0;
    OK(PAPI_start(set));
    variables[90] = 5;
    for (long long end = PAPI_get_virt_usec() + 2000000; !seen.calls && PAPI_get_virt_usec() < end;)
        continue;
    OK(PAPI_stop(set, NULL));
    assert_true(seen.calls == 1 && seen.position == 90);
}

static void faults_fall_in_the_bucket_of_their_instruction(void **state)
{
    int set = set_of_kernel_event("perf::PAGE-FAULTS"), code = code_of("perf::PAGE-FAULTS");
    OK(PAPI_overflow(set, code, 100, 0, note));
    count_faults(set, 150);
    size_t offset = (char *)seen.address - toucher();

    uint16_t pairs[256] = {0};
    OK(PAPI_profil(pairs, sizeof pairs, touch_pages, 65536, set, code, 100, PAPI_PROFIL_POSIX));
    count_faults(set, 520);
    GIVES(5, pairs[offset / 2]);
    pairs[offset / 2] = UINT16_MAX - 1;
    count_faults(set, 520);
    GIVES(UINT16_MAX, pairs[offset / 2]);

    /* The first histogram ends one byte short of that bucket's end, so the rest gets all. */
    uint64_t bytes[512] = {0}, rest = 0;
    PAPI_sprofil_t two[] = {{bytes, offset * 8 + 7, touch_pages, 131072}, {&rest, 1, NULL, 2}};
    OK(PAPI_sprofil(two, 2, set, code, 100, PAPI_PROFIL_BUCKET_64));
    count_faults(set, 520);
    assert_true(bytes[offset] == 0 && rest == 5);
    two[0].pr_size++;
    OK(PAPI_sprofil(two, 2, set, code, 100, PAPI_PROFIL_BUCKET_64));
    count_faults(set, 520);
    assert_true(bytes[offset] == 5 && rest == 5);
}

static void flags_thin_out_samples_or_weigh_them(void **state)
{
    int set = set_of_kernel_event("perf::PAGE-FAULTS"), code = code_of("perf::PAGE-FAULTS");
    uint32_t all = 0;
    OK(PAPI_profil(&all, 4, NULL, 2, set, code, 2, PAPI_PROFIL_BUCKET_32 | PAPI_PROFIL_RANDOM));
    count_faults(set, 2000);
    assert_in_range(all, 690, 820);

    all = 65536;
    OK(PAPI_profil(&all, 4, NULL, 2, set, code, 2, PAPI_PROFIL_BUCKET_32 | PAPI_PROFIL_COMPRESS));
    count_faults(set, 100);
    GIVES(65536, all);

    static volatile uint32_t weight;
    set = set_of_variables(1);
    OK(PAPI_profil((void *)&weight, 4, NULL, 2, set, code_of_variable(0), 10,
                   PAPI_PROFIL_BUCKET_32 | PAPI_PROFIL_WEIGHTED | PAPI_PROFIL_FORCE_SW));
    OK(PAPI_start(set));
    variables[0] = 75;
    for (long long end = PAPI_get_virt_usec() + 2000000; !weight && PAPI_get_virt_usec() < end;)
        continue;
    OK(PAPI_stop(set, NULL));
    GIVES(7, weight);
}

static void a_wrong_size_is_refused(void **state)
{
    int set = set_of_variables(1), code = code_of_variable(0), status;
    uint64_t bucket;
    GIVES(PAPI_EINVAL, PAPI_profil(NULL, 8, NULL, 2, set, code, 1, 0));
    GIVES(PAPI_EINVAL, PAPI_profil(&bucket, 4, NULL, 2, set, code, 1, PAPI_PROFIL_BUCKET_64));
    GIVES(PAPI_EINVAL, PAPI_profil(&bucket, 8, NULL, 1, set, code, 1, 0));
    GIVES(PAPI_EINVAL, PAPI_profil(&bucket, 8, NULL, 70000, set, code, 1, 0));
    GIVES(PAPI_EINVAL, PAPI_profil(&bucket, 8, NULL, 2, set, code, 1, PAPI_PROFIL_BUCKETS));
    GIVES(PAPI_EINVAL, PAPI_sprofil(&(PAPI_sprofil_t){&bucket, 8, NULL, 2}, -1, set, code, 1, 0));
    GIVES(PAPI_EINVAL, PAPI_get_overflow_event_index(set, 1, &status, &(int){0}));
    OK(PAPI_profil(&bucket, 8, NULL, 2, set, code, 1, 0));
    OK(PAPI_state(set, &status));
    assert_true(status & PAPI_PROFILING);
    OK(PAPI_remove_event(set, code));
    OK(PAPI_state(set, &status));
    GIVES(PAPI_STOPPED, status);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_handler_runs_at_each_threshold),
        TEST(a_timer_finds_an_overflow_beyond_the_vectors_bits),
        TEST(faults_fall_in_the_bucket_of_their_instruction),
        TEST(flags_thin_out_samples_or_weigh_them),
        TEST(a_wrong_size_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
