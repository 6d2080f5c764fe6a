/* Recorders and counting sets, read through papi.h. */
#include "reading.h"

#include "Lib_With_Recorder.h"

#include <math.h>

enum { QUANTILES = 5 };
static const char quantile_names[] = "r:MIN r:Q1 r:MED r:Q3 r:MAX";

static void the_example_records_its_known_sequence(void **state)
{
    (void)state;
    static const long long expected[] = {20674, 50122, 112964, 32904, 101565,
                                         56993, 58388, 122543, 62312, 52433};
    recorder_init_();
    OK(PAPI_add_named_event(set, "sde:::Lib_With_Recorder::simple_recording:CNT"));
    OK(PAPI_add_named_event(set, "sde:::Lib_With_Recorder::simple_recording"));
    OK(PAPI_start(set));
    for (int i = 0; i < 10; i++)
        recorder_do_work_();
    long long values[2];
    OK(PAPI_stop(set, values));
    assert_int_equal(values[0], 10);
    assert_memory_equal(GET_SDE_RECORDER_ADDRESS(values[1], long long), expected, sizeof expected);
    free((void *)values[1]);
}

static void assert_quantiles(const void *const expected[QUANTILES], size_t size)
{
    long long values[QUANTILES];
    OK(PAPI_read(set, values));
    for (int i = 0; i < QUANTILES; i++) {
        assert_memory_equal((void *)values[i], expected[i], size);
        free((void *)values[i]);
    }
}

static void the_quartiles_of_one_to_ten_are_three_six_and_eight(void **state)
{
    (void)state;
    void *recorder;
    OK(papi_sde_create_recorder(library, "r", sizeof(int), papi_sde_compare_int, &recorder));
    start(quantile_names);
    assert_int_equal(value_at(2), 0);
    for (int value = 10; value > 0; value--)
        OK(papi_sde_record(recorder, sizeof value, &value));
    assert_quantiles((const void *[]){&(int){1}, &(int){3}, &(int){6}, &(int){8}, &(int){10}},
                     sizeof(int));
}

static int compare_triples(const void *a, const void *b)
{
    return memcmp(a, b, 3);
}

static const struct {
    int (*compare)(const void *, const void *);
    size_t size;
} types[] = {{papi_sde_compare_long_long, 8},
             {papi_sde_compare_int, 4},
             {papi_sde_compare_double, 8},
             {papi_sde_compare_float, 4},
             {compare_triples, 3}};

static void put_value(char *to, int type, int number)
{
    long long wide = number * 1000000007LL;
    double real = number / 8.0;
    float small = (float)number;
    const void *values[] = {&wide, &number, &real, &small, &number};
    memcpy(to, values[type], types[type].size);
}

static void quantiles_are_those_of_the_sorted_values(void **state)
{
    (void)state;
    uint64_t seed = 1;
    start(quantile_names);
    for (int round = 0; round < 40; round++) {
        int type = round % 5, shape = round / 5 % 4;
        size_t size = types[type].size, count = 1 + next_random(&seed) % (round < 20 ? 40 : 20000);
        count += round < 20 ? 0 : 15000;
        void *recorder;
        OK(papi_sde_create_recorder(library, "r", size, types[type].compare, &recorder));
        char *values = malloc(count * size);
        for (size_t i = 0; i < count; i++) {
            int random = (int)next_random(&seed);
            int shapes[] = {random % 100000 - 50000, random % 3, (int)i, (int)(i % 64) * -1000};
            put_value(values + i * size, type, shapes[shape]);
            OK(papi_sde_record(recorder, size, values + i * size));
        }
        qsort(values, count, size, types[type].compare);
        const void *expected[QUANTILES];
        for (int i = 0; i < QUANTILES; i++)
            expected[i] = values + (i < 4 ? count * 25 * i / 100 : count - 1) * size;
        assert_quantiles(expected, size);
        free(values);
        OK(papi_sde_unregister_counter(library, "r"));
    }
}

static int always_less(const void *a, const void *b)
{
    return (void)a, (void)b, -1;
}

static void values_with_no_order_still_give_one_of_them(void **state)
{
    (void)state;
    void *reals, *others;
    OK(papi_sde_create_recorder(library, "r", sizeof(double), papi_sde_compare_double, &reals));
    OK(papi_sde_create_recorder(library, "s", sizeof(double), always_less, &others));
    for (int i = 0; i < 20000; i++)
        OK(papi_sde_record(i < 200 ? others : reals, sizeof(double), &(double){i % 3 ? NAN : 1}));
    start("r:MED s:MED");
    long long values[2];
    OK(PAPI_read(set, values));
    for (int i = 0; i < 2; i++) {
        assert_true(*(double *)values[i] == 1 || isnan(*(double *)values[i]));
        free((void *)values[i]);
    }
}

