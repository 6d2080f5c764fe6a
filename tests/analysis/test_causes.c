/* Who is blamed when a call waits for rank 0: as a passive target, in a file's collective, or for
 * its return to MPI. Whether a real call waits so depends on the MPI and the network, so these runs
 * are simulated. */
#include "analysis/profile.h"
#include "guarded.h"
#include "report/overview.h"
#include "simulation.h"

/* A metric's value on a function of a rank. */
struct expected {
    enum metric metric;
    uint32_t rank;
    const char *function;
    double ms;
};

struct scene {
    struct act acts[12];
    struct expected values[6]; /* each of these metrics is 0 anywhere else */
};

static double sum_ms(const struct profile *profile, enum metric metric, const struct expected *only)
{
    double sum = 0;
    EACH (row, profile->rows)
        if (row->metric == metric &&
            (!only ||
             (row->process == only->rank &&
              strcmp(call_tree_name(&profile->trace->tree, row->path), only->function) == 0)))
            sum += row->value;
    return 1e3 * sum;
}

static void compare(void *context)
{
    const struct scene *scene = context;
    const struct profile *profile = analyse(simulate_acts(scene->acts), NULL, NULL);
    for (const struct expected *value = scene->values; value->function; value++) {
        assert_float_equal(sum_ms(profile, value->metric, value), value->ms, 0.01);
        assert_float_equal(sum_ms(profile, value->metric, NULL), value->ms, 0.01);
    }
}

static void check(struct scene scene)
{
    run_guarded(compare, &scene);
}

static void the_targets_work_is_blamed_until_it_calls_mpi(void **state)
{
    (void)state;
    check((struct scene){{{0, "solve", .until_ms = 400},
                          {0, "MPI_Iprobe", .until_ms = 401},
                          {1, "prepare", .until_ms = 99},
                          {1, "MPI_Win_lock", 100, .detail = DETAIL_WINDOW_LOCK},
                          {1, "MPI_Win_unlock", 410, .detail = DETAIL_WINDOW_UNLOCK}},
                         {{METRIC_SYNC_PROGRESS, 1, "MPI_Win_unlock", 400 - 100},
                          {METRIC_DELAY_RMA, 0, "solve", 400 - 100},
                          {METRIC_DELAY_RMA_LONG, 0, "solve", 0}}});
}

static void a_transfer_waits_likewise(void **state)
{
    (void)state;
    check((struct scene){{{0, "solve", .until_ms = 400},
                          {0, "MPI_Iprobe", .until_ms = 420},
                          {1, "MPI_Win_lock", 50, .detail = DETAIL_WINDOW_LOCK},
                          {1, "MPI_Get", 405, .detail = DETAIL_GET},
                          {1, "MPI_Win_unlock", 410, .detail = DETAIL_WINDOW_UNLOCK}},
                         {{METRIC_COMM_PROGRESS, 1, "MPI_Get", 400 - 50},
                          {METRIC_SYNC_PROGRESS, 1, "MPI_Win_unlock", 0},
                          {METRIC_DELAY_RMA, 0, "solve", 400 - 50}}});
}

static void a_call_that_returns_first_blames_nobody(void **state)
{
    (void)state;
    check((struct scene){
        {{0, "solve", .until_ms = 400},
         {0, "MPI_Iprobe", .until_ms = 401},
         {1, "MPI_Win_lock", 100, .detail = DETAIL_WINDOW_LOCK},
         {1, "MPI_Win_unlock", 390, .detail = DETAIL_WINDOW_UNLOCK}},
        {{METRIC_SYNC_PROGRESS, 1, "MPI_Win_unlock", 0}, {METRIC_DELAY_RMA, 0, "solve", 0}}});
}

/* From 100 ms rank 2 waits for rank 1 to unlock, and then until 600 ms for the target. */
static void check_lock_held_until(int release_ms, uint32_t rank, const char *cause, int blame_ms)
{
    check((struct scene){{{0, "solve", .until_ms = 600},
                          {0, "MPI_Iprobe", .until_ms = 620},
                          {1, "MPI_Win_lock", 0, .detail = DETAIL_WINDOW_LOCK},
                          {1, "update", .until_ms = release_ms},
                          {1, "MPI_Win_unlock", release_ms, .detail = DETAIL_WINDOW_UNLOCK},
                          {2, "prepare", .until_ms = 100},
                          {2, "MPI_Win_lock", 605, .detail = DETAIL_WINDOW_LOCK},
                          {2, "MPI_Win_unlock", 610, .detail = DETAIL_WINDOW_UNLOCK}},
                         {{METRIC_SYNC_LOCK, 2, "MPI_Win_lock", release_ms - 100},
                          {METRIC_SYNC_PROGRESS, 2, "MPI_Win_lock", 600 - release_ms},
                          {METRIC_DELAY_RMA, rank, cause, blame_ms},
                          {METRIC_DELAY_UNEXPLAINED, 2, "MPI_Win_lock", 600 - 100 - blame_ms}}});
}

