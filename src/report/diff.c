/* Brings two profiles to one call tree and one scale. */
#include "report/diff.h"

#include "analysis/course.h"
#include "report/words.h"

#include <math.h>

/* Of the total: more than this is worth a note. */
static const double much_absence = 0.02, much_folded = 0.01;

static uint32_t size_of(const struct profile *profile)
{
    uint32_t threads = 0;
    EACH (location, profile->locations)
        threads +=
            course_is_measured(profile->trace, &profile->trace->processes.at[location->process]) &&
            (location->thread == 0 || location->kind == LOCATION_WORKER);
    return larger(1, larger(threads, profile->trace->rank_count));
}

bool diff_leaves_out(const struct profile *profile, const struct row *row, size_t *location)
{
    return row->metric == METRIC_TIME && row_is_idle_helper(profile, row, location) &&
           (row->thread > 0 || profile->trace->processes.at[row->process].is_helper);
}

/* By path. */
static double *values_of(const struct profile *profile, enum metric metric)
{
    double *values = NEW(double, profile->trace->tree.paths.count);
    size_t location = 0;
    EACH (row, profile->rows)
        if (row->metric == metric && !diff_leaves_out(profile, row, &location))
            values[row->path] += row->value;
    return values;
}

/* The names and source files of the program's own functions. Nearly all programs have a main. */
static struct strings own_names(const struct trace *trace, bool *has_main)
{
    const struct call_tree *tree = &trace->tree;
    struct subject *subjects = subjects_find(trace);
    struct strings names = {0};
    for (uint32_t id = 1; id < tree->paths.count; id++) {
        const char *name = call_tree_name(tree, id);
        const struct path *path = &tree->paths.at[id];
        *has_main |= strcmp(name, "main") == 0;
        if (subjects[id].path != id || path->role != ROLE_NONE || *name == '[' ||
            is_runtime_module(call_tree_text(tree, path->frame.module)))
            continue;
        if (strcmp(name, "main") != 0)
            strings_intern(&names, name);
        if (path->frame.file != NO_TEXT && trace->is_sampled)
            strings_intern(&names, call_tree_text(tree, path->frame.file));
    }
    heap_free(subjects);
    return names;
}

static void require_common_ground(const struct diff *diff)
{
    const struct diff_run *runs = diff->runs;
    if (strcmp(runs[BEFORE].overview.program, runs[AFTER].overview.program) == 0)
        return;
    bool has_main[SIDES] = {false};
    struct strings before = own_names(runs[BEFORE].profile->trace, &has_main[BEFORE]);
    struct strings after = own_names(runs[AFTER].profile->trace, &has_main[AFTER]);
    size_t known = before.texts.count;
    if (has_main[BEFORE] && has_main[AFTER] && (!known || !after.texts.count))
        return;
    EACH (name, after.texts)
        if (strings_intern(&before, *name) < known)
            return;
    fail("%s and %s have nothing in common: no function of the program is in both",
         runs[BEFORE].profile->trace->source, runs[AFTER].profile->trace->source);
}

/* In strong scaling the computation stays, and in weak it grows with the ranks. */
static void settle_scaling(struct diff *diff)
{
    const struct diff_run *runs = diff->runs;
    double ratio = (double)runs[AFTER].size / runs[BEFORE].size;
    if (ratio == 1) {
        diff->options.scaling = SCALING_NONE;
    } else if (diff->options.scaling == SCALING_NONE) {
        const double *before = runs[BEFORE].overview.uses, *after = runs[AFTER].overview.uses;
        double work = (after[USE_COMPUTING] + after[USE_OFF_CPU] - runs[AFTER].off_cpu) /
                      (before[USE_COMPUTING] + before[USE_OFF_CPU] - runs[BEFORE].off_cpu);
        bool is_weak = fabs(log(work / ratio)) < fabs(log(work));
        diff->options.scaling = is_weak ? SCALING_WEAK : SCALING_STRONG;
        diff->is_guessed = true;
    }
    diff->growth = diff->options.scaling == SCALING_WEAK ? ratio : 1;
}

