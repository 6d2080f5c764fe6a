/* Blame from samples, on simulated runs whose cause is known. Each test tries many seeds. */
#include "analysis/profile.h"
#include "guarded.h"
#include "report/overview.h"
#include "simulation.h"

#include <math.h>
#include <stdlib.h>

enum { SEEDS = 40 };

/* Where the blame went. */
struct verdict {
    double total, on_culprit, on_others, spread;
    double off_cpu_seconds, other_seconds;
    bool owns_to_blindness; /* in a note */
};

struct trial {
    const struct program *program;
    struct verdict verdict;
};

static void judge(void *context)
{
    struct trial *trial = context;
    const struct profile *profile = analyse(simulate(trial->program), NULL, NULL);
    struct overview gaps = {0};
    notes_find_gaps(&gaps, profile);
    EACH (note, gaps.notes)
        trial->verdict.owns_to_blindness |= strstr(*note, "No sample reached") != NULL;
    EACH (row, profile->rows) {
        const char *name = call_tree_name(&profile->trace->tree, row->path);
        if (row->metric == METRIC_TIME && strcmp(name, NAME_OFF_CPU) == 0)
            trial->verdict.off_cpu_seconds += row->value;
        if (row->metric == METRIC_TIME && name[0] == 'f')
            trial->verdict.other_seconds += row->value;
        if (row->metric != METRIC_DELAY_BARRIER)
            continue;
        trial->verdict.total += row->value;
        *(name[0] == 'c'   ? &trial->verdict.on_culprit
          : name[0] == 'f' ? &trial->verdict.on_others
                           : &trial->verdict.spread) += row->value;
    }
}

static struct verdict try_seed(const struct program *program, int number)
{
    struct trial trial = {.program = program};
    memcpy(seed, (unsigned short[]){7, number, 11}, sizeof seed);
    run_guarded(judge, &trial);
    assert_true(trial.verdict.total > 0);
    return trial.verdict;
}

/* In how many runs the culprit gets less than three quarters of the blame. */
static int count_misses(struct program program)
{
    int misses = 0;
    for (int number = 0; number < SEEDS; number++) {
        struct verdict verdict = try_seed(&program, number);
        misses += verdict.on_culprit < 0.75 * verdict.total;
        assert_false(verdict.owns_to_blindness);
    }
    return misses;
}

/* In how many runs single functions get more than a quarter of it. */
static int count_false_alarms(struct program program)
{
    int alarms = 0;
    for (int number = 0; number < SEEDS; number++) {
        struct verdict verdict = try_seed(&program, number);
        alarms += verdict.spread < 0.75 * verdict.total;
    }
    return alarms;
}

/* In how many runs innocent functions do, or the culprit is missed without a word. */
static int count_wrongs(struct program program)
{
    int wrongs = 0;
    for (int number = 0; number < SEEDS; number++) {
        struct verdict verdict = try_seed(&program, number);
        wrongs += verdict.on_others > 0.25 * verdict.total ||
                  (verdict.on_culprit < 0.75 * verdict.total && !verdict.owns_to_blindness);
    }
    return wrongs;
}

static void a_short_cause_is_told_from_the_hot_spot(void **state)
{
    (void)state;
    assert_int_equal(
        count_misses((struct program){2, 1.1e6, {0, 0.2e6}, .jitter = 0.02, .seconds = 2}), 0);
}

static void one_function_of_dozens_is_found(void **state)
{
    (void)state;
    struct program program = {
        36, 40e3, {40e3, 40e3 + 0.07 * 36 * 40e3}, .jitter = 0.05, .seconds = 4};
    assert_int_equal(count_misses(program), 0);
}

static void a_cause_that_strikes_now_and_then_is_found(void **state)
{
    (void)state;
    struct program program = {2,           0.7e6, {0, 1.3e6}, .culprit_every = 10, .jitter = 0.01,
                              .seconds = 3};
    assert_int_equal(count_misses(program), 0);
}

static void steps_that_keep_time_with_the_clock_mislead_nobody(void **state)
{
    (void)state;
    /* With the barrier, two steps take 4 microseconds more than a period. */
    struct program program = {2, 1.2e6, {0, 0.801e6}, .seconds = 3};
    assert_int_equal(count_misses(program), 0);
}

static void steps_that_loosely_keep_time_leave_the_hot_spot_innocent(void **state)
{
    (void)state;
    /* Two steps take about a period, so the samples wander through a step too slowly to be even. */
    static const double jitters[] = {0.05, 0.1, 0.15, 0.2};
    int wrongs = 0;
    for (size_t i = 0; i < COUNT_OF(jitters); i++) {
        struct program program = {
            2, 1.2e6, {0, 0.8e6}, .late_every = 40, .jitter = jitters[i], .seconds = 2};
        for (int number = 0; number < SEEDS; number++) {
            struct verdict verdict = try_seed(&program, number);
            wrongs += verdict.on_others > 0.15 * verdict.total;
        }
    }
    assert_int_equal(wrongs, 0);
}

static void code_that_no_sample_reaches_leaves_no_blame_on_the_rest(void **state)
{
    (void)state;
    /* One step, two steps, and a cycle of three unlike steps take a period. */
    static const struct program programs[] = {
        {3, 1.4e6, {0, 1.199e6}, .jitter = 0.002, .seconds = 1.5},
        {3, 1.4e6, {0, 1.203e6}, .jitter = 0.002, .seconds = 1.5},
        {2, 1.2e6, {0, 0.799e6}, .jitter = 0.002, .seconds = 1.5},
        {2, 0.8e6, {0, 1.597e6}, .culprit_every = 3, .jitter = 0.002, .seconds = 1.5}};
    for (size_t i = 0; i < COUNT_OF(programs); i++)
        assert_int_equal(count_wrongs(programs[i]), 0);
}

