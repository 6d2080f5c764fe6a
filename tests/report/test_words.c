/* Numbers on either side of a change of form. */
#include "guarded.h"
#include "report/digits.h"
#include "report/words.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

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

static void check_digits(void *unused)
{
    (void)unused;
    unsigned short seed[3] = {0};
    for (int i = 0; i < 20000; i++) {
        uint64_t whole = pair(jrand48(seed), jrand48(seed)) >> i % 64;
        /* Ties, and what carries into the seconds, among the rest. */
        const double times[] = {(double)whole / 2.7e9, -ldexp(i, -10), i + 0.9999999996};
        double seconds = times[i % COUNT_OF(times)];
        packet text = {0};
        append_whole(&text, whole);
        append_text(&text, " ");
        append_seconds(&text, seconds);
        pack_text(&text, "");
        assert_string_equal(text.at, heap_printf("%" PRIu64 " %.9f", whole, seconds));
    }
}

static void a_number_that_rounds_up_takes_the_next_form(void **state)
{
    (void)state;
    run_guarded(check_edges, NULL);
}

static void digits_are_those_of_printf(void **state)
{
    (void)state;
    run_guarded(check_digits, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_number_that_rounds_up_takes_the_next_form),
        cmocka_unit_test(digits_are_those_of_printf)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
