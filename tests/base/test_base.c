/* The containers, against plain arrays, on seeded random operations. */
#include "base/files.h"
#include "base/map.h"
#include "base/packing.h"
#include "base/parallel.h"
#include "base/whole_file.h"
#include "guarded.h"
#include "trace/call_tree.h"
#include "trace/events.h"

#include <stdlib.h>
#include <unistd.h>

static unsigned short seed[3] = {1, 2, 3};

static uint32_t below(uint32_t limit)
{
    return nrand48(seed) % limit;
}

static uint64_t of_any_size(void)
{
    return pair(jrand48(seed), jrand48(seed)) >> below(64);
}

static void a_table_keeps_what_an_array_keeps(void *unused)
{
    (void)unused;
    enum { KEYS = 300 };
    uint32_t plain[KEYS] = {0};
    TABLE(uint32_t) table = {0};
    for (uint32_t step = 1; step < 100000; step++) {
        uint32_t key = below(KEYS), number = map_find(&table.map, key / 7, key % 7);
        assert_int_equal(number == NONE ? 0 : table.values.at[number], plain[key]);
        plain[key] = number != NONE && below(2) ? 0 : step;
        if (plain[key])
            *ENTRY(table, key / 7, key % 7) = step;
        else
            TABLE_REMOVE(table, number);
    }
}

static void serial_keys_are_numbered_in_order_of_insertion(void *unused)
{
    (void)unused;
    enum { KEYS = 3000 };
    uint32_t plain[KEYS] = {0}, count = 0;
    struct serial_map map = {0};
    for (uint32_t step = 0; step < 2 * KEYS; step++) {
        uint32_t key = below(KEYS);
        uint64_t a = key % 3, serial = pair(key / 3 % 2, key / 6);
        assert_int_equal(serial_find(&map, a, serial), plain[key] ? plain[key] - 1 : NONE);
        plain[key] = plain[key] ? plain[key] : ++count;
        assert_int_equal(serial_intern(&map, a, serial), plain[key] - 1);
    }
}

static void a_cleared_table_of_any_size_is_empty(void *unused)
{
    (void)unused;
    struct map map = {0};
    for (uint32_t round = 0; round < 100; round++) {
        for (uint32_t key = 0, count = below(20); key < count; key++)
            assert_int_equal(map_intern(&map, count - key, 0), key);
        map_clear(&map);
    }
}

static void a_call_tree_has_each_path_once(void *unused)
{
    (void)unused;
    enum { PATHS = 2000, NAMES = 3, LINES = 3 };
    static uint32_t children[PATHS][NAMES][LINES], plain_children[PATHS][NAMES];
    uint32_t paths = 1, plains = 1;
    struct call_tree tree;
    call_tree_start(&tree);
    uint32_t module = strings_intern(&tree.strings, "program");
    while (paths < PATHS) {
        uint32_t parent = below(1 + below(paths));
        struct frame frame = {below(NAMES), .module = module, .line = below(LINES)};
        uint32_t *lines = children[parent][frame.name], *child = &lines[frame.line];
        assert_int_equal(call_tree_find(&tree, parent, frame), *child ? *child : NONE);
        *child = *child ? *child : paths++;
        assert_int_equal(call_tree_child(&tree, parent, frame), *child);
        assert_int_equal(call_tree_find_whole(&tree, *child), *lines ? *lines : NONE);
        uint32_t *plain = &plain_children[tree.paths.at[parent].plain][frame.name];
        *plain = *plain ? *plain : plains++;
        assert_int_equal(tree.paths.at[*child].plain, *plain);
    }
}

static void sorting_by_a_field_is_stable(void *unused)
{
    (void)unused;
    struct item {
        uint32_t place, key;
    };
    for (uint32_t count = 0; count < 200; count++) {
        ARRAY(struct item) items = {0};
        uint64_t places = 0;
        for (uint32_t i = 0; i < count; i++)
            PUSH(items, (struct item){i, below(20)});
        SORT_BY(items, key);
        EACH (item, items) {
            places += item->place + 1;
            assert_true(item == items.at ||
                        pair(item[-1].key, item[-1].place) < pair(item->key, item->place));
        }
        assert_int_equal(places, count * (count + 1) / 2);
    }
}

static void numbers_come_back_from_a_packet(void *unused)
{
    (void)unused;
    for (int i = 0; i < 10000; i++) {
        uint64_t number = of_any_size();
        packet bytes = {0};
        pack(&bytes, number);
        pack_signed(&bytes, (int64_t)~number);
        struct unpacker in = unpacker_of(&bytes);
        assert_int_equal(unpack(&in), number);
        assert_int_equal(unpack_signed(&in), ~number);
        assert_false(unpack_more(&in));
    }
}

static void events_keep_their_times_across_gaps_of_any_length(void *unused)
{
    (void)unused;
    enum { EVENTS = 1000 };
    ticks times[EVENTS], now = -5;
    struct location location = {0};
    for (uint32_t i = 0; i < EVENTS; i++)
        location_add(&location, times[i] = now += (ticks)(of_any_size() >> 20), EVENT_SEND, i);
    for (uint32_t i = 0; i < EVENTS; i++) {
        assert_int_equal(event_time(&location, i), times[i]);
        assert_int_equal(event_reference(&location, i), i);
    }
}

static void fail_from_task_40(void *unused, size_t index)
{
    (void)unused;
    NEW(char, 100);
    if (index >= 40)
        (fail)("task %zu", index);
}

static void run_tasks(void *unused)
{
    parallel_for(4, 100, fail_from_task_40, unused);
}

static void the_first_failure_of_any_thread_reaches_the_guard(void *unused)
{
    struct error error;
    assert_false(heap_guard(heap_current(), run_tasks, unused, &error));
    assert_string_equal(error.text, "task 40");
}

static void print_text(FILE *out, void *text)
{
    fputs(text, out);
    if (strcmp(text, "half") == 0)
        (fail)("it broke off");
}

static void write_half(void *path)
{
    whole_file_write(path, print_text, "half");
}

static void a_failed_write_leaves_the_earlier_file_and_no_other(void *unused)
{
    (void)unused;
    char folder[] = "whole-XXXXXX";
    char *path = heap_printf("%s/file", mkdtemp(folder));
    whole_file_check(path);
    whole_file_write(path, print_text, "complete");
    struct error error;
    assert_false(heap_guard(heap_current(), write_half, path, &error));
    assert_string_equal(error.text, "it broke off");
    assert_int_equal(file_bytes(path), strlen("complete"));
    assert_int_equal(unlink(path), 0);
    assert_int_equal(rmdir(folder), 0);
    assert_false(heap_guard(heap_current(), write_half, path, &error));
    assert_string_equal(error.text,
                        heap_printf("cannot write %s: No such file or directory", path));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        GUARDED(a_table_keeps_what_an_array_keeps),
        GUARDED(serial_keys_are_numbered_in_order_of_insertion),
        GUARDED(a_cleared_table_of_any_size_is_empty),
        GUARDED(a_call_tree_has_each_path_once),
        GUARDED(sorting_by_a_field_is_stable),
        GUARDED(numbers_come_back_from_a_packet),
        GUARDED(events_keep_their_times_across_gaps_of_any_length),
        GUARDED(the_first_failure_of_any_thread_reaches_the_guard),
        GUARDED(a_failed_write_leaves_the_earlier_file_and_no_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