/* Whether samples, and not the calls' own records, tell which path has how much of it. */
static bool is_sampled(const struct trace *trace, enum metric metric)
{
    enum unit unit = unit_of(metric);
    return trace->is_sampled && (unit == UNIT_SECONDS || unit == UNIT_READING ||
                                 metric == METRIC_SAMPLES || metric == METRIC_SWITCHES);
}

static void add_run(struct diff *diff, enum side side)
{
    struct diff_run *run = &diff->runs[side];
    const struct trace *trace = run->profile->trace;
    const uint32_t *path_of = diff->alignment.path_of[side];
    enum metric metric = diff->options.metrics[side];
    double samples = 0;
    EACH (row, run->profile->rows) {
        struct amounts *amounts = &diff->amounts[path_of[row->path]];
        if (row->metric == METRIC_SAMPLES &&
            !diff_is_timed(diff, trace->tree.roles.at[row->path])) {
            amounts->samples[side] += row->value;
            samples += row->value;
        } else if (diff->is_time && unit_of(row->metric) == UNIT_WAITING) {
            amounts->waiting[side] += row->value;
        }
    }
    for (uint32_t path = 1; path < trace->tree.paths.count; path++) {
        diff->amounts[path_of[path]].values[side] += run->values[path];
        double variance = trace->is_sampled ? run->profile->variances[path] : 0;
        diff->amounts[path_of[path]].variances[side] += variance;
        diff->total.variances[side] += variance;
        diff->total.values[side] += run->values[path];
        if (is_sampled(trace, metric) && !diff_is_timed(diff, trace->tree.roles.at[path]))
            run->sampled += run->values[path];
    }
    diff->total.samples[side] = samples;
    run->per_sample = run->sampled / fmax(1, samples);
}

/* As in a report's summary, what is sampled in memcpy or exp is the calling line's. */
static void find_owners(struct diff *diff)
{
    const struct call_tree *tree = &diff->alignment.tree;
    diff->owners = NEW(uint32_t, tree->paths.count);
    for (uint32_t path = 1; path < tree->paths.count; path++)
        diff->owners[path] = path;
    for (enum side side = BEFORE; side < SIDES && diff->runs[AFTER].sampled > 0; side++) {
        const struct trace *trace = diff->runs[side].profile->trace;
        const uint32_t *path_of = diff->alignment.path_of[side];
        struct subject *subjects = subjects_find(trace);
        for (uint32_t own = 1; own < trace->tree.paths.count; own++) {
            uint32_t path = path_of[own], owner = path_of[subjects[own].path];
            if (owner != PATH_ROOT && owner < path && tree->paths.at[path].role == ROLE_NONE &&
                tree->paths.at[owner].role == ROLE_NONE)
                diff->owners[path] = owner;
        }
        heap_free(subjects);
    }
    for (uint32_t path = 1; path < tree->paths.count; path++)
        diff->owners[path] = diff->owners[diff->owners[path]];
}

static void note_folded(struct diff *diff, enum side side, const double *seconds)
{
    enum { MOST_NAMED = 3 };
    const struct diff_run *run = &diff->runs[side];
    const struct call_tree *tree = &run->profile->trace->tree;
    sum_table folded = {0};
    double total = 0;
    for (uint32_t path = 1; path < tree->paths.count; path++) {
        total += seconds[path];
        if (diff->alignment.is_folded[side][path])
            *ENTRY(folded, tree->paths.at[path].frame.name, 0) += seconds[path];
    }
    const char *names = "";
    size_t count = 0;
    EACH (time, folded.values)
        if (*time >= much_folded * total && count++ < MOST_NAMED)
            names = heap_printf("%s%s%s", names, *names ? ", " : "",
                                call_tree_text(tree, KEY_OF(folded, time).a));
    if (count)
        PUSH(diff->notes,
             heap_printf("Counted for the caller, as if inlined in the other run: %s%s in %s.",
                         names, count > MOST_NAMED ? " and more" : "",
                         run->profile->trace->source));
}

