/* Which code is named for a sample or a blame, and what is said of it, in hand-made profiles. */
#include "guarded.h"
#include "report/placement.h"
#include "report/report.h"
#include "report/summary.h"

static uint32_t add_frame(struct trace *trace, uint32_t parent, const char *name, const char *file,
                          uint32_t line)
{
    struct strings *strings = &trace->tree.strings;
    return call_tree_child(&trace->tree, parent,
                           (struct frame){strings_intern(strings, name),
                                          strings_intern(strings, file),
                                          strings_intern(strings, "/home/solver"), .line = line});
}

static struct trace *sampled_trace(void)
{
    struct trace *trace = trace_new("made", &(struct trace_options){.threads = 1});
    trace->is_sampled = true;
    PUSH(trace->processes, (struct process){.program = "", .host = "", .is_recorded = true});
    return trace;
}

static void stubs_and_template_libraries_count_for_their_caller(void *unused)
{
    (void)unused;
    static const struct {
        const char *name, *file;
        bool is_the_callers;
    } callees[] = {{"exp@plt", "", true},
                   {"pmadd", "/opt/eigen3/Eigen/src/Core/PacketMath.h", true},
                   {"find", "/opt/include/boost/unordered_map.hpp", true},
                   {"boost", "/home/src/boost.h", false},
                   {"kernel", "", false}};
    struct trace *trace = sampled_trace();
    uint32_t caller = add_frame(trace, PATH_ROOT, "solve", "/home/solve.cc", 7);
    for (size_t i = 0; i < COUNT_OF(callees); i++) {
        uint32_t callee = add_frame(trace, caller, callees[i].name, callees[i].file, 0);
        assert_int_equal(subjects_find(trace)[callee].path,
                         callees[i].is_the_callers ? caller : callee);
    }
}

static void a_hot_spot_has_a_line_though_code_without_one_takes_longer(void *unused)
{
    (void)unused;
    struct trace *trace = sampled_trace();
    struct profile profile = {.trace = trace};
    uint32_t merged = add_frame(trace, PATH_ROOT, "solve", "solve.c", 0);
    uint32_t lined = add_frame(trace, PATH_ROOT, "solve", "solve.c", 7);
    PUSH(profile.locations,
         (struct profile_location){.end = 4, .is_participant = true, .cpu_seconds = 4});
    PUSH(profile.rows, (struct row){METRIC_TIME, merged, .value = 3});
    PUSH(profile.rows, (struct row){METRIC_TIME, lined, .value = 1});
    struct overview overview = overview_of_findings(&profile, subjects_find(trace));
    assert_int_equal(overview.hot_spots.count, 1);
    assert_int_equal(overview.hot_spots.at->subject.path, lined);
}

static void a_worker_that_starts_late_is_absent_only_if_it_lacks_cpu_time(void *unused)
{
    (void)unused;
    for (int has_slept = 0; has_slept < 2; has_slept++) {
        struct trace *trace = sampled_trace();
        struct profile profile = {.trace = trace};
        struct blame blame = {call_tree_named_child(&trace->tree, PATH_ROOT, "!$omp fork"),
                              .victim_count = 1, .seconds = 1, .direct_share = 1};
        PUSH(profile.locations, (struct profile_location){.end = 4, .cpu_seconds = 4 - has_slept});
        struct placing *placing =
            placing_new(&(struct overview){0}, &profile, subjects_find(trace));
        assert_int_equal(placing_is_absence(placing, &blame), has_slept);
    }
}

static void a_lock_or_an_absence_gains_no_more_than_its_own_waiting(void *unused)
{
    (void)unused;
    struct trace *trace = sampled_trace();
    struct profile profile = {.trace = trace, .planner = &gains_planner};
    struct overview overview = {0};
    PUSH(overview.findings, (struct finding){FINDING_CODE, .seconds = 1, .wait = WAIT_MUTEX});
    PUSH(overview.findings, (struct finding){FINDING_OFF_CPU, .seconds = 2});
    PUSH(profile.gains, 5);
    PUSH(profile.gains, 5);
    gains_attach(&overview, &profile, subjects_find(trace));
    assert_true(overview.findings.at[0].gain == 1 && overview.findings.at[1].gain == 2);
}

