/* Counters and groups, read through papi.h. */
#include "reading.h"

#include <limits.h>
#include <pthread.h>

static void add_variable(const char *name, int mode, long long *variable)
{
    OK(papi_sde_register_counter(library, name, mode, PAPI_SDE_long_long, variable));
}

static void group(const char *group_name, uint32_t operation, const char *first, const char *second)
{
    OK(papi_sde_add_counter_to_group(library, first, group_name, operation));
    OK(papi_sde_add_counter_to_group(library, second, group_name, operation));
}

static void each_type_reads_as_a_delta_or_as_it_stands(void **state)
{
    (void)state;
    long long wide = 1LL << 40;
    int narrow = INT_MAX;
    double real = 1.5;
    float small = 0.25F;
    void *variables[] = {&wide, &narrow, &real, &small};
    for (int i = 0; i < 8; i++)
        OK(papi_sde_register_counter(library, (char[]){'a' + i, 0},
                                     i < 4 ? PAPI_SDE_DELTA : PAPI_SDE_INSTANT, i % 4,
                                     variables[i % 4]));
    start("a b c d e f g h");
    wide += 3, narrow = INT_MIN + 1, real += 2, small += 0.5F;
    assert_int_equal(value_at(0), 3);
    assert_int_equal(value_at(1), 2);
    assert_true(real_at(2) == 2 && real_at(3) == 0.5);
    assert_int_equal(value_at(4), (1LL << 40) + 3);
    assert_int_equal(value_at(5), INT_MIN + 1);
    assert_true(real_at(6) == 3.5 && real_at(7) == 0.75);
}

static void minimum_and_maximum_are_among_the_members(void **state)
{
    (void)state;
    long long values[] = {7, 9, -4, -6};
    for (int i = 0; i < 4; i++)
        add_variable((char[]){'a' + i, 0}, PAPI_SDE_INSTANT, &values[i]);
    group("least", PAPI_SDE_MIN, "a", "b");
    group("most", PAPI_SDE_MAX, "c", "d");
    group("both", PAPI_SDE_SUM, "least", "most");
    start("least most both");
    assert_int_equal(value_at(0), 7);
    assert_int_equal(value_at(1), -4);
    assert_int_equal(value_at(2), 3);
}

static void a_group_counts_from_where_its_members_stood(void **state)
{
    (void)state;
    long long a = 100, b = 5000;
    double c = 0.5;
    add_variable("a", PAPI_SDE_DELTA, &a);
    add_variable("b", PAPI_SDE_DELTA, &b);
    OK(papi_sde_register_counter(library, "c", PAPI_SDE_DELTA, PAPI_SDE_double, &c));
    group("sum", PAPI_SDE_SUM, "a", "b");
    group("most", PAPI_SDE_MAX, "a", "b");
    group("mixed", PAPI_SDE_SUM, "sum", "c");
    start("sum most mixed");
    a += 7, b += 2, c += 0.25;
    assert_int_equal(value_at(0), 9);
    assert_int_equal(value_at(1), 7);
    assert_true(real_at(2) == 9.25);
    OK(PAPI_reset(set));
    b += 1;
    assert_int_equal(value_at(0), 1);
    OK(papi_sde_unregister_counter(library, "b"));
    assert_int_equal(value_at(0), 0);
}

static void a_group_refuses_what_has_no_value(void **state)
{
    (void)state;
    long long a = 0;
    add_variable("a", PAPI_SDE_DELTA, &a);
    OK(papi_sde_create_recorder(library, "values", 1, NULL, NULL));
    group("inner", PAPI_SDE_SUM, "a", "a");
    group("outer", PAPI_SDE_SUM, "inner", "values:CNT");
    const char *refused[][2] = {{"outer", "inner"},
                                {"inner", "inner"},
                                {"values", "outer"},
                                {"none", "outer"},
                                {"inner", "a"}};
    for (size_t i = 0; i < sizeof refused / sizeof *refused; i++)
        assert_int_equal(
            papi_sde_add_counter_to_group(library, refused[i][0], refused[i][1], PAPI_SDE_SUM),
            SDE_EINVAL);
    assert_int_equal(papi_sde_add_counter_to_group(library, "a", "outer", PAPI_SDE_MAX),
                     SDE_EINVAL);
    start("outer");
    a += 4;
    assert_int_equal(value_at(0), 4);
}

