/* Event sets: their handles, members, options and counts. */
#include "support.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void a_set_counts_between_start_and_stop(void **state)
{
    int set = set_of_variables(2);
    long long values[2], sums[2] = {1000, 2000}, cycles;
    variables[0] = 50;
    OK(PAPI_start(set));
    variables[0] += 3, variables[1] += 4;
    OK(PAPI_read_ts(set, values, &cycles));
    assert_true(values[0] == 3 && values[1] == 4 && cycles <= PAPI_get_real_cyc());
    OK(PAPI_accum(set, sums));
    assert_true(sums[0] == 1003 && sums[1] == 2004);
    variables[0] += 10;
    OK(PAPI_reset(set));
    variables[1] += 7;
    OK(PAPI_stop(set, values));
    assert_true(values[0] == 0 && values[1] == 7);
    variables[1] += 100;
    OK(PAPI_read(set, values));
    GIVES(7, values[1]);
}

static void a_set_may_mix_components_and_run_beside_another(void **state)
{
    int mixed = set_of_kernel_event("perf::PAGE-FAULTS");
    int other = set_of_kernel_event("perf::PAGE-FAULTS");
    long long values[2], all;
    OK(PAPI_add_event(mixed, code_of_variable(0)));
    OK(PAPI_start(other));
    touch_pages(300);
    OK(PAPI_start(mixed));
    touch_pages(200);
    variables[0] = 9;
    OK(PAPI_stop(mixed, values));
    OK(PAPI_stop(other, &all));
    assert_in_range(values[0], 200, 250);
    GIVES(9, values[1]);
    assert_in_range(all, 500, 600);
}

static void expect_no_such_set(int set)
{
    long long value;
    int code = code_of_variable(0), number = 1, copy = set;
    short bucket;
    PAPI_option_t option = {.domain = {.eventset = set, .domain = PAPI_DOM_USER}};
    const int results[] = {
        PAPI_start(set),
        PAPI_stop(set, &value),
        PAPI_read(set, &value),
        PAPI_read_ts(set, &value, &value),
        PAPI_accum(set, &value),
        PAPI_write(set, &value),
        PAPI_reset(set),
        PAPI_add_event(set, code),
        PAPI_add_named_event(set, "sde:::test::0"),
        PAPI_remove_event(set, code),
        PAPI_num_events(set),
        PAPI_list_events(set, &code, &number),
        PAPI_state(set, &number),
        PAPI_cleanup_eventset(set),
        PAPI_destroy_eventset(&copy),
        PAPI_assign_eventset_component(set, 0),
        PAPI_get_eventset_component(set),
        PAPI_set_opt(PAPI_DOMAIN, &option),
        PAPI_get_opt(PAPI_DOMAIN, &option),
        PAPI_attach(set, 1),
        PAPI_detach(set),
        PAPI_set_multiplex(set),
        PAPI_get_multiplex(set),
        PAPI_overflow(set, code, 0, 0, NULL),
        PAPI_profil(&bucket, sizeof bucket, NULL, 2, set, code, 1, 0),
        PAPI_get_overflow_event_index(set, 1, &code, &number),
    };
    for (size_t i = 0; i < sizeof results / sizeof *results; i++)
        if (results[i] != PAPI_ENOEVST)
            fail_msg("call %zu gave %d for the handle %d", i, results[i], set);
}

static void a_stale_handle_never_names_a_later_set(void **state)
{
    enum { SETS = 1000 };
    int stale[SETS];
    for (int i = 0; i < SETS; i++) {
        int set = stale[i] = empty_set();
        OK(PAPI_destroy_eventset(&set));
        GIVES(PAPI_NULL, set);
    }
    for (int i = 0; i < 200; i++)
        set_of_variables(1);
    for (int i = 0; i < SETS; i++)
        expect_no_such_set(stale[i]);
    expect_no_such_set(PAPI_NULL);
    expect_no_such_set(INT_MIN);
    expect_no_such_set(INT_MAX);

    int running = set_of_variables(1);
    OK(PAPI_start(running));
    PAPI_shutdown();
    begin_test(state);
    expect_no_such_set(running);
}

