/* One metric, summed over locations, as a top-down or bottom-up tree or a flat list. */
#include "report/loops.h"
#include "report/overview.h"
#include "report/view.h"
#include "report/words.h"

#include <stdlib.h>

enum { DEEPEST_INDENT = 40 };

struct column {
    double *self, *total; /* by node */
    size_t node_count;
    double *by_path;
    double sum;
};

struct table {
    struct view view;
    struct column weight; /* the metric, which orders the nodes and decides which are shown */
    struct column above;  /* what a ratio divides by it */
    const struct ratio *ratio;
    enum unit unit;
};

/* A function's total holds each path through it once, however often it recurs there. */
static void add_flat_totals(struct table *table, struct column *column)
{
    const double *by_path = column->by_path;
    const struct call_tree *tree = table->view.tree;
    uint32_t *counted_for = NEW(uint32_t, table->view.nodes.values.count);
    for (uint32_t path = 1; path < tree->paths.count; path++)
        for (uint32_t up = path; by_path[path] != 0 && up != PATH_ROOT;
             up = tree->paths.at[up].parent) {
            uint32_t node = view_node(&table->view, up);
            if (counted_for[node] != path)
                column->total[node] += by_path[path];
            counted_for[node] = path;
        }
    heap_free(counted_for);
}

/* Follows callers outward a level at a time, and only from entries that will be shown: every path's
 * whole chain would take memory that grows with the square of its depth. */
static void add_callers(struct table *table, struct column *column, double least)
{
    const double *by_path = column->by_path;
    struct climber {
        uint32_t path, node;
        double value;
    };
    const struct call_tree *tree = table->view.tree;
    ARRAY(struct climber) climbers = {0};
    ARRAY(double) totals = {0};
    for (uint32_t path = 1; path < tree->paths.count; path++)
        if (by_path[path] != 0)
            PUSH(climbers, (struct climber){path, 0, by_path[path]});
    do
        PUSH(totals, 0);
    while (totals.count < table->view.nodes.values.count);
    while (climbers.count) {
        EACH (climber, climbers) {
            uint32_t below = climber->node;
            climber->node = view_child(&table->view, below, climber->path);
            climber->path = tree->paths.at[climber->path].parent;
            while (climber->node >= totals.count)
                PUSH(totals, 0);
            for (uint32_t node = climber->node; node != below;
                 node = table->view.nodes.values.at[node].parent)
                totals.at[node] += climber->value;
        }
        column->self = column->total = totals.at;
        column->node_count = totals.count;
        size_t kept = 0;
        EACH (climber, climbers)
            if (climber->path != PATH_ROOT && climber->node < table->weight.node_count &&
                table->weight.total[climber->node] >= least)
                climbers.at[kept++] = *climber;
        climbers.count = kept;
    }
    column->self = column->total = totals.at;
}

/* The hottest lines are the program's, and not those of an intrinsic or a template that it uses. */
static void count_for_callers(const struct trace *trace, double *by_path)
{
    const struct path *paths = trace->tree.paths.at;
    struct subject *subjects = subjects_find(trace);
    for (uint32_t path = 1; path < trace->tree.paths.count; path++) {
        uint32_t line = subjects[path].path;
        if (line != path && paths[path].role == ROLE_NONE && paths[line].role == ROLE_NONE &&
            paths[line].frame.line) {
            by_path[line] += by_path[path];
            by_path[path] = 0;
        }
    }
    heap_free(subjects);
}

/* The weight comes first. */
static void fill(struct table *table, struct column *column, const struct profile *profile,
                 enum metric metric, double least_share)
{
    struct view *view = &table->view;
    size_t paths = view->tree->paths.count, location = 0;
    double *by_path = column->by_path = NEW(double, paths);
    EACH (row, profile->rows)
        if (row->metric == metric &&
            (metric != METRIC_TIME || !row_is_idle_helper(profile, row, &location)))
            by_path[row->path] += row->value;
    if (view->kind == VIEW_FLAT && view->lines)
        count_for_callers(profile->trace, by_path);
    for (uint32_t path = 1; path < paths; path++)
        column->sum += by_path[path];
    if (view->kind == VIEW_BOTTOM_UP) {
        add_callers(table, column, least_share * table->weight.sum);
        return;
    }
    for (uint32_t path = 1; path < paths; path++)
        if (by_path[path] != 0 || view->kind == VIEW_FLAT)
            view_node(view, path);

    size_t nodes = column->node_count = view->nodes.values.count;
    column->self = NEW(double, nodes);
    column->total = NEW(double, nodes);
    for (uint32_t path = 1; path < paths; path++)
        column->self[view->node_of[path]] += by_path[path];
    if (view->kind == VIEW_FLAT)
        add_flat_totals(table, column);
    else
        for (size_t node = nodes; node-- > 1;)
            column->total[view->nodes.values.at[node].parent] += column->total[node] +=
                column->self[node];
}

