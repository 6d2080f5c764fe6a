/* The checks by which a path is known again without a walk. */
#include "harness.h"

#include <alloca.h>
#include <string.h>

/* Frames here must be laid out as in an ordinary program. */
#define PLAIN NOINLINE __attribute__((no_sanitize_address))

static struct path remembered, current;
static struct {
    int same_start, recognised, mistaken, missed;
} visits;

/* Does what the recorder does at an MPI call, and holds that against a fresh walk. */
PLAIN static void visit(void)
{
    struct unwind_caller here = UNWIND_CALLER();
    const struct unwind_walk *old = &remembered.walk;
    if (!old->depth) {
        remembered.start = here;
        unwind_from_caller(path_prepare(&remembered), &main_stack, here);
        return;
    }
    if (here.pc != remembered.start.pc || here.sp != remembered.start.sp)
        return;
    bool recognised = old->repeatable && (!old->needs_bp || here.bp == remembered.start.bp) &&
                      unwind_checks_hold(old->checks, old->check_count);
    unwind_from_caller(path_prepare(&current), &main_stack, here);
    bool same = current.walk.depth == old->depth &&
                memcmp(current.addresses, old->addresses, old->depth * sizeof(uintptr_t)) == 0;
    visits.same_start++;
    visits.recognised += recognised;
    visits.mistaken += recognised && !same;
    visits.missed += same && !recognised;
}

static int forget(void **state)
{
    (void)state;
    memset(&remembered, 0, sizeof remembered);
    memset(&visits, 0, sizeof visits);
    return 0;
}

PLAIN static void saves_bp_and_visits(void)
{
    volatile char *frame = __builtin_frame_address(0);
    visit();
    __asm__ volatile("" ::"r"(frame));
}

/* Always ends at the same depth, and leaves what it skips untouched. */
PLAIN static void reach_down_to(uintptr_t floor, void (*then)(void))
{
    char *space = alloca((uintptr_t)__builtin_frame_address(0) - floor);
    then();
    __asm__ volatile("" ::"r"(space));
}

PLAIN static void by_deep_route(uintptr_t floor, void (*then)(void))
{
    volatile char padding[1024];
    reach_down_to(floor, then);
    __asm__ volatile("" ::"r"(padding));
}

/* One call site takes the deep route and then the direct one. All the first path's return addresses
 * are then still in their slots. */
PLAIN static void take_both_routes(void (*then)(void))
{
    static void (*const volatile routes[])(uintptr_t, void (*)(void)) = {
        by_deep_route, by_deep_route, reach_down_to};
    uintptr_t floor = (uintptr_t)__builtin_frame_address(0) - 8192;
    for (volatile int i = 0; i < 3; i++)
        routes[i](floor, then);
}

static void expect_only_the_same_route_recognised(void)
{
    assert_int_equal(visits.same_start, 2);
    assert_int_equal(visits.recognised, 1);
    assert_int_equal(visits.mistaken, 0);
    assert_int_equal(visits.missed, 0);
}

static void stale_slots_under_a_variable_frame_do_not_match(void **state)
{
    (void)state;
    take_both_routes(visit);
    expect_only_the_same_route_recognised();
}

static void nor_do_they_when_that_frame_is_further_out(void **state)
{
    (void)state;
    take_both_routes(saves_bp_and_visits);
    expect_only_the_same_route_recognised();
}

static void callers_with_frames_of_one_size_are_told_apart(void **state)
{
    (void)state;
    for (volatile int i = 0; i < 2; i++)
        saves_bp_and_visits();
    saves_bp_and_visits();
    expect_only_the_same_route_recognised();
}

static void a_frame_of_fixed_size_costs_one_check(void **state)
{
    (void)state;
    void *library = library_open(LIBRARY("plugin_small"));
    void (*call_back)(struct path *, void (*)(struct path *)) =
        library_function(library, "call_back");
    path_capture(&remembered);
    call_back(&current, path_capture);
    library_close(library);
    assert_true(current.walk.repeatable);
    assert_int_equal(current.walk.depth, remembered.walk.depth + 1);
    assert_int_equal(current.walk.check_count, remembered.walk.check_count + 1);
}

static void a_walk_outside_the_known_stack_is_not_repeatable(void **state)
{
    (void)state;
    struct unwind_stack elsewhere = {0};
    unwind_from_caller(path_prepare(&current), &elsewhere, UNWIND_CALLER());
    assert_true(current.walk.complete);
    assert_false(current.walk.repeatable);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(stale_slots_under_a_variable_frame_do_not_match, forget),
        cmocka_unit_test_setup(nor_do_they_when_that_frame_is_further_out, forget),
        cmocka_unit_test_setup(callers_with_frames_of_one_size_are_told_apart, forget),
        cmocka_unit_test(a_frame_of_fixed_size_costs_one_check),
        cmocka_unit_test(a_walk_outside_the_known_stack_is_not_repeatable),
    };
    return cmocka_run_group_tests(tests, start_unwinder, NULL);
}