static void calls_out_of_order_get_their_codes(void **state)
{
    int set = empty_set(), taken = 0, status;
    long long value;
    GIVES(PAPI_EINVAL, PAPI_create_eventset(&taken));
    GIVES(PAPI_ENOCMP, PAPI_start(set));
    OK(PAPI_assign_eventset_component(set, PAPI_get_component_index("sde")));
    GIVES(PAPI_EINVAL, PAPI_assign_eventset_component(set, 0));
    GIVES(PAPI_EINVAL, PAPI_start(set));
    OK(PAPI_add_event(set, code_of_variable(0)));
    GIVES(PAPI_ECNFLCT, PAPI_add_event(set, code_of_variable(0)));
    GIVES(PAPI_EINVAL, PAPI_remove_event(set, code_of_variable(1)));
    GIVES(PAPI_ENOTRUN, PAPI_stop(set, &value));
    GIVES(PAPI_EINVAL, PAPI_destroy_eventset(&set));
    OK(PAPI_start(set));
    OK(PAPI_state(set, &status));
    GIVES(PAPI_RUNNING, status);
    GIVES(PAPI_EISRUN, PAPI_start(set));
    GIVES(PAPI_EISRUN, PAPI_add_event(set, code_of_variable(1)));
    GIVES(PAPI_EISRUN, PAPI_remove_event(set, code_of_variable(0)));
    GIVES(PAPI_EISRUN, PAPI_cleanup_eventset(set));
    GIVES(PAPI_EISRUN, PAPI_destroy_eventset(&set));
    GIVES(PAPI_EISRUN, PAPI_set_multiplex(set));
    GIVES(PAPI_EINVAL, PAPI_read(set, NULL));
    OK(PAPI_stop(set, NULL));
    OK(PAPI_cleanup_eventset(set));
    GIVES(PAPI_ENOCMP, PAPI_get_eventset_component(set));
    OK(PAPI_destroy_eventset(&set));

    PAPI_shutdown();
    GIVES(PAPI_NOT_INITED, PAPI_is_initialized());
    GIVES(PAPI_ENOINIT, PAPI_create_eventset(&set));
    GIVES(PAPI_ENOINIT, PAPI_event_name_to_code("PAPI_TOT_CYC", &taken));
    GIVES(PAPI_ENOINIT, PAPI_register_thread());
    GIVES(PAPI_EINVAL, PAPI_library_init(PAPI_VERSION_NUMBER(6, 0, 0, 0)));
}

static void lists_keep_to_their_sizes(void **state)
{
    int set = empty_set();
    int codes[] = {code_of_variable(0), code_of_variable(1), PAPI_NATIVE_MASK | 0xffffff};
    GIVES(PAPI_EINVAL, PAPI_add_events(set, codes, 0));
    GIVES(PAPI_EINVAL, PAPI_add_events(set, codes, -1));
    GIVES(PAPI_EINVAL, PAPI_add_events(set, NULL, 1));
    GIVES(PAPI_ENOEVNT, PAPI_add_events(set, codes + 2, 1));
    GIVES(2, PAPI_add_events(set, codes, 3));

    int listed[3] = {0}, count = 1;
    OK(PAPI_list_events(set, listed, &count));
    assert_true(count == 1 && listed[0] == codes[0] && listed[1] == 0);
    count = 0;
    OK(PAPI_list_events(set, NULL, &count));
    GIVES(2, count);
    GIVES(PAPI_EINVAL, PAPI_list_events(set, NULL, &count));
    GIVES(PAPI_EINVAL, PAPI_list_events(set, listed, NULL));
    count = -1;
    GIVES(PAPI_EINVAL, PAPI_list_events(set, listed, &count));
}

static void random_changes_keep_members_and_values_in_order(void **state)
{
    unsigned seed = 7;
    int set = empty_set(), members[VARIABLES], size = 0;
    for (int step = 0; step < 500; step++) {
        int chosen = rand_r(&seed) % VARIABLES, place = 0;
        while (place < size && members[place] != chosen)
            place++;
        if (place == size) {
            OK(PAPI_add_event(set, code_of_variable(chosen)));
            members[size++] = chosen;
        } else {
            OK(PAPI_remove_event(set, code_of_variable(chosen)));
            memmove(members + place, members + place + 1, (--size - place) * sizeof *members);
        }
        int codes[VARIABLES], count = VARIABLES;
        long long values[VARIABLES];
        OK(PAPI_list_events(set, codes, &count));
        GIVES(size, count);
        OK(PAPI_start(set));
        for (int i = 0; i < VARIABLES; i++)
            variables[i] += i + step;
        OK(PAPI_stop(set, values));
        for (int i = 0; i < size; i++) {
            GIVES(code_of_variable(members[i]), codes[i]);
            GIVES(members[i] + step, values[i]);
        }
    }
}