static void a_read_only_counter_cannot_be_written(void **state)
{
    (void)state;
    long long open = 1, closed = 2;
    add_variable("open", PAPI_SDE_RW, &open);
    add_variable("closed", PAPI_SDE_RO, &closed);
    start("open closed");
    assert_int_equal(PAPI_write(set, (long long[]){8, 9}), PAPI_EPERM);
    assert_true(open == 1 && closed == 2);
}

static void a_writable_counter_goes_on_from_what_was_written(void **state)
{
    (void)state;
    long long variable = 50;
    void *created;
    add_variable("variable", PAPI_SDE_RW, &variable);
    OK(papi_sde_create_counter(library, "created", PAPI_SDE_RW | PAPI_SDE_INSTANT, &created));
    start("variable created");
    OK(papi_sde_inc_counter(created, 30));
    OK(PAPI_write(set, (long long[]){8, 9}));
    assert_int_equal(variable++, 8);
    OK(papi_sde_inc_counter(created, 2));
    assert_int_equal(value_at(0), 9);
    assert_int_equal(value_at(1), 11);
    OK(papi_sde_reset_counter(created));
    assert_int_equal(value_at(1), 0);
}

static void *look_up(void *code)
{
    char name[64];
    snprintf(name, sizeof name, "sde:::%s::a", library_name);
    return PAPI_event_name_to_code(name, code) == PAPI_OK ? code : NULL;
}

static void a_thread_that_never_registered_can_look_up_a_name(void **state)
{
    (void)state;
    OK(PAPI_thread_init(pthread_self));
    OK(papi_sde_create_counter(library, "a", PAPI_SDE_DELTA, NULL));
    pthread_t thread;
    int code;
    void *result;
    OK(pthread_create(&thread, NULL, look_up, &code));
    OK(pthread_join(thread, &result));
    assert_non_null(result);
    assert_int_equal(code, code_of("a"));
}

static long long use_the_library(void *calls)
{
    OK(papi_sde_inc_counter(papi_sde_get_counter_handle(library, "calls"), 1));
    OK(papi_sde_describe_counter(library, "calls", "how often it was read"));
    if (++*(int *)calls == 4)
        OK(papi_sde_unregister_counter(library, "callback"));
    return 42;
}

static void a_callback_may_call_the_library(void **state)
{
    (void)state;
    int calls = 0;
    OK(papi_sde_create_counter(library, "calls", PAPI_SDE_INSTANT, NULL));
    OK(papi_sde_register_counter_cb(library, "callback", PAPI_SDE_INSTANT, PAPI_SDE_long_long,
                                    use_the_library, &calls));
    start("callback calls");
    assert_int_equal(value_at(0), 42);
    long long counted = value_at(1);
    assert_int_equal(counted, calls);
    while (calls < 4)
        assert_int_equal(value_at(0), 42);
    assert_int_equal(PAPI_read(set, (long long[2]){0}), PAPI_EINVAL);
}

static void a_set_holds_any_number_of_events(void **state)
{
    (void)state;
    enum { COUNT = 300 };
    void *counters[COUNT];
    for (int i = 0; i < COUNT; i++) {
        char name[16];
        snprintf(name, sizeof name, "c%d", i);
        OK(papi_sde_create_counter(library, name, PAPI_SDE_DELTA, &counters[i]));
        OK(PAPI_add_event(set, code_of(name)));
    }
    OK(PAPI_start(set));
    for (int i = 0; i < COUNT; i++)
        OK(papi_sde_inc_counter(counters[i], i));
    long long values[COUNT];
    OK(PAPI_stop(set, values));
    for (int i = 0; i < COUNT; i++)
        assert_int_equal(values[i], i);
}