static void sharing_among_joined_threads_gains_what_each_would_be_given(void *unused)
{
    (void)unused;
    struct trace *trace = sampled_trace();
    struct profile profile = {.trace = trace, .planner = &gains_planner};
    struct overview overview = {0};
    PUSH(overview.findings,
         (struct finding){FINDING_CODE, .seconds = 6, .wait = WAIT_JOIN, .victim_count = 2});
    PUSH(profile.gains, 5);
    gains_attach(&overview, &profile, subjects_find(trace));
    assert_true(overview.findings.at->gain == 2);
}

/* Blame that is spread over a library's function rests on the samples of its callees too. */
static void a_finding_counts_each_sample_once(void *unused)
{
    (void)unused;
    struct trace *trace = sampled_trace();
    struct profile profile = {.trace = trace};
    uint32_t dump = add_frame(trace, PATH_ROOT, "dump", "dump.cc", 7);
    uint32_t outer = add_frame(trace, dump, "print", "/usr/include/print.h", 0);
    uint32_t inner = add_frame(trace, outer, "digits", "/usr/include/print.h", 9);
    PUSH(profile.locations,
         (struct profile_location){.end = 1, .is_participant = true, .cpu_seconds = 1});
    PUSH(profile.rows, (struct row){METRIC_TIME, inner, .value = 1});
    PUSH(profile.rows, (struct row){METRIC_SAMPLES, inner, .value = 250});
    for (int is_spread = 0; is_spread < 2; is_spread++)
        PUSH(profile.blames,
             (struct blame){is_spread ? outer : inner, .victim_count = 1, .samples = 250,
                            .is_spread = is_spread, .seconds = 0.5});
    struct overview overview = overview_of_findings(&profile, subjects_find(trace));
    assert_true(overview.findings.count == 1 && overview.findings.at->samples == 250);
}

static void text_files_and_sleep_are_not_to_be_shared_out(void *unused)
{
    (void)unused;
    static const struct {
        const char *callee, *file;
        enum remedy remedy;
    } cases[] = {{"fprintf", "/usr/include/stdio.h", REMEDY_NO_TEXT},
                 {"formatted_transfer", "/usr/lib/transfer.c", REMEDY_NO_TEXT},
                 {"unformatted_transfer", "/usr/lib/transfer.c", REMEDY_SHARE},
                 {"write", NULL, REMEDY_HIDE_IO},
                 {"usleep", NULL, REMEDY_NO_SLEEP},
                 {"exp", "/usr/include/math.h", REMEDY_SHARE},
                 {"own_printf", "dump.c", REMEDY_SHARE}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct trace *trace = sampled_trace();
        struct profile profile = {.trace = trace, .planner = &gains_planner};
        uint32_t dump = add_frame(trace, PATH_ROOT, "dump", "dump.c", 7);
        uint32_t callee = cases[i].file
                              ? add_frame(trace, dump, cases[i].callee, cases[i].file, 9)
                              : call_tree_named_child(&trace->tree, dump, cases[i].callee);
        PUSH(profile.locations,
             (struct profile_location){.end = 1, .is_participant = true, .cpu_seconds = 1});
        PUSH(profile.rows, (struct row){METRIC_TIME, callee, .value = 1});
        PUSH(profile.blames,
             (struct blame){callee, .kind = WAIT_BARRIER, .victim_count = 1, .seconds = 1});
        PUSH(profile.gains, 1);
        struct overview overview = overview_of_findings(&profile, subjects_find(trace));
        assert_int_equal(overview.findings.count, 1);
        assert_int_equal(overview.findings.at->remedy, cases[i].remedy);
        char text[1000] = "";
        FILE *out = fmemopen(text, sizeof text, "w");
        print_finding(out, trace, overview.findings.at);
        fclose(out);
        assert_int_equal(!!strstr(text, "sleeps"), cases[i].remedy == REMEDY_NO_SLEEP);
    }
}

static void the_hottest_lines_are_the_programs(void *unused)
{
    (void)unused;
    struct trace *trace = sampled_trace();
    struct profile profile = {.trace = trace};
    uint32_t solve = add_frame(trace, PATH_ROOT, "solve", "solve.cc", 7);
    uint32_t product = add_frame(trace, solve, "_mm_mul_pd", "/usr/lib/gcc/emmintrin.h", 272);
    PUSH(profile.locations, (struct profile_location){.end = 1, .is_participant = true});
    PUSH(profile.rows, (struct row){METRIC_TIME, product, .value = 1});
    char text[1000] = "";
    FILE *out = fmemopen(text, sizeof text, "w");
    report_tree(out, &profile,
                &(struct report_options){.view = VIEW_FLAT, .metric = METRIC_TIME, .lines = true});
    fclose(out);
    assert_non_null(strstr(text, "1.00 s 100.0%        1.00 s  solve (solve.cc:7)"));
    assert_null(strstr(text, "_mm_mul_pd"));
}

