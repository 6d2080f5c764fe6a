/* The values and the cursor of nacre/agent.h, and the list of plug-ins. */
#include "launch/injection.h"
#include "launch/plug_ins.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static void associations_have_their_codes_classes_and_names(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        uint32_t physical, logical, code;
        bool to_0, to_1, from_1;
    } cases[] = {
        {"1-to-1", 1, 1, 0x36, false, true, true},  {"M-to-1", 3, 1, 0x42, false, true, false},
        {"1-to-M", 1, 3, 0x54, false, false, true}, {"1-to-0", 1, 0, 0x11, true, false, false},
        {"M-to-0", 2, 0, 0x21, true, false, false}, {"0-to-0", 0, 0, 0xa1, true, false, false},
        {"none", 2, 2, 0, false, false, false},     {"none", 0, 1, 0, false, false, false},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        enum nacre_association found = nacre_association_of(cases[i].physical, cases[i].logical);
        assert_int_equal(found, cases[i].code);
        assert_string_equal(nacre_association_name(found), cases[i].name);
        assert_int_equal(nacre_association_is(found, NACRE_CLASS_ANY_TO_0), cases[i].to_0);
        assert_int_equal(nacre_association_is(found, NACRE_CLASS_ANY_TO_1), cases[i].to_1);
        assert_int_equal(nacre_association_is(found, NACRE_CLASS_1_TO_ANY), cases[i].from_1);
    }
    assert_true(nacre_associations_share_class(NACRE_1_TO_1, NACRE_1_TO_M));
    assert_true(nacre_associations_share_class(NACRE_1_TO_0, NACRE_M_TO_0));
    assert_false(nacre_associations_share_class(NACRE_M_TO_1, NACRE_1_TO_M));
}

static void note_info_keeps_both_parts_and_is_ordered(void **state)
{
    (void)state;
    char text[NACRE_NOTE_INFO_TEXT_SIZE];
    nacre_note_info root = nacre_note_info_of(NACRE_1_TO_M, 1), info = NACRE_NO_NOTE_INFO;
    nacre_note_set_path_length(&info, 1);
    assert_false(nacre_note_is_root(info));
    assert_true(nacre_note_path_lengths_equal(info, root));
    nacre_note_set_association(&info, NACRE_M_TO_1);
    assert_true(nacre_note_is_root(info));
    assert_true(nacre_note_info_compare(info, root) < 0);
    nacre_note_set_path_length(&info, 0xffffff);
    assert_false(nacre_note_is_root(info));
    assert_true(nacre_note_info_compare(info, root) > 0);
    assert_int_equal(nacre_note_info_compare(root, root), 0);
    assert_string_equal(nacre_note_info_print(text, info), "M-to-1 16777215");
}

static void logical_pointers_are_ordered_and_printed(void **state)
{
    (void)state;
    char text[NACRE_LOGICAL_IP_TEXT_SIZE];
    const struct nacre_logical_ip rising[] = {
        NACRE_NO_LOGICAL_IP, {0, UINT64_MAX}, {7, 0}, {7, 42}, {UINT64_MAX, UINT64_MAX}};
    for (int a = 0; a < 5; a++)
        for (int b = 0; b < 5; b++)
            assert_int_equal(nacre_logical_ip_compare(rising[a], rising[b]), (a > b) - (a < b));
    assert_int_equal(sizeof *rising, 16);
    assert_string_equal(nacre_logical_ip_print(text, rising[3]), "0x7+0x2a");
    assert_string_equal(nacre_logical_ip_print(text, rising[4]),
                        "0xffffffffffffffff+0xffffffffffffffff");
}

static void the_cursor_steps_by_bichord_and_by_either_kind_of_note(void **state)
{
    (void)state;
    const struct nacre_physical_frame frames[] = {
        {.address = 10}, {.address = 20}, {.address = 30}};
    const struct nacre_logical_ip ips[] = {{1, 1}, {1, 2}, {2, 3}};
    const struct nacre_bichord bichords[] = {{1, 1, 2, frames, ips},
                                             {2, 2, 1, frames + 1, ips + 2}};
    struct nacre_cursor cursor = nacre_cursor_over(bichords, 2);
    assert_null(nacre_cursor_step_physical(&cursor));
    assert_ptr_equal(nacre_cursor_step_bichord(&cursor), &bichords[0]);
    assert_ptr_equal(nacre_cursor_step_logical(&cursor), &ips[0]);
    assert_ptr_equal(nacre_cursor_step_physical(&cursor), &frames[0]);
    assert_null(nacre_cursor_step_physical(&cursor));
    assert_ptr_equal(nacre_cursor_step_bichord(&cursor), &bichords[1]);
    assert_ptr_equal(nacre_cursor_step_logical(&cursor), &ips[2]);
    assert_null(nacre_cursor_step_logical(&cursor));
    assert_null(nacre_cursor_step_bichord(&cursor));
    assert_null(nacre_cursor_step_logical(&cursor));

    struct nacre_note root = nacre_bichord_note(&bichords[0], 1);
    struct nacre_note inner = nacre_bichord_note(&bichords[1], 2);
    assert_int_equal(nacre_bichord_note_count(&bichords[0]), 2);
    assert_true(root.info == 0x154 && root.address == 10 && root.ip.offset == 2);
    assert_true(inner.info == 0x242 && inner.address == 20 && inner.ip.offset == 3);
}

static void any_paths_travel_as_one_plain_word(void **state)
{
    (void)state;
    unsigned seed = 5;
    for (int round = 0; round < 200; round++) {
        char paths[3][40] = {0}, list[PATH_MAX] = "", path[PATH_MAX];
        for (int i = 0; i < 3; i++) {
            for (int length = 1 + rand_r(&seed) % 39; length-- > 0;)
                paths[i][length] = (char)(1 + rand_r(&seed) % 255);
            assert_true(plug_ins_add(list, paths[i]));
        }
        assert_true(is_plain_word(list));
        const char *rest = list;
        for (int i = 0; i < 3; i++) {
            assert_true(plug_ins_next(&rest, path));
            assert_string_equal(path, paths[i]);
        }
        assert_false(plug_ins_next(&rest, path));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(associations_have_their_codes_classes_and_names),
        cmocka_unit_test(note_info_keeps_both_parts_and_is_ordered),
        cmocka_unit_test(logical_pointers_are_ordered_and_printed),
        cmocka_unit_test(the_cursor_steps_by_bichord_and_by_either_kind_of_note),
        cmocka_unit_test(any_paths_travel_as_one_plain_word),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
