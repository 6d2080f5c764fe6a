/* Changes, predictions and sampling noise, on pairs of simulated runs. Each test tries many seeds.
 */
#include "analysis/simulation.h"
#include "guarded.h"
#include "report/diff.h"
#include "report/prediction.h"

#include <math.h>

enum { SEEDS = 60 };

struct trial {
    struct program programs[SIDES];
    enum metric metric;
    const char *wanted; /* the function that has changed, or "" */
    int found, strays;  /* pairs of runs that list it first, and that list any other code */
};

static void compare(void *context)
{
    struct trial *trial = context;
    const struct profile *profiles[SIDES];
    for (enum side side = BEFORE; side < SIDES; side++)
        profiles[side] = analyse(simulate(&trial->programs[side]), NULL, NULL);
    const struct diff *diff = diff_find(
        profiles, (struct diff_options){{trial->metric, trial->metric}, .least_share = 0.01});
    bool strays = false;
    EACH (difference, diff->differences) {
        const char *name = call_tree_name(&diff->alignment.tree, difference->path);
        if (strcmp(name, trial->wanted) == 0)
            trial->found += difference == diff->differences.at;
        else
            strays |= !difference->is_waiting || !*trial->wanted;
    }
    trial->strays += strays;
}

static void run_seeded(int number, void (*work)(void *), void *context)
{
    memcpy(seed, (unsigned short[]){3, number, 5}, sizeof seed);
    run_guarded(work, context);
}

static struct trial try_seeds(struct program before, struct program after, enum metric metric,
                              const char *wanted)
{
    struct trial trial = {{before, after}, metric, .wanted = wanted};
    for (int number = 0; number < SEEDS; number++)
        run_seeded(number, compare, &trial);
    return trial;
}

static struct program program_of(int functions, double each_ns, int steps)
{
    double jitter = steps > 50 ? 0.1 : 0.02;
    return (struct program){
        functions, each_ns, {each_ns, each_ns}, .jitter = jitter, .steps = steps};
}

static void two_runs_of_one_program_show_nothing(void **state)
{
    (void)state;
    static const enum metric tried[] = {METRIC_TIME, METRIC_SAMPLES, METRIC_CRITICAL_PATH};
    const struct program programs[] = {program_of(2, 0.7e6, 100),   program_of(3, 0.7e6, 1000),
                                       program_of(10, 0.13e6, 200), program_of(36, 41e3, 600),
                                       program_of(4, 30e6, 10),     program_of(20, 3e6, 20)};
    int alarms = 0;
    for (size_t i = 0; i < COUNT_OF(programs); i++)
        for (size_t metric = 0; metric < COUNT_OF(tried); metric++)
            alarms += try_seeds(programs[i], programs[i], tried[metric], "").strays;
    assert_in_range(alarms, 0, 1); /* of 1,080 */
}

static void one_slower_function_of_ten_is_found(void **state)
{
    (void)state;
    struct program before = program_of(10, 0.13e6, 1500), after = before;
    after.culprit_ns[0] = after.culprit_ns[1] = 2 * before.each_ns;
    struct trial trial = try_seeds(before, after, METRIC_TIME, "culprit");
    assert_int_equal(trial.found, SEEDS);
    assert_in_range(trial.strays, 0, 1);
}

static void a_function_that_runs_long_at_a_time_shows_a_smaller_change(void **state)
{
    (void)state;
    struct program before = program_of(4, 500e6, 1), after = before;
    after.culprit_ns[0] = after.culprit_ns[1] = 1.2 * before.each_ns;
    assert_int_equal(try_seeds(before, after, METRIC_TIME, "culprit").found, SEEDS);
}

static void a_change_on_one_rank_comes_before_the_waiting_that_it_causes(void **state)
{
    (void)state;
    struct program before = program_of(3, 0.43e6, 1000), after = before;
    after.culprit_ns[1] *= 3;
    assert_int_equal(try_seeds(before, after, METRIC_TIME, "culprit").found, SEEDS);
}

static void a_little_more_of_everything_is_put_on_the_caller(void **state)
{
    (void)state;
    struct trial trial =
        try_seeds(program_of(36, 41e3, 600), program_of(36, 1.15 * 41e3, 600), METRIC_TIME, "main");
    assert_in_range(trial.found, SEEDS - 1, SEEDS);
}

/* Its 12 samples do not stand out among all paths, but the time under main is exact. */
static void a_short_function_that_is_gone_is_named_and_not_its_caller(void **state)
{
    (void)state;
    struct program before = {8, 0.43e6, {0.43e6, 0.43e6}, .steps = 56, .jitter = 0.3};
    struct program after = before;
    after.culprit_ns[0] = after.culprit_ns[1] = 0;
    int found = try_seeds(before, after, METRIC_TIME, "culprit").found;
    assert_in_range(found, SEEDS / 2, SEEDS);
}

struct forecast {
    struct program program;
    double error; /* as a share of the changed run */
};

static void predict(void *context)
{
    struct forecast *forecast = context;
    struct question question = {&(struct change){"culprit", 1}, 1, false};
    const struct profile *profile =
        analyse(simulate(&forecast->program), NULL, &(struct planner){prediction_plan, &question});
    struct program changed = forecast->program;
    changed.culprit_ns[0] = changed.culprit_ns[1] = 0;
    double real = overview_of(analyse(simulate(&changed), NULL, NULL)).seconds;
    forecast->error = fabs((overview_of(profile).seconds - profile->gains.at[0]) / real - 1);
}

/* No burst is as long as the time between samples. */
static void a_prediction_from_samples_comes_true(void **state)
{
    (void)state;
    static const struct program programs[] = {
        {4, 0.43e6, {0.31e6, 0.31e6}, .steps = 3000, .jitter = 0.1},
        {4, 0.43e6, {0, 0.37e6}, .steps = 3000, .jitter = 0.1},
        {3, 0.57e6, {0, 2.1e6}, .culprit_every = 5, .steps = 3000, .jitter = 0.1}};
    for (int number = 0; number < SEEDS; number++) {
        struct forecast forecast = {.program = programs[number % COUNT_OF(programs)]};
        run_seeded(number, predict, &forecast);
        assert_true(forecast.error < 0.05);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_runs_of_one_program_show_nothing),
        cmocka_unit_test(one_slower_function_of_ten_is_found),
        cmocka_unit_test(a_function_that_runs_long_at_a_time_shows_a_smaller_change),
        cmocka_unit_test(a_change_on_one_rank_comes_before_the_waiting_that_it_causes),
        cmocka_unit_test(a_little_more_of_everything_is_put_on_the_caller),
        cmocka_unit_test(a_short_function_that_is_gone_is_named_and_not_its_caller),
        cmocka_unit_test(a_prediction_from_samples_comes_true),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
