/* Blame from samples, on simulated runs whose cause is known: two ranks run some functions and meet
 * at a barrier, while a clock samples them. Each test tries many seeds. */
#include "analysis/profile.h"
#include "trace/workers.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { MOST_FUNCTIONS = 40, LINES = 8, CULPRIT = 0, SEEDS = 40 };
static const ticks period_ns = 4000000;

struct program {
    int functions;
    double each_ns;       /* of every function but the culprit */
    double culprit_ns[2]; /* by rank */
    double slowdown;      /* of all that rank 1 does */
    int culprit_every;    /* steps */
    ticks sample_cost_ns;
    double jitter, seconds; /* each function's time varies by this share */
};

struct rank {
    struct location *location;
    ticks now, next_sample, sample_cost_ns;
};

/* Where the blame went. */
struct verdict {
    double total, on_culprit, on_others, spread;
};

static unsigned short seed[3];

static void run_for(struct rank *rank, ticks length, const uint32_t *lines, int line_count)
{
    for (; rank->next_sample < rank->now + length; rank->next_sample += period_ns) {
        struct location *location = rank->location;
        length += line_count > 1 ? rank->sample_cost_ns : 0;
        location_add(location, rank->next_sample, EVENT_SAMPLE, location->samples.count);
        PUSH(location->samples,
             (struct sample){lines[nrand48(seed) % line_count], .cpu = rank->next_sample});
    }
    rank->location->cpu = rank->now += length;
}

static void meet(struct rank *ranks, uint32_t barrier)
{
    ticks end = larger(ranks[0].now, ranks[1].now) + 1000;
    for (struct rank *rank = ranks; rank < ranks + 2; rank++) {
        location_add(rank->location, rank->now, EVENT_BURST, 0);
        location_enter(rank->location, rank->now);
        location_add(rank->location, rank->now, EVENT_COLLECTIVE_BEGIN, 0);
        run_for(rank, end - rank->now, &barrier, 1);
        location_add(rank->location, end, EVENT_COLLECTIVE_END, 0);
        location_leave(rank->location, end, barrier);
    }
}

static uint32_t add_line(struct call_tree *tree, uint32_t parent, const char *name, uint32_t line)
{
    struct frame frame = {.name = strings_intern(&tree->strings, name)};
    call_tree_child(tree, parent, frame);
    frame.line = line;
    return call_tree_child(tree, parent, frame);
}

static struct trace *two_ranks(struct rank *ranks)
{
    struct trace *trace = trace_new("simulated", &(struct trace_options){.threads = 1});
    trace->ticks_per_second = 1e9;
    trace->is_sampled = true;
    trace->rank_count = 2;
    trace->world = 0;
    PUSH(trace->communicators,
         (struct communicator){trace_add_group(trace, (uint32_t[]){0, 1}, 2), NONE});
    for (uint32_t id = 0; id < 2; id++) {
        struct process process = {.id = id, .program = "", .host = "", .is_recorded = true};
        PUSH(process.threads, (struct location){.is_sampled = true});
        PUSH(process.threads.at->collectives, (struct collective){.root = NONE});
        PUSH(trace->processes, process);
        ranks[id] = (struct rank){process.threads.at, .next_sample = nrand48(seed) % period_ns};
        location_add(process.threads.at, 0, EVENT_BURST, 0);
    }
    workers_divide(trace, NULL, NULL);
    return trace;
}

static struct trace *simulate(const struct program *program)
{
    struct rank ranks[2];
    struct trace *trace = two_ranks(ranks);
    uint32_t lines[MOST_FUNCTIONS][LINES];
    for (int function = 0; function < program->functions; function++) {
        uint32_t caller = add_line(&trace->tree, PATH_ROOT, "main", function + 1);
        for (int line = 0; line < LINES; line++)
            lines[function][line] =
                add_line(&trace->tree, caller,
                         function == CULPRIT ? "culprit" : heap_printf("f%d", function), line + 1);
    }
    uint32_t barrier = call_tree_named_child(
        &trace->tree, add_line(&trace->tree, PATH_ROOT, "main", 99), "MPI_Barrier");
    ranks[0].sample_cost_ns = ranks[1].sample_cost_ns = program->sample_cost_ns;
    meet(ranks, barrier);
    for (int step = 0; (double)ranks->now < program->seconds * 1e9; step++) {
        for (int rank = 0; rank < 2; rank++)
            for (int function = 0; function < program->functions; function++) {
                bool strikes =
                    rank == 1 && step % (program->culprit_every ? program->culprit_every : 1) == 0;
                double time = function == CULPRIT ? program->culprit_ns[strikes] : program->each_ns;
                time *= (1 + rank * program->slowdown) *
                        (1 + program->jitter * (2 * erand48(seed) - 1));
                run_for(&ranks[rank], (ticks)time, lines[function], LINES);
            }
        meet(ranks, barrier);
    }
    for (int rank = 0; rank < 2; rank++)
        location_add(ranks[rank].location, ranks[rank].now, EVENT_BURST, 0);
    return trace;
}

struct trial {
    const struct program *program;
    struct verdict verdict;
};

static void judge(void *context)
{
    struct trial *trial = context;
    const struct profile *profile = analyse(simulate(trial->program), NULL, NULL);
    EACH (row, profile->rows) {
        if (row->metric != METRIC_DELAY_BARRIER)
            continue;
        const char *name = call_tree_name(&profile->trace->tree, row->path);
        trial->verdict.total += row->value;
        *(name[0] == 'c'   ? &trial->verdict.on_culprit
          : name[0] == 'f' ? &trial->verdict.on_others
                           : &trial->verdict.spread) += row->value;
    }
}

static struct verdict try_seed(const struct program *program, int number)
{
    struct trial trial = {.program = program};
    struct error error;
    memcpy(seed, (unsigned short[]){7, number, 11}, sizeof seed);
    struct heap *heap = heap_new(&error);
    assert_true(heap_guard(heap, judge, &trial, &error));
    heap_destroy(heap);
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_short_cause_is_told_from_the_hot_spot),
        cmocka_unit_test(one_function_of_dozens_is_found),
        cmocka_unit_test(a_cause_that_strikes_now_and_then_is_found),
        cmocka_unit_test(steps_that_keep_time_with_the_clock_mislead_nobody),
        cmocka_unit_test(a_sample_that_lengthens_its_burst_stays_with_the_others),
        cmocka_unit_test(a_rank_that_does_more_of_everything_has_no_culprit),
        cmocka_unit_test(noise_alone_has_no_culprit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
