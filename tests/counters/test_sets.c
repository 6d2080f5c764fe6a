/* Names, and event sets from their first event to their last value. */
#include "counters/file_counter.h"
#include "counters/support.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void write_bytes(size_t count)
{
    static const char bytes[1000];
    int sink = open("/dev/null", O_WRONLY);
    assert_int_equal(write(sink, bytes, count), count);
    close(sink);
}

static void names_and_codes_lead_to_one_event(void **state)
{
    (void)state;
    const struct counter_event *event = event_named("rchar");
    assert_ptr_equal(event, event_named("io:::rchar"));
    assert_string_equal(event->name, "io:::rchar");
    assert_ptr_equal(event_of_code(event->code), event);
    assert_ptr_equal(event_named("perf_event:::task-clock"), event_named("task-clock"));
    assert_string_equal(event_named("perf::PERF_COUNT_SW_TASK_CLOCK:u=1")->units, "ns");
    /* From papiStdEventDefs.h. */
    assert_int_equal(event_named("PAPI_TOT_CYC")->code, 0x8000003b);
    assert_int_equal(event_named("PAPI_REF_CYC")->code, 0x8000006b);

    const char *unknown[] = {"",          ":",     ":::",  "io:::", "none:::rchar",
                             "task-cloc", "PAPI_", "cs,cs"};
    for (size_t i = 0; i < sizeof unknown / sizeof *unknown; i++)
        assert_int_equal(event_find(unknown[i], &event), COUNTER_NO_EVENT);
    assert_int_equal(event_find("task-clock:nonsense", &event), COUNTER_BAD_MASK);
    assert_null(event_of_code(0));
    assert_null(event_of_code(EVENT_NATIVE | 1000000));
    assert_null(event_of_code(EVENT_PRESET | preset_count()));
}

static void every_listed_event_can_be_counted(void **state)
{
    (void)state;
    for (int c = 0; c < component_count(); c++) {
        struct component_info info;
        assert_ok(component_census(c, &info));
        assert_int_equal(info.disabled != 0, *info.disabled_reason != '\0');
        int listed = 0;
        for (const struct counter_event *e = event_first(c); e; e = event_next(e), listed++) {
            struct event_set *set = set_of(NULL, e->name, NULL);
            assert_ok(event_set_start(set));
            finish(set);
        }
        assert_int_equal(listed, info.num_native_events);
        assert_true(!info.disabled || !listed);
    }
    for (uint32_t i = 0; i < preset_count(); i++) {
        const struct counter_event *preset = event_of_code(EVENT_PRESET | i);
        assert_int_equal(event_check(preset) == COUNTER_OK, preset->term_count > 0);
    }
}

static void one_set_mixes_components_and_keeps_their_order(void **state)
{
    (void)state;
    needs_perf();
    struct event_set *set = set_of(NULL, "wchar", "task-clock", "syscw", "page-faults", NULL);
    long long values[4];
    for (int round = 0; round < 2; round++) {
        assert_ok(event_set_start(set));
        write_bytes(700);
        touch_pages(1000);
        burn_cpu(2000000);
        assert_ok(event_set_stop(set, values));
        touch_pages(1000);
        assert_int_equal(values[0], 700);
        assert_true(values[1] >= 1500000);
        assert_int_equal(values[2], 1);
        assert_faults(values[3], 1000);
    }
    event_set_destroy(set);
}

static void a_refused_change_leaves_the_set_as_it_was(void **state)
{
    (void)state;
    struct event_set *set = set_of(NULL, NULL);
    assert_int_equal(event_set_start(set), COUNTER_INVALID);
    assert_int_equal(event_set_stop(set, NULL), COUNTER_NOT_RUNNING);
    assert_ok(event_set_add(set, event_named("wchar")));
    assert_int_equal(event_set_add(set, event_named("wchar")), COUNTER_CONFLICT);
    assert_int_equal(event_set_add(set, event_named("PAPI_CA_ITV")), COUNTER_NO_EVENT);
    assert_int_equal(event_set_remove(set, event_named("rchar")), COUNTER_INVALID);
    assert_int_equal(event_set_configure(set, &(struct counter_options){.cpu = 0}),
                     COUNTER_NOT_CAPABLE);
    assert_int_equal(event_set_configure(set, &(struct counter_options){.domain = 64}),
                     COUNTER_INVALID);
    assert_ok(event_set_start(set));
    assert_int_equal(event_set_start(set), COUNTER_RUNNING);
    assert_int_equal(event_set_add(set, event_named("rchar")), COUNTER_RUNNING);
    write_bytes(5);
    assert_int_equal(finish(set), 5);
}

