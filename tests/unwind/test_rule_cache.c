/* The rule cache under many addresses and rival threads. */
#include "harness.h"
#include "unwind/rule_cache.h"

#include <pthread.h>

enum { MILLION = 1000000 };

static union short_rule rule_for(uintptr_t address)
{
    return (union short_rule){.kind = SHORT_FROM_SP, .cfa_offset = (int32_t)(address * 31 >> 7)};
}

struct lookups {
    uintptr_t first, stride;
    int count, misses, wrong;
};

/* Uses the cache as a walk does. */
static void *look_up(void *argument)
{
    struct lookups *lookups = argument;
    uint64_t seed = lookups->first;
    uintptr_t address = lookups->first;
    lookups->misses = 0;
    for (int i = 0; i < lookups->count; i++) {
        address += lookups->stride ? lookups->stride : 5 + next_random(&seed) % 60;
        union short_rule rule = rule_cache_find(rule_cache_view(), address);
        if (rule.kind == SHORT_NONE) {
            lookups->misses++;
            rule_cache_add(address, rule_for(address));
        } else if (rule.bits != rule_for(address).bits) {
            lookups->wrong++;
        }
    }
    return NULL;
}

static void it_grows_to_hold_a_million_addresses(void **state)
{
    (void)state;
    struct lookups lookups = {.first = 0x7f0000000000, .count = MILLION};
    for (int pass = 0; pass < 3; pass++)
        look_up(&lookups);
    assert_int_equal(lookups.wrong, 0);
    assert_in_range(lookups.misses, 0, MILLION / 100);

    rule_cache_clear();
    look_up(&lookups);
    assert_int_equal(lookups.misses, MILLION);
}

static void threads_that_fight_over_one_entry_never_get_a_wrong_rule(void **state)
{
    (void)state;
    struct lookups mine = {.first = 0x1234, .stride = 1 << 24, .count = 2 * MILLION}, theirs = mine;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, look_up, &theirs), 0);
    look_up(&mine);
    pthread_join(thread, NULL);
    assert_int_equal(mine.wrong + theirs.wrong, 0);
}

static void a_half_written_entry_matches_nothing(void **state)
{
    (void)state;
    uintptr_t address = 0x401000;
    rule_cache_clear();
    rule_cache_add(address, rule_for(address));
    struct rule_cache cache = rule_cache_view();
    assert_int_equal(rule_cache_find(cache, address).kind, SHORT_FROM_SP);
    ((struct rule_entry *)cache.entries)[address & cache.mask].rule = rule_for(2 * address).bits;
    assert_int_equal(rule_cache_find(cache, address).kind, SHORT_NONE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_grows_to_hold_a_million_addresses),
        cmocka_unit_test(threads_that_fight_over_one_entry_never_get_a_wrong_rule),
        cmocka_unit_test(a_half_written_entry_matches_nothing),
    };
    return cmocka_run_group_tests(tests, start_unwinder, NULL);
}