static int domain_of(int set)
{
    PAPI_option_t option = {.domain.eventset = set};
    OK(PAPI_get_opt(PAPI_DOMAIN, &option));
    return option.domain.domain;
}

static void the_default_domain_applies_to_later_sets(void **state)
{
    int before = set_of_kernel_event("perf::PAGE-FAULTS");
    const PAPI_component_info_t *info = PAPI_get_component_info(0);
    GIVES(PAPI_EINVAL, PAPI_set_domain(0));
    GIVES(PAPI_EINVAL, PAPI_set_granularity(PAPI_GRN_THR | PAPI_GRN_SYS));
    if (!(info->available_domains & PAPI_DOM_KERNEL)) {
        GIVES(PAPI_ENOSUPP, PAPI_set_domain(PAPI_DOM_KERNEL));
        return;
    }
    OK(PAPI_set_domain(PAPI_DOM_KERNEL));
    GIVES(PAPI_DOM_KERNEL, info->default_domain);
    int after = set_of_kernel_event("perf::PAGE-FAULTS");
    GIVES(PAPI_DOM_USER, domain_of(before));
    GIVES(PAPI_DOM_KERNEL, domain_of(after));
    long long in_kernel;
    OK(PAPI_start(after));
    touch_pages(200);
    OK(PAPI_stop(after, &in_kernel));
    assert_in_range(in_kernel, 0, 50);
}

/* The child touches its pages when the set has started. */
static long long faults_with_child(int set, bool attaches)
{
    int go[2], status;
    long long faults;
    OK(pipe(go));
    if (!attaches)
        OK(PAPI_start(set));
    pid_t child = fork();
    if (child == 0) {
        close(go[1]);
        char unused;
        touch_pages(read(go[0], &unused, 1) == 0 ? 2000 : 1);
        _exit(0);
    }
    if (attaches) {
        OK(PAPI_attach(set, child));
        OK(PAPI_start(set));
    }
    close(go[0]), close(go[1]);
    waitpid(child, &status, 0);
    OK(PAPI_stop(set, &faults));
    return faults;
}

static void a_child_counts_if_it_is_attached_or_inherits(void **state)
{
    int set = set_of_kernel_event("perf::PAGE-FAULTS"), status;
    assert_in_range(faults_with_child(set, false), 0, 500);
    assert_in_range(faults_with_child(set, true), 2000, 2500);
    OK(PAPI_state(set, &status));
    GIVES(PAPI_STOPPED | PAPI_ATTACHED, status);
    GIVES(PAPI_EINVAL, PAPI_attach(set, getpid()));
    OK(PAPI_detach(set));
    GIVES(PAPI_EINVAL, PAPI_detach(set));
    OK(PAPI_set_opt(PAPI_INHERIT, &(PAPI_option_t){.inherit = {set, PAPI_INHERIT_ALL}}));
    assert_in_range(faults_with_child(set, false), 2000, 2500);
}

static void a_child_starts_afresh_and_leaves_the_parent_counting(void **state)
{
    int set = set_of_kernel_event("perf::PAGE-FAULTS"), status;
    OK(PAPI_set_multiplex(set));
    GIVES(1, PAPI_get_multiplex(set));
    OK(PAPI_start(set));
    pid_t child = fork();
    if (child == 0)
        _exit(PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT ||
              PAPI_num_events(set) != PAPI_ENOEVST);
    waitpid(child, &status, 0);
    GIVES(0, status);
    long long faults;
    touch_pages(1000);
    OK(PAPI_stop(set, &faults));
    assert_in_range(faults, 1000, 1500);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_set_counts_between_start_and_stop),
        TEST(a_set_may_mix_components_and_run_beside_another),
        TEST(a_stale_handle_never_names_a_later_set),
        TEST(calls_out_of_order_get_their_codes),
        TEST(lists_keep_to_their_sizes),
        TEST(random_changes_keep_members_and_values_in_order),
        TEST(the_default_domain_applies_to_later_sets),
        TEST(a_child_counts_if_it_is_attached_or_inherits),
        TEST(a_child_starts_afresh_and_leaves_the_parent_counting),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
