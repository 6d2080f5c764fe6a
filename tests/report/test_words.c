/* Numbers on either side of a change of form. */
#include "report/words.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void check_edges(void *unused)
{
    (void)unused;
    assert_string_equal(words_number(999.4), "999");
    assert_string_equal(words_number(999.7), "1,000");
    assert_string_equal(words_number(-999.7), "-1,000");
    assert_string_equal(words_value(UNIT_READING, 9999.4), "9999");
    assert_string_equal(words_value(UNIT_READING, 9999.7), "10,000");
    assert_string_equal(words_seconds(0.0009994), "999 us");
    assert_string_equal(words_seconds(0.0009996), "1.0 ms");
    assert_string_equal(words_seconds(9.996), "10.0 s");
    assert_string_equal(words_seconds(99.96), "100 s");
}

static void a_number_that_rounds_up_takes_the_next_form(void **state)
{
    (void)state;
    struct error error;
    struct heap *heap = heap_new(&error);
    assert_true(heap_guard(heap, check_edges, NULL, &error));
    heap_destroy(heap);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_number_that_rounds_up_takes_the_next_form)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