/* Bytes written are exact, so a variable can stand in for the set. */
static void random_operations_agree_with_a_model(void **state)
{
    (void)state;
    unsigned short seed[3] = {6, 0, 3};
    struct event_set *set = set_of(NULL, "wchar", NULL);
    long long model = 0;
    for (int step = 0; step < 3000; step++) {
        long long number = nrand48(seed) % 1000, value = number;
        bool runs = event_set_is_running(set);
        switch (nrand48(seed) % 6) {
        case 0:
            assert_ok(runs ? event_set_stop(set, NULL) : event_set_start(set));
            model = runs ? model : 0;
            break;
        case 1:
            assert_ok(event_set_reset(set));
            model = 0;
            break;
        case 2:
            assert_ok(event_set_accumulate(set, &value));
            assert_int_equal(value, number + model);
            model = 0;
            break;
        case 3:
            assert_ok(event_set_write(set, &number));
            model = number;
            break;
        default:
            write_bytes(number);
            model += runs ? number : 0;
        }
        assert_ok(event_set_read(set, &value));
        assert_int_equal(value, model);
    }
    event_set_destroy(set);
}

static void a_large_set_is_read_in_one_system_call(void **state)
{
    (void)state;
    needs_perf();
    enum { EVENTS = 60 };
    struct event_set *set = set_of(NULL, "task-clock", NULL);
    char name[EVENTS + 20] = "page-faults:";
    for (size_t i = 1, length = strlen(name); i < EVENTS; i++) {
        name[length++] = 'u';
        assert_ok(event_set_add(set, event_named(name)));
    }
    assert_ok(event_set_start(set));
    touch_pages(500);
    long long values[EVENTS];
    uint64_t before, after;
    const struct file_counter reads = {"/proc/thread-self/io", "syscr:", 0, 0, 0};
    assert_true(file_counter_peek(&reads, &before));
    assert_ok(event_set_read(set, values));
    assert_true(file_counter_peek(&reads, &after));
    assert_int_equal(after - before, 2); /* one is the peek */
    for (size_t i = 1; i < EVENTS; i++)
        assert_faults(values[i], 500);
    event_set_destroy(set);
}

static void *count_own_faults(void *set)
{
    long long value = 0;
    event_set_start(set);
    touch_pages(600);
    event_set_stop(set, &value);
    return (void *)value;
}

static bool child_counts_itself(void *set)
{
    return event_set_stop(set, NULL) == COUNTER_OK && (long long)count_own_faults(set) >= 600;
}

static void a_set_counts_the_thread_that_starts_it(void **state)
{
    (void)state;
    needs_perf();
    struct event_set *set = set_of(NULL, "page-faults", NULL);
    pthread_t thread;
    void *counted;
    pthread_create(&thread, NULL, count_own_faults, set);
    pthread_join(thread, &counted);
    assert_faults((long long)counted, 600);

    assert_ok(event_set_start(set));
    assert_true(succeeds_in_child(child_counts_itself, set));
    touch_pages(2000);
    assert_faults(finish(set), 2000);
}

static void *look_up_and_count(void *unused)
{
    (void)unused;
    size_t failures = 0;
    for (int c = 0; c < component_count(); c++)
        for (const struct counter_event *e = event_first(c); e; e = event_next(e))
            failures += event_of_code(e->code) != e || event_check(e) != COUNTER_OK;
    return (void *)failures;
}

static void threads_may_be_the_first_to_ask_together(void **state)
{
    (void)state;
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, look_up_and_count, NULL);
    for (int i = 0; i < 4; i++) {
        void *failures;
        pthread_join(threads[i], &failures);
        assert_null(failures);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_may_be_the_first_to_ask_together),
        cmocka_unit_test(names_and_codes_lead_to_one_event),
        cmocka_unit_test(every_listed_event_can_be_counted),
        cmocka_unit_test(one_set_mixes_components_and_keeps_their_order),
        cmocka_unit_test(a_refused_change_leaves_the_set_as_it_was),
        cmocka_unit_test(random_operations_agree_with_a_model),
        cmocka_unit_test(a_large_set_is_read_in_one_system_call),
        cmocka_unit_test(a_set_counts_the_thread_that_starts_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