static void an_event_may_be_added_before_it_is_registered(void **state)
{
    (void)state;
    start("late");
    assert_int_equal(value_at(0), -1);
    void *counter;
    OK(papi_sde_create_counter(library, "late", PAPI_SDE_DELTA, &counter));
    OK(papi_sde_inc_counter(counter, 5));
    assert_int_equal(value_at(0), 5);
    int code;
    assert_int_equal(PAPI_event_name_to_code("sde:::late", &code), PAPI_ENOEVNT);
    assert_int_equal(PAPI_event_name_to_code("perf::MISSPELT", &code), PAPI_ENOEVNT);
}

static void a_query_finds_a_misspelt_name_once_the_library_has_events(void **state)
{
    (void)state;
    OK(PAPI_query_event(code_of("stpes")));
    OK(papi_sde_create_counter(library, "steps", PAPI_SDE_DELTA, NULL));
    OK(PAPI_query_event(code_of("steps")));
    assert_int_equal(PAPI_query_event(code_of("stpes")), PAPI_ENOEVNT);
    OK(papi_sde_create_counter(library, "stpes", PAPI_SDE_DELTA, NULL));
    OK(PAPI_query_event(code_of("stpes")));
}

static void a_real_that_came_late_accumulates_as_a_real(void **state)
{
    (void)state;
    start("late");
    double real = 0;
    OK(papi_sde_register_counter(library, "late", PAPI_SDE_DELTA, PAPI_SDE_double, &real));
    union {
        long long bits;
        double real;
    } sum = {.real = 1};
    real += 0.5;
    OK(PAPI_accum(set, &sum.bits));
    assert_true(sum.real == 1.5);
}

static void an_event_has_its_description(void **state)
{
    (void)state;
    OK(papi_sde_create_counter(library, "a", PAPI_SDE_DELTA, NULL));
    OK(papi_sde_describe_counter(library, "a", "apples eaten"));
    PAPI_event_info_t info;
    OK(PAPI_get_event_info(code_of("a"), &info));
    assert_string_equal(info.long_descr, "apples eaten");
}

static void assert_all_refuse(void *handle)
{
    long long value = 0;
    assert_int_equal(papi_sde_inc_counter(handle, 1), SDE_EINVAL);
    assert_int_equal(papi_sde_reset_counter(handle), SDE_EINVAL);
    assert_int_equal(papi_sde_record(handle, sizeof value, &value), SDE_EINVAL);
    assert_int_equal(papi_sde_reset_recorder(handle), SDE_EINVAL);
    assert_int_equal(papi_sde_counting_set_insert(handle, 8, 8, &value, 0), SDE_EINVAL);
    assert_int_equal(papi_sde_counting_set_remove(handle, 8, &value, 0), SDE_EINVAL);
    assert_int_equal(papi_sde_create_counter(handle, "a", 0, NULL), SDE_EINVAL);
    assert_int_equal(papi_sde_shutdown(handle), SDE_EINVAL);
}