static void a_system_call_keeps_the_time_for_which_it_holds_samples_up(void **state)
{
    (void)state;
    static const double lengths_ns[] = {0.15e6, 0.7e6, 9e6};
    for (size_t i = 0; i < COUNT_OF(lengths_ns); i++) {
        struct program program = {3,
                                  0.45e6,
                                  {0, lengths_ns[i]},
                                  .culprit_after = 1,
                                  .culprit_is_kernel = true,
                                  .jitter = 0.1,
                                  .seconds = 4};
        assert_int_equal(count_misses(program), 0);
    }
}

static void blocking_on_all_ranks_is_not_blamed_on_the_one_that_never_waits(void **state)
{
    (void)state;
    static const struct program programs[] = {
        {2, 1e6, {0.1e6, 0.4e6}, .blocked_ns = 500000, .jitter = 0.1, .seconds = 4},
        {2, 2e6, {0.2e6, 0.7e6}, .blocked_ns = 5000000, .jitter = 0.1, .seconds = 6}};
    for (size_t i = 0; i < COUNT_OF(programs); i++)
        assert_int_equal(count_misses(programs[i]), 0);
}

static void a_write_that_never_blocks_takes_no_time_off_the_cpu(void **state)
{
    (void)state;
    struct program program = {
        2, 1e6, .steps = 2000, .blocked_ns = 300000, .write_ns = {400000, 900000}, .jitter = 0.1};
    double blocked = 2 * program.steps * (double)program.blocked_ns / 1e9;
    for (int number = 0; number < SEEDS; number++)
        assert_true(fabs(try_seed(&program, number).off_cpu_seconds - blocked) < 0.05 * blocked);
}

static void a_long_burst_loses_no_time_to_a_short_one_that_blocks(void **state)
{
    (void)state;
    struct program program = {2,
                              0.7e6,
                              .steps = 2000,
                              .write_ns = {20000, 50000},
                              .blocked_late_ns = 300000,
                              .jitter = 0.1};
    double computed = 2 * program.steps * program.each_ns / 1e9;
    for (int number = 0; number < SEEDS; number++)
        assert_true(fabs(try_seed(&program, number).other_seconds - computed) < 0.05 * computed);
}

static void a_sample_that_lengthens_its_burst_stays_with_the_others(void **state)
{
    (void)state;
    /* Rank 1's bursts end just short of 2^19 ns, unless they are hit. */
    struct program program = {
        2, 408e3, {0, 102e3}, .sample_cost_ns = 25000, .jitter = 0.04, .seconds = 1.2};
    assert_int_equal(count_misses(program), 0);
}

static void a_rank_that_does_more_of_everything_has_no_culprit(void **state)
{
    (void)state;
    struct program program = {32,          45e3, {45e3, 45e3}, .slowdown = 0.06, .jitter = 0.05,
                              .seconds = 4};
    assert_in_range(count_false_alarms(program), 0, SEEDS / 10);
}

static void noise_alone_has_no_culprit(void **state)
{
    (void)state;
    struct program program = {32, 45e3, {45e3, 45e3}, .jitter = 0.1, .seconds = 4};
    assert_in_range(count_false_alarms(program), 0, SEEDS / 10);
}

static void a_tick_in_the_kernel_is_one_sample_at_any_rate(void **state)
{
    (void)state;
    /* The system call is as long on both ranks, and a small part of what varies. */
    struct program program = {3,
                              0.3e6,
                              {0.1e6, 0.1e6},
                              .samples_a_tick = 40,
                              .culprit_is_kernel = true,
                              .jitter = 0.2,
                              .seconds = 0.5};
    int alarms = 0;
    for (int number = 0; number < SEEDS; number++) {
        struct verdict verdict = try_seed(&program, number);
        alarms += verdict.on_culprit > 0.25 * verdict.total;
    }
    assert_in_range(alarms, 0, SEEDS / 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_short_cause_is_told_from_the_hot_spot),
        cmocka_unit_test(one_function_of_dozens_is_found),
        cmocka_unit_test(a_cause_that_strikes_now_and_then_is_found),
        cmocka_unit_test(steps_that_keep_time_with_the_clock_mislead_nobody),
        cmocka_unit_test(steps_that_loosely_keep_time_leave_the_hot_spot_innocent),
        cmocka_unit_test(code_that_no_sample_reaches_leaves_no_blame_on_the_rest),
        cmocka_unit_test(a_system_call_keeps_the_time_for_which_it_holds_samples_up),
        cmocka_unit_test(blocking_on_all_ranks_is_not_blamed_on_the_one_that_never_waits),
        cmocka_unit_test(a_write_that_never_blocks_takes_no_time_off_the_cpu),
        cmocka_unit_test(a_long_burst_loses_no_time_to_a_short_one_that_blocks),
        cmocka_unit_test(a_sample_that_lengthens_its_burst_stays_with_the_others),
        cmocka_unit_test(a_rank_that_does_more_of_everything_has_no_culprit),
        cmocka_unit_test(noise_alone_has_no_culprit),
        cmocka_unit_test(a_tick_in_the_kernel_is_one_sample_at_any_rate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