static void a_recorder_keeps_order_and_starts_again_after_a_reset(void **state)
{
    (void)state;
    void *recorder;
    OK(papi_sde_create_recorder(library, "r", sizeof(long), NULL, &recorder));
    assert_null(papi_sde_get_counter_handle(library, "r:MED"));
    start("r:CNT r");
    for (long count = 400000; count > 0; count /= 50) {
        OK(papi_sde_reset_recorder(recorder));
        for (long i = 0; i < count; i++)
            papi_sde_record(recorder, sizeof i, &(long){i + count});
        long long values[2];
        OK(PAPI_read(set, values));
        assert_int_equal(values[0], count);
        long same = 0, *copy = (long *)values[1];
        while (same < count && copy[same] == same + count)
            same++;
        assert_int_equal(same, count);
        free(copy);
    }
}

static void wrong_sizes_are_refused(void **state)
{
    (void)state;
    void *recorder, *elements;
    char bytes[16] = "";
    assert_int_equal(papi_sde_create_recorder(library, "r", 0, NULL, &recorder), SDE_EINVAL);
    assert_int_equal(papi_sde_create_recorder(library, "r", 4, papi_sde_compare_double, &recorder),
                     SDE_EINVAL);
    OK(papi_sde_create_recorder(library, "r", 8, NULL, &recorder));
    OK(papi_sde_record(recorder, 8, bytes));
    assert_int_equal(papi_sde_record(recorder, 4, bytes), SDE_EINVAL);
    assert_int_equal(papi_sde_record(recorder, 16, bytes), SDE_EINVAL);
    assert_int_equal(papi_sde_record(recorder, 8, NULL), SDE_EINVAL);
    OK(papi_sde_create_counting_set(library, "s", &elements));
    assert_int_equal(papi_sde_counting_set_insert(elements, 4, 8, bytes, 0), SDE_EINVAL);
    start("r:CNT");
    assert_int_equal(value_at(0), 1);
}

enum { KEYS = 500, TYPES = 2 };

struct element {
    int key, first_step;
};

struct expectation {
    uint32_t count;
    int first_step;
};

static void assert_set_is(struct expectation expected[TYPES][KEYS])
{
    int missing = 0;
    for (int i = 0; i < TYPES * KEYS; i++)
        missing += expected[i / KEYS][i % KEYS].count > 0;
    for (cset_list_object_t *node = (void *)value_at(0), *next; node; node = next, missing--) {
        const struct element *element = node->ptr;
        assert_int_equal(node->type_size, sizeof *element);
        assert_int_equal(node->count, expected[node->type_id][element->key].count);
        assert_int_equal(element->first_step, expected[node->type_id][element->key].first_step);
        next = node->next;
        free(node->ptr);
        free(node);
    }
    assert_int_equal(missing, 0);
}

static void a_counting_set_agrees_with_an_array_of_counts(void **state)
{
    (void)state;
    static struct expectation expected[TYPES][KEYS];
    void *elements;
    OK(papi_sde_create_counting_set(library, "s", &elements));
    start("s");
    uint64_t seed = 2;
    for (int step = 0; step < 30000; step++) {
        struct element element = {next_random(&seed) % KEYS, step};
        uint32_t type = next_random(&seed) % TYPES;
        struct expectation *own = &expected[type][element.key];
        if (next_random(&seed) % 100 < (step < 10000 ? 60 : 35)) {
            OK(papi_sde_counting_set_insert(elements, sizeof element, sizeof(int), &element, type));
            if (own->count++ == 0)
                own->first_step = step;
        } else {
            OK(papi_sde_counting_set_remove(elements, sizeof(int), &element.key, type));
            own->count -= own->count > 0;
        }
        if (step % 1000 == 0)
            assert_set_is(expected);
    }
    OK(PAPI_reset(set));
    assert_int_equal(value_at(0), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_example_records_its_known_sequence),
        TEST(the_quartiles_of_one_to_ten_are_three_six_and_eight),
        TEST(quantiles_are_those_of_the_sorted_values),
        TEST(values_with_no_order_still_give_one_of_them),
        TEST(a_recorder_keeps_order_and_starts_again_after_a_reset),
        TEST(wrong_sizes_are_refused),
        TEST(a_counting_set_agrees_with_an_array_of_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