static void stale_handles_and_unknown_names_are_refused(void **state)
{
    (void)state;
    void *old[3], *fresh;
    long long value = 1;
    OK(papi_sde_create_counter(library, "a", PAPI_SDE_INSTANT, &old[0]));
    OK(papi_sde_create_recorder(library, "b", sizeof value, NULL, &old[1]));
    OK(papi_sde_create_counting_set(library, "c", &old[2]));
    OK(papi_sde_inc_counter(old[0], 3));
    OK(papi_sde_record(old[1], sizeof value, &value));
    OK(papi_sde_counting_set_insert(old[2], 8, 8, &value, 0));
    assert_int_equal(papi_sde_inc_counter(old[1], 1), SDE_EINVAL);
    assert_int_equal(papi_sde_create_counter(library, "b", 0, &fresh), SDE_EINVAL);

    papi_handle_t old_library = library;
    OK(papi_sde_shutdown(library));
    library = papi_sde_init(library_name);
    OK(papi_sde_create_counter(library, "a", PAPI_SDE_INSTANT, &fresh));
    OK(papi_sde_inc_counter(fresh, 4));
    void *bad[] = {old[0], old[1], old[2], old_library, &value, (void *)1};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_all_refuse(bad[i]);
    start("a");
    assert_int_equal(value_at(0), 4);

    assert_int_equal(papi_sde_unregister_counter(library, "b"), SDE_EINVAL);
    assert_int_equal(papi_sde_describe_counter(library, "b", ""), SDE_EINVAL);
    assert_int_equal(papi_sde_register_counter(library, NULL, 0, 0, &value), SDE_EINVAL);
    assert_int_equal(papi_sde_register_counter(library, "d", 0, 17, &value), SDE_EINVAL);
    assert_null(papi_sde_get_counter_handle(library, "b"));
    OK(papi_sde_inc_counter(NULL, 1));
    OK(papi_sde_create_counter(NULL, "a", 0, NULL));
}

static volatile int overflows;
static volatile long long value_at_overflow;

static void on_overflow(int event_set, void *address, long long vector, void *context)
{
    (void)context;
    long long value;
    if (address && vector == 1 && PAPI_read(event_set, &value) == PAPI_OK) {
        value_at_overflow = value;
        overflows++;
    }
}

static void a_created_counter_overflows_at_each_multiple(void **state)
{
    (void)state;
    void *counter;
    OK(papi_sde_create_counter(library, "a", PAPI_SDE_DELTA, &counter));
    OK(papi_sde_inc_counter(counter, 7));
    OK(PAPI_add_event(set, code_of("a")));
    OK(PAPI_overflow(set, code_of("a"), 10, PAPI_OVERFLOW_HARDWARE, on_overflow));
    OK(PAPI_start(set));
    overflows = 0;
    for (int i = 1; i <= 105; i++) {
        OK(papi_sde_inc_counter(counter, 1));
        assert_int_equal(overflows, i / 10);
    }
    assert_int_equal(value_at_overflow, 100);
    OK(PAPI_stop(set, NULL));
    OK(papi_sde_inc_counter(counter, 100));
    assert_int_equal(overflows, 10);
}

static void a_variable_overflows_soon_after_its_threshold(void **state)
{
    (void)state;
    static volatile long long variable;
    add_variable("a", PAPI_SDE_DELTA, (long long *)&variable);
    OK(PAPI_add_event(set, code_of("a")));
    OK(PAPI_overflow(set, code_of("a"), 100000, PAPI_OVERFLOW_HARDWARE, on_overflow));
    OK(PAPI_start(set));
    for (overflows = 0; overflows == 0 && variable < 3000000000;)
        variable++;
    assert_true(overflows > 0 && value_at_overflow >= 100000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(each_type_reads_as_a_delta_or_as_it_stands),
        TEST(minimum_and_maximum_are_among_the_members),
        TEST(a_group_counts_from_where_its_members_stood),
        TEST(a_group_refuses_what_has_no_value),
        TEST(a_read_only_counter_cannot_be_written),
        TEST(a_writable_counter_goes_on_from_what_was_written),
        TEST(a_callback_may_call_the_library),
        TEST(a_set_holds_any_number_of_events),
        TEST(an_event_may_be_added_before_it_is_registered),
        TEST(a_query_finds_a_misspelt_name_once_the_library_has_events),
        TEST(a_real_that_came_late_accumulates_as_a_real),
        TEST(an_event_has_its_description),
        TEST(stale_handles_and_unknown_names_are_refused),
        TEST(a_created_counter_overflows_at_each_multiple),
        TEST(a_variable_overflows_soon_after_its_threshold),
        TEST(a_thread_that_never_registered_can_look_up_a_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