/* Children last first, so that they come off a stack in order. */
static int by_parent_lightest_first(const void *left, const void *right, void *context)
{
    const struct table *table = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const struct view_node *nodes = table->view.nodes.values.at;
    if (nodes[a].parent != nodes[b].parent)
        return COMPARE(nodes[a].parent, nodes[b].parent);
    const double *self = table->weight.self, *total = table->weight.total;
    if (table->view.kind == VIEW_FLAT && self[a] != self[b])
        return COMPARE(self[a], self[b]);
    return total[a] != total[b] ? COMPARE(total[a], total[b]) : COMPARE(b, a);
}

static double value_of(const struct column *column, uint32_t node, bool is_self)
{
    return is_self ? column->self[node] : column->total[node];
}

static const char *figure_of(const struct table *table, uint32_t node, bool is_self)
{
    double weight = value_of(&table->weight, node, is_self);
    return table->ratio ? words_ratio(table->ratio, value_of(&table->above, node, is_self), weight)
                        : words_value(table->unit, weight);
}

static void print_node(FILE *out, const struct table *table, uint32_t node, uint32_t depth)
{
    bool self_leads = table->view.kind == VIEW_FLAT;
    fprintf(out, "%13s %5.1f%%", figure_of(table, node, self_leads),
            100 * value_of(&table->weight, node, self_leads) / table->weight.sum);
    bool has_second = value_of(&table->weight, node, !self_leads) != 0;
    if (table->view.kind != VIEW_BOTTOM_UP)
        fprintf(out, " %13s", has_second ? figure_of(table, node, !self_leads) : "");
    fprintf(out, "  %*s", 2 * (int)smaller(depth, DEEPEST_INDENT), "");
    if (depth > DEEPEST_INDENT)
        fprintf(out, "[%u] ", depth);
    const struct label *label = &table->view.labels.at[table->view.nodes.values.at[node].label];
    if (table->view.kind == VIEW_BOTTOM_UP && depth)
        fputs(label->is_loop ? "inside " : "from ", out);
    fprintf(out, "%s\n", words_plain(label->text));
}

/* Returns how many nodes have a value too small to show. */
static size_t print_nodes(FILE *out, struct table *table, double least)
{
    const double *total = table->weight.total;
    size_t count = table->weight.node_count, hidden = 0;
    const struct view_node *nodes = table->view.nodes.values.at;
    id_array shown = {0}, stack = {0};
    for (uint32_t node = 1; node < count; node++) {
        if (total[node] > 0 && total[node] >= least)
            PUSH(shown, node);
        else
            hidden += total[node] > 0;
    }
    if (shown.count)
        qsort_r(shown.at, shown.count, sizeof *shown.at, by_parent_lightest_first, table);
    uint32_t *first_child = NEW(uint32_t, count), *depths = NEW(uint32_t, count);
    for (size_t i = shown.count; i-- > 0;)
        first_child[nodes[shown.at[i]].parent] = i;

    PUSH(stack, 0);
    while (stack.count) {
        uint32_t node = stack.at[--stack.count];
        if (node)
            print_node(out, table, node, depths[node] - 1);
        for (size_t i = first_child[node]; i < shown.count && nodes[shown.at[i]].parent == node;
             i++) {
            depths[shown.at[i]] = depths[node] + 1;
            PUSH(stack, shown.at[i]);
        }
    }
    return hidden;
}

void report_tree(FILE *out, const struct profile *profile, const struct report_options *options)
{
    enum metric id = options->metric == METRIC_NONE ? METRIC_TIME : options->metric;
    struct metric_facts facts = metric_of_trace(profile->trace, id), *metric = &facts;
    facts.name = words_plain(facts.name);
    facts.meaning = words_plain(facts.meaning);
    struct table table = {.ratio = options->ratio.ratio, .unit = metric->unit};
    view_start(&table.view, &profile->trace->tree, options->view, options->lines);
    table.view.loops = options->lines && options->view != VIEW_FLAT;
    fill(&table, &table.weight, profile, id, options->least_share);
    double sum = table.weight.sum;
    if (sum <= 0) {
        fprintf(out, "%s (%s) is zero throughout this run.\n", metric->name, metric->meaning);
        return;
    }
    if (table.ratio) {
        fill(&table, &table.above, profile, options->ratio.above, options->least_share);
        fprintf(out, "%s (%s): %s over all ranks and threads. The shares are of %s.\n\n",
                table.ratio->name, table.ratio->meaning,
                words_ratio(table.ratio, table.above.sum, sum), metric->name);
    } else {
        fprintf(out, "%s (%s): %s over all ranks and threads\n\n", metric->name, metric->meaning,
                words_value(metric->unit, sum));
    }
    if (options->view == VIEW_BOTTOM_UP)
        fprintf(out, "%13s %6s  function, and its callers\n", "self", "");
    else
        fprintf(out, "%13s %6s %13s  function\n", options->view == VIEW_FLAT ? "self" : "total", "",
                options->view == VIEW_FLAT ? "total" : "self");
    size_t hidden = print_nodes(out, &table, options->least_share * sum);
    if (options->lines && options->view == VIEW_FLAT && !table.ratio)
        print_loops(out, table.view.tree, table.weight.by_path, metric->unit,
                    options->least_share * sum);
    if (hidden)
        fprintf(out, "\nEntries under %g%% are left out; --min 0 shows all.\n",
                100 * options->least_share);
}