static void a_recursion_is_one_finding(void *unused)
{
    (void)unused;
    struct trace *trace = sampled_trace();
    struct profile profile = {.trace = trace};
    PUSH(profile.locations,
         (struct profile_location){.end = 4, .is_participant = true, .cpu_seconds = 4});
    uint32_t walk = add_frame(trace, PATH_ROOT, "main", "tree.cc", 20);
    for (int depth = 0; depth < 4; depth++) {
        walk = add_frame(trace, walk, "walk", "tree.cc", 7);
        uint32_t caller =
            depth % 2 ? add_frame(trace, walk, "sort", "/usr/include/sort.h", 9) : walk;
        uint32_t force = add_frame(trace, caller, "force", "tree.cc", 3);
        PUSH(profile.rows, (struct row){METRIC_TIME, force, .value = 1});
        PUSH(profile.blames,
             (struct blame){force, .kind = WAIT_BARRIER, .victim_count = 1, .seconds = 1});
    }
    struct overview overview = overview_of_findings(&profile, subjects_find(trace));
    assert_true(overview.findings.count == 1 && overview.findings.at->seconds == 4);
}

static void a_helper_that_only_wakes_now_and_then_lacks_no_core(void *unused)
{
    (void)unused;
    for (int computes = 0; computes < 2; computes++) {
        struct profile profile = {.trace = sampled_trace()};
        PUSH(profile.locations, (struct profile_location){.end = 1, .is_participant = true});
        PUSH(profile.locations,
             (struct profile_location){.thread = 1,
                                       .end = 1,
                                       .cpu_seconds = computes ? 0.5 : 0.001,
                                       .placement = {.cpus = {1}, .core_wait = 300000000}});
        struct overview overview = overview_of_findings(&profile, subjects_find(profile.trace));
        assert_int_equal(overview.troubles.count, computes);
    }
}

/* A parent forks one child that computes for 0.9 s, and three that do for 0.3 s. */
static const char *note_on_children(uint64_t cpus, double parent_seconds, double others_end)
{
    struct trace *trace = sampled_trace();
    struct profile profile = {.trace = trace};
    PUSH(profile.locations, (struct profile_location){.end = 2, .cpu_seconds = parent_seconds});
    for (uint32_t id = 1; id <= 4; id++) {
        PUSH(trace->processes, (struct process){.id = id, .forked_by = 1});
        PUSH(profile.locations, (struct profile_location){id, .end = id == 1 ? 2 : others_end,
                                                          .cpu_seconds = id == 1 ? 0.9 : 0.3,
                                                          .placement.cpus = {cpus}});
    }
    struct overview overview = {.seconds = 2};
    hints_find(&overview, &profile, subjects_find(trace));
    return overview.notes.count ? strstr(overview.notes.at[0], "save") : "";
}

static void uneven_children_cost_what_their_cores_and_their_parent_idle(void *unused)
{
    (void)unused;
    assert_string_equal(note_on_children(0xf, 0, 1), "save up to 0.45 s.");
    assert_string_equal(note_on_children(0x3, 0, 1), "save up to 0.30 s.");
    assert_string_equal(note_on_children(0x1, 0, 1), "");
    assert_string_equal(note_on_children(0xf, 2, 1), "");
    assert_string_equal(note_on_children(0xf, 0, 2), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        GUARDED(stubs_and_template_libraries_count_for_their_caller),
        GUARDED(a_hot_spot_has_a_line_though_code_without_one_takes_longer),
        GUARDED(a_lock_or_an_absence_gains_no_more_than_its_own_waiting),
        GUARDED(text_files_and_sleep_are_not_to_be_shared_out),
        GUARDED(the_hottest_lines_are_the_programs),
        GUARDED(a_helper_that_only_wakes_now_and_then_lacks_no_core),
        GUARDED(uneven_children_cost_what_their_cores_and_their_parent_idle),
        GUARDED(sharing_among_joined_threads_gains_what_each_would_be_given),
        GUARDED(a_recursion_is_one_finding),
        GUARDED(a_finding_counts_each_sample_once),
        GUARDED(a_worker_that_starts_late_is_absent_only_if_it_lacks_cpu_time)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
