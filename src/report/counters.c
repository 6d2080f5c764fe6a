/* The summary's list of counters: each one's total and the functions that have most of it, and then
 * the ratios that follow from them. */
#include "report/ratios.h"
#include "report/summary.h"
#include "report/words.h"

enum { MOST_FUNCTIONS = 3, MOST_FUNCTIONS_OF_RATIO = 5, MOST_COUNTERS = 20 };
static const double least_share = 0.05;

struct function_total {
    struct subject subject; /* with the line that has most */
    double value, most_on_one_path;
};

struct counter_totals {
    TABLE(struct function_total) functions; /* by name and module */
    double sum;
};

static struct function_total *function_of(struct counter_totals *totals,
                                          const struct call_tree *tree, struct subject subject)
{
    struct frame frame = tree->paths.at[subject.path].frame;
    return ENTRY(totals->functions, frame.name, frame.module);
}

static struct counter_totals *add_up(const struct profile *profile)
{
    const struct trace *trace = profile->trace;
    struct counter_totals *all = NEW(struct counter_totals, trace->counters.count);
    struct subject *subjects = subjects_find(trace);
    EACH (row, profile->rows) {
        if (row->metric < METRIC_FIRST_COUNTER)
            continue;
        struct counter_totals *totals = &all[row->metric - METRIC_FIRST_COUNTER];
        struct function_total *function = function_of(totals, &trace->tree, subjects[row->path]);
        totals->sum += row->value;
        function->value += row->value;
        if (row->value > function->most_on_one_path)
            *function = (struct function_total){subjects[row->path], function->value, row->value};
    }
    heap_free(subjects);
    return all;
}

static int most_first(const void *left, const void *right)
{
    const struct function_total *a = left, *b = right;
    return a->value != b->value ? COMPARE(b->value, a->value)
                                : COMPARE(a->subject.path, b->subject.path);
}

typedef ARRAY(struct function_total) function_array;

static function_array leaders_of(const struct counter_totals *totals, size_t most)
{
    function_array leaders = {0};
    EACH (function, totals->functions.values)
        if (function->value > 0 && function->value >= least_share * totals->sum)
            PUSH(leaders, *function);
    SORT(leaders, most_first);
    leaders.count = smaller(leaders.count, most);
    return leaders;
}

static void print_function(FILE *out, const struct call_tree *tree, const char *figure,
                           struct subject subject)
{
    char *where = words_whereabouts(tree, subject);
    fprintf(out, "%10s  %s%s%s\n", figure, words_plain(call_tree_name(tree, subject.path)),
            *where ? "  " : "", where);
}

static void print_ratio(FILE *out, const struct call_tree *tree, const struct ratio *ratio,
                        struct counter_totals *above, const struct counter_totals *below)
{
    fprintf(out, "  %s: %s  (%s)\n", ratio->name, words_ratio(ratio, above->sum, below->sum),
            ratio->meaning);
    function_array leaders = leaders_of(below, MOST_FUNCTIONS_OF_RATIO);
    EACH (leader, leaders) {
        double value = function_of(above, tree, leader->subject)->value;
        print_function(out, tree, words_ratio(ratio, value, leader->value), leader->subject);
    }
}

/* Levels do not add up, and software-defined events have a list of their own. */
static bool is_listed(const struct counter *counter)
{
    return counter->kind != COUNTER_GAUGE && !counter->sde;
}

void print_counters(FILE *out, const struct profile *profile)
{
    const struct trace *trace = profile->trace;
    if (!trace->counters.count)
        return;
    struct counter_totals *all = add_up(profile);
    size_t listed = 0;
    for (size_t i = 0; i < trace->counters.count; i++) {
        const struct counter *counter = &trace->counters.at[i];
        if (!is_listed(counter) || listed++ >= MOST_COUNTERS)
            continue;
        bool has_unit = *counter->unit && strcmp(counter->unit, "#") != 0;
        fprintf(out, "%s  %s: %s%s%s\n", listed == 1 ? "\nCounters\n" : "",
                words_plain(counter->name), words_count(all[i].sum), has_unit ? " " : "",
                has_unit ? words_plain(counter->unit) : "");
        function_array leaders = leaders_of(&all[i], MOST_FUNCTIONS);
        EACH (leader, leaders)
            print_function(out, &trace->tree, words_share(leader->value, all[i].sum),
                           leader->subject);
    }
    run_ratio_array allowed = run_ratios(trace);
    EACH (found, allowed)
        if (all[found->below - METRIC_FIRST_COUNTER].sum > 0)
            print_ratio(out, &trace->tree, found->ratio, &all[found->above - METRIC_FIRST_COUNTER],
                        &all[found->below - METRIC_FIRST_COUNTER]);
    if (listed > MOST_COUNTERS)
        fprintf(out, "  and %zu more; 'nacre report --metric list RUN' names them all\n",
                listed - MOST_COUNTERS);
}
