/* Tells changes from noise. Each value is tried first on its own path, then with the same
 * function's other paths, and then with all that is left under each of its callers. */
#include "report/diff.h"

#include <math.h>

/* The chance that sampling alone makes anything stand out, in two runs of one program. */
static const double false_alarms = 0.002;

/* The same work takes this much more or less time from run to run. A wait is what is left between
 * other times, so it varies by a share of the whole; so does starting MPI, by more. */
static const double drift_of_work = 0.05, drift_of_waiting = 0.03, drift_of_start = 0.5;

/* Once a subtree is known to have changed, less evidence tells where: a callee is named if it has
 * this much of the change, and this many times its own error. */
static const double least_share_of_subtree = 0.75, least_errors_in_subtree = 2.5;

struct search {
    struct diff *diff;
    struct amounts *rest; /* by path: what no listed change holds */
    double whole;         /* the greater total */
    double least_errors;
};

static void add_amounts(struct amounts *sum, const struct amounts *more)
{
    for (enum side side = BEFORE; side < SIDES; side++) {
        sum->values[side] += more->values[side];
        sum->waiting[side] += more->waiting[side];
        sum->samples[side] += more->samples[side];
        sum->variances[side] += more->variances[side];
    }
}

/* Above 1 if the samples are worth less than their number, in either run. */
static double bunching_of(const struct amounts *amounts)
{
    return fmax(amounts->variances[BEFORE] / fmax(1, amounts->samples[BEFORE]),
                amounts->variances[AFTER] / fmax(1, amounts->samples[AFTER]));
}

/* The sampled time as a whole is known exactly, so a part of it varies as a binomial does. For
 * times, the pools may know better. A small part is judged by its size in both runs together. */
static double sampling_error(const struct diff *diff, const struct amounts *amounts)
{
    double values[SIDES], grains[SIDES], others[SIDES];
    for (enum side side = BEFORE; side < SIDES; side++) {
        const struct diff_run *run = &diff->runs[side];
        double scale = side == BEFORE ? diff->growth : 1, value = amounts->values[side];
        double grain = run->per_sample;
        if (!diff->is_time && grain > 0 && amounts->samples[side] > 0)
            grain = fmax(grain, value / amounts->samples[side]);
        values[side] = scale * value;
        grains[side] = scale * grain;
        others[side] =
            grain > 0 ? fmin(1, fmax(0, run->sampled - value + grain) / run->sampled) : 0;
    }
    double apart = values[BEFORE] * grains[BEFORE] + values[AFTER] * grains[AFTER];
    double pooled = values[BEFORE] * grains[AFTER] + values[AFTER] * grains[BEFORE];
    double variance = fmax(apart, pooled) * fmax(others[BEFORE], others[AFTER]);
    double bunching = fmax(bunching_of(amounts), bunching_of(&diff->total));
    if (bunching > 1)
        return sqrt(bunching * variance);
    double grain = fmax(grains[BEFORE], grains[AFTER]);
    double by_pools = grain * grain * (1 + amounts->variances[BEFORE] + amounts->variances[AFTER]);
    return sqrt(diff->is_time ? fmin(variance, by_pools) : variance);
}

static enum role role_at(const struct diff *diff, uint32_t path)
{
    return diff->alignment.tree.paths.at[path].role;
}

static struct difference difference_of(const struct diff *diff, enum extent extent, uint32_t path,
                                       const struct amounts *amounts)
{
    struct difference difference = {extent, path, *amounts,
                                    .change = amounts_change(diff, amounts)};
    enum role role = extent == EXTENT_SUBTREE ? ROLE_NONE : role_at(diff, path);
    if (!diff_is_timed(diff, role))
        difference.error = sampling_error(diff, amounts);
    double waiting = amounts->waiting[AFTER] - diff->growth * amounts->waiting[BEFORE];
    difference.is_waiting =
        diff->is_time && (role == ROLE_IDLE || role == ROLE_OMP_WAIT || role == ROLE_JOIN ||
                          waiting / difference.change > 0.5);
    return difference;
}

struct difference difference_at(const struct diff *diff, uint32_t path)
{
    return difference_of(diff, EXTENT_PATH, path, &diff->amounts[path]);
}

static double size_of(const struct diff *diff, const struct amounts *amounts)
{
    return fmax(diff->growth * amounts->values[BEFORE], amounts->values[AFTER]);
}

/* The least change that is not put down to the machine. Counts of calls and bytes have no noise. */
static double drift_of(const struct search *search, const struct difference *difference)
{
    const struct diff *diff = search->diff;
    enum unit unit = diff->metric.unit;
    enum role role = role_at(diff, difference->path);
    const double *values = difference->amounts.values;
    if (unit == UNIT_BYTES || (unit == UNIT_COUNT && diff->runs[AFTER].sampled == 0))
        return 1e-9 * size_of(diff, &difference->amounts);
    if (role == ROLE_INIT || role == ROLE_FINALIZE)
        return fmax(drift_of_start * size_of(diff, &difference->amounts),
                    drift_of_waiting * search->whole);
    double drift = drift_of_work * fmin(diff->growth * values[BEFORE], values[AFTER]);
    if (unit == UNIT_COUNT || unit == UNIT_READING)
        return role == ROLE_NONE ? drift : fmax(drift, drift_of_waiting * search->whole);
    /* Most other metrics of time are waits, or their costs. */
    enum metric metric = diff->options.metrics[AFTER];
    if (difference->is_waiting || (metric != METRIC_TIME && metric < METRIC_CRITICAL_PATH))
        return fmax(drift, drift_of_waiting * diff->runs[AFTER].overview.working);
    return drift;
}