/* It is blamed for no more than it was late. */
static void the_longer_of_a_calls_two_waits_names_the_cause(void **state)
{
    (void)state;
    check_lock_held_until(200, 0, "solve", 600 - 100);
    check_lock_held_until(500, 1, "update", 500 - 100);
}

static void check_advice(void *acts)
{
    struct overview overview = overview_of(analyse(simulate_acts(acts), NULL, &gains_planner));
    assert_int_equal(overview.findings.at->remedy, REMEDY_PROGRESS);
    assert_float_equal(overview.findings.at->gain, 0.3, 0.02);
}

static void a_target_with_no_more_work_than_the_origin_is_to_call_mpi(void **state)
{
    (void)state;
    run_guarded(check_advice,
                (struct act[]){{0, "solve", .until_ms = 400},
                               {0, "MPI_Barrier", 710, .meets = true},
                               {1, "solve", .until_ms = 99},
                               {1, "MPI_Win_lock", 100, .detail = DETAIL_WINDOW_LOCK},
                               {1, "MPI_Win_unlock", 402, .detail = DETAIL_WINDOW_UNLOCK},
                               {1, "solve", .until_ms = 709},
                               {1, "MPI_Barrier", 710, .meets = true},
                               {2, "solve", .until_ms = 400},
                               {2, "MPI_Barrier", 710, .meets = true},
                               {0}});
}

/* Rank 0 comes at 300 ms and writes until 800. The others come at once. */
static void check_writing_until(int end_ms, int wait_ms)
{
    check((struct scene){{{0, "solve", .until_ms = 300},
                          {0, "MPI_File_write_all", 800, .meets = true},
                          {1, "MPI_File_write_all", end_ms, .meets = true},
                          {2, "MPI_File_write_all", 200, .meets = true}},
                         {{METRIC_WAIT_NXN, 1, "MPI_File_write_all", wait_ms},
                          {METRIC_DELAY_N2N, 0, "solve", wait_ms}}});
}

static void a_rank_that_writes_on_its_own_has_not_waited(void **state)
{
    (void)state;
    check_writing_until(790, 300);
    check_writing_until(500, 0);
    check_writing_until(1500, 0);
}

static void io_that_outlasts_the_last_ranks_is_blamed_for_the_next_wait(void **state)
{
    (void)state;
    check((struct scene){{{0, "solve", .until_ms = 300},
                          {0, "MPI_File_close", 400, .meets = true},
                          {0, "MPI_Barrier", 500, .meets = true},
                          {1, "MPI_File_close", 500, .meets = true},
                          {1, "MPI_Barrier", 500, .meets = true},
                          {2, "MPI_File_close", 400, .meets = true},
                          {2, "solve", .until_ms = 500},
                          {2, "MPI_Barrier", 500, .meets = true}},
                         {{METRIC_DELAY_BARRIER, 1, "MPI_File_close", 100}}});
}

static void check_exchange_of(int megabytes, int stall_ms)
{
    check((struct scene){{{0, "MPI_Ialltoall", 1, 0, true, COLLECTIVE_STARTS, megabytes},
                          {0, "solve", .until_ms = 400},
                          {0, "MPI_Wait", 450, 0, true, COLLECTIVE_FINISHES, megabytes},
                          {1, "MPI_Ialltoall", 1, 0, true, COLLECTIVE_STARTS, megabytes},
                          {1, "MPI_Wait", 450, 0, true, COLLECTIVE_FINISHES, megabytes},
                          {2, "MPI_Ialltoall", 1, 0, true, COLLECTIVE_STARTS, megabytes},
                          {2, "solve", .until_ms = 399},
                          {2, "MPI_Wait", 450, 0, true, COLLECTIVE_FINISHES, megabytes}},
                         {{METRIC_STALLED_TRANSFER, 1, "MPI_Wait", stall_ms}}});
}

static void data_that_may_have_been_moving_all_along_has_not_stalled(void **state)
{
    (void)state;
    check_exchange_of(10, 400 - 1);
    check_exchange_of(900, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_targets_work_is_blamed_until_it_calls_mpi),
        cmocka_unit_test(a_transfer_waits_likewise),
        cmocka_unit_test(a_call_that_returns_first_blames_nobody),
        cmocka_unit_test(the_longer_of_a_calls_two_waits_names_the_cause),
        cmocka_unit_test(a_target_with_no_more_work_than_the_origin_is_to_call_mpi),
        cmocka_unit_test(a_rank_that_writes_on_its_own_has_not_waited),
        cmocka_unit_test(io_that_outlasts_the_last_ranks_is_blamed_for_the_next_wait),
        cmocka_unit_test(data_that_may_have_been_moving_all_along_has_not_stalled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