static void add_notes(struct diff *diff, double *const *seconds)
{
    const struct diff_run *runs = diff->runs;
    if (diff->is_time && fabs(runs[AFTER].off_cpu - diff->growth * runs[BEFORE].off_cpu) >
                             much_absence * diff->total.values[AFTER])
        PUSH(diff->notes,
             heap_printf("Time off the CPU went from %s to %s, which is not listed. If other work "
                         "took the cores, times and waits say little about the code.",
                         words_seconds(runs[BEFORE].off_cpu), words_seconds(runs[AFTER].off_cpu)));
    for (enum side side = BEFORE; side < SIDES; side++) {
        const struct trace *trace = runs[side].profile->trace;
        note_folded(diff, side, seconds[side]);
        if (trace->is_sampled && runs[side].overview.samples < FEW_SAMPLES)
            PUSH(diff->notes,
                 heap_printf("%s has too few samples to tell its functions apart.", trace->source));
        struct overview gaps = {0};
        notes_find_gaps(&gaps, runs[side].profile);
        EACH (note, gaps.notes)
            PUSH(diff->notes, heap_printf("%s: %s", trace->source, *note));
    }
}

struct alignment diff_lines(const struct diff *diff)
{
    const struct trace *before = diff->runs[BEFORE].profile->trace;
    const struct trace *after = diff->runs[AFTER].profile->trace;
    return alignment_by_line(&diff->alignment,
                             (const struct call_tree *[]){&before->tree, &after->tree},
                             (const char *[]){before->source, after->source});
}

static void note_whole_functions(struct diff *diff)
{
    const struct call_tree *tree = &diff->alignment.tree;
    EACH (difference, diff->differences) {
        struct frame frame = tree->paths.at[difference->path].frame;
        if (frame.file != NO_TEXT && !frame.line && difference->extent == EXTENT_PATH) {
            PUSH(diff->notes,
                 heap_printf("Functions are compared as a whole in files that are not known to be "
                             "the same in both runs, such as %s.",
                             call_tree_text(tree, frame.file)));
            return;
        }
    }
}

struct diff *diff_find(const struct profile *const *profiles, struct diff_options options)
{
    struct diff *diff = NEW(struct diff, 1);
    diff->options = options;
    diff->metric = metric_of_trace(profiles[AFTER]->trace, options.metrics[AFTER]);
    diff->is_time = options.metrics[AFTER] == METRIC_TIME;
    const struct call_tree *trees[SIDES];
    double *seconds[SIDES];
    for (enum side side = BEFORE; side < SIDES; side++) {
        const struct profile *profile = profiles[side];
        struct diff_run *run = &diff->runs[side];
        *run = (struct diff_run){profile, overview_of(profile), size_of(profile),
                                 .values = values_of(profile, options.metrics[side])};
        trees[side] = &profile->trace->tree;
        seconds[side] = values_of(profile, METRIC_TIME);
        for (uint32_t path = 1; path < trees[side]->paths.count; path++)
            if (trees[side]->roles.at[path] == ROLE_OFF_CPU)
                run->off_cpu += seconds[side][path];
    }
    require_common_ground(diff);
    settle_scaling(diff);
    for (uint32_t path = 1; path < trees[BEFORE]->paths.count; path++)
        seconds[BEFORE][path] *= diff->growth;
    alignment_find(&diff->alignment, trees, seconds);
    if (options.by_line)
        diff->alignment = diff_lines(diff);
    diff->amounts = NEW(struct amounts, diff->alignment.tree.paths.count);
    add_run(diff, BEFORE);
    add_run(diff, AFTER);
    find_owners(diff);
    differences_find(diff);
    if (options.by_line)
        note_whole_functions(diff);
    add_notes(diff, seconds);
    return diff;
}

double diff_expected(const struct diff *diff)
{
    const struct diff_run *runs = diff->runs;
    return diff->growth *
           (diff->is_time ? runs[BEFORE].overview.seconds * runs[BEFORE].size / runs[AFTER].size
                          : diff->total.values[BEFORE]);
}

double diff_measured(const struct diff *diff)
{
    return diff->is_time ? diff->runs[AFTER].overview.seconds : diff->total.values[AFTER];
}