static bool stands_out(struct search *search, enum extent extent, uint32_t path,
                       const struct amounts *amounts)
{
    struct diff *diff = search->diff;
    if (fabs(amounts_change(diff, amounts)) <= diff->options.least_share * search->whole ||
        (diff->is_time && role_at(diff, path) == ROLE_OFF_CPU))
        return false;
    struct difference difference = difference_of(diff, extent, path, amounts);
    if (fabs(difference.change) <=
        hypot(drift_of(search, &difference), search->least_errors * difference.error))
        return false;
    PUSH(diff->differences, difference);
    return true;
}

static void try_functions(struct search *search)
{
    struct function {
        struct amounts amounts;
        uint32_t largest;
        bool has_changed;
    };
    struct diff *diff = search->diff;
    const struct call_tree *tree = &diff->alignment.tree;
    struct function *functions = NEW(struct function, tree->strings.texts.count);
    for (uint32_t path = 1; path < tree->paths.count; path++) {
        struct function *function = &functions[tree->paths.at[path].frame.name];
        add_amounts(&function->amounts, &search->rest[path]);
        if (size_of(diff, &search->rest[path]) > size_of(diff, &search->rest[function->largest]))
            function->largest = path;
    }
    for (struct function *at = functions; at < functions + tree->strings.texts.count; at++)
        at->has_changed =
            at->largest && stands_out(search, EXTENT_FUNCTION, at->largest, &at->amounts);
    for (uint32_t path = 1; path < tree->paths.count; path++)
        if (functions[tree->paths.at[path].frame.name].has_changed) {
            diff->has_changed[path] = true;
            search->rest[path] = (struct amounts){0};
        }
    heap_free(functions);
}

/* `largest` has, by path, the callee that has changed most; or PATH_ROOT if none has a part. */
static void narrow_down(struct search *search, struct difference *difference,
                        const uint32_t *largest)
{
    struct diff *diff = search->diff;
    double whole = difference->change;
    for (uint32_t path = largest[difference->path]; path != PATH_ROOT; path = largest[path]) {
        enum extent extent = largest[path] == PATH_ROOT ? EXTENT_PATH : EXTENT_SUBTREE;
        struct difference part = difference_of(diff, extent, path, &search->rest[path]);
        if (part.change / whole < least_share_of_subtree ||
            fabs(part.change) < least_errors_in_subtree * part.error)
            return;
        *difference = part;
        diff->has_changed[path] |= extent == EXTENT_PATH;
    }
}

/* Calls that may wait would bring their own kind of noise into their callers' times. */
static void try_subtrees(struct search *search)
{
    struct diff *diff = search->diff;
    const struct call_tree *tree = &diff->alignment.tree;
    uint32_t *largest = NEW(uint32_t, tree->paths.count);
    for (uint32_t path = tree->paths.count; path-- > 1;) {
        const struct amounts *rest = &search->rest[path];
        uint32_t parent = tree->paths.at[path].parent;
        if (diff->is_time && role_at(diff, path) != ROLE_NONE)
            continue;
        if (stands_out(search, EXTENT_SUBTREE, path, rest)) {
            narrow_down(search, &LAST(diff->differences), largest);
            continue;
        }
        add_amounts(&search->rest[parent], rest);
        if (size_of(diff, rest) > 0 &&
            (largest[parent] == PATH_ROOT ||
             fabs(amounts_change(diff, rest)) >
                 fabs(amounts_change(diff, &search->rest[largest[parent]]))))
            largest[parent] = path;
    }
    heap_free(largest);
}

/* How many values are large enough to be tried. */
static double count_trials(const struct search *search)
{
    const struct diff *diff = search->diff;
    const struct call_tree *tree = &diff->alignment.tree;
    double *totals = NEW(double, tree->paths.count), trials = 1;
    double least =
        fmax(diff->options.least_share * search->whole, 9 * diff->runs[AFTER].per_sample);
    for (uint32_t path = tree->paths.count; path-- > 1;) {
        double own = size_of(diff, &search->rest[path]);
        trials += (own > least) + (totals[path] > 0 && own + totals[path] > least);
        totals[tree->paths.at[path].parent] += own + totals[path];
    }
    heap_free(totals);
    return trials;
}

static int by_rank(const void *left, const void *right)
{
    const struct difference *a = left, *b = right;
    return a->is_waiting != b->is_waiting       ? COMPARE(a->is_waiting, b->is_waiting)
           : fabs(a->change) != fabs(b->change) ? COMPARE(fabs(b->change), fabs(a->change))
                                                : COMPARE(a->path, b->path);
}

void differences_find(struct diff *diff)
{
    size_t paths = diff->alignment.tree.paths.count;
    struct search search = {diff, NEW(struct amounts, paths), .whole = size_of(diff, &diff->total)};
    diff->has_changed = NEW(bool, paths);
    for (uint32_t path = 1; path < paths; path++)
        add_amounts(&search.rest[diff->owners[path]], &diff->amounts[path]);
    search.least_errors = sqrt(2 * log(count_trials(&search) / (2 * false_alarms)));
    for (uint32_t path = 1; path < paths; path++) {
        diff->has_changed[path] = stands_out(&search, EXTENT_PATH, path, &search.rest[path]);
        if (diff->has_changed[path])
            search.rest[path] = (struct amounts){0};
    }
    try_functions(&search);
    try_subtrees(&search);
    for (uint32_t path = 1; path < paths; path++)
        diff->has_changed[path] = diff->has_changed[diff->owners[path]];
    SORT(diff->differences, by_rank);
    heap_free(search.rest);
}
