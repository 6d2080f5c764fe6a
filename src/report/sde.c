#include "report/sde.h"

#include "report/words.h"

#include <math.h>

enum { MOST_SHOWN = 24, WIDEST_NAME = 44, TOTAL_WIDTH = 18, MOST_LETTERS = 26, BAR_COUNT = 8 };

static const char title[] = "Software-defined events";

/* Where one counter gains, by the names of a function and its caller. */
struct spot {
    double amount, greatest;
    uint32_t path; /* that of the greatest row */
};

struct spots {
    double whole;
    struct spot best;
};

static struct spots *find_spots(const struct profile *profile)
{
    const struct trace *trace = profile->trace;
    const struct call_tree *tree = &trace->tree;
    struct spots *spots = NEW(struct spots, trace->counters.count);
    TABLE(struct spot) table = {0};
    EACH (row, profile->rows) {
        uint32_t id = row->metric - METRIC_FIRST_COUNTER;
        if (row->metric < METRIC_FIRST_COUNTER || !trace->counters.at[id].sde ||
            trace->counters.at[id].kind == COUNTER_GAUGE)
            continue;
        double amount = fabs(row->value);
        spots[id].whole += amount;
        if (strcmp(call_tree_name(tree, row->path), NAME_OUTSIDE) == 0)
            continue;
        uint32_t caller = tree->paths.at[row->path].parent;
        struct spot *spot =
            ENTRY(table, id,
                  pair(tree->paths.at[row->path].frame.name, tree->paths.at[caller].frame.name));
        spot->amount += amount;
        if (amount > spot->greatest)
            *spot = (struct spot){spot->amount, amount, row->path};
        if (spot->amount > spots[id].best.amount)
            spots[id].best = *spot;
    }
    TABLE_RELEASE(table);
    return spots;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct sde_view *)a)->counter->name,
                  ((const struct sde_view *)b)->counter->name);
}

/* A recorder's other counters follow it, unless a log is damaged. */
static const struct sde_summary *companion(const struct profile *profile,
                                           const struct sde_summary *values, int step,
                                           const char *suffix)
{
    const struct counter *counters = profile->trace->counters.at;
    if (counters[values->counter].sde->form != SDE_VALUES ||
        step >= profile->sde.events.at + profile->sde.events.count - values)
        return NULL;
    const char *name = counters[values->counter].name, *other = counters[values[step].counter].name;
    return strncmp(other, name, strlen(name)) == 0 && strcmp(other + strlen(name), suffix) == 0
               ? values + step
               : NULL;
}

sde_view_array sde_views(const struct profile *profile)
{
    sde_view_array views = {0};
    if (!profile->sde.events.count)
        return views;
    struct spots *spots = find_spots(profile);
    EACH (summary, profile->sde.events) {
        if (views.count && (summary == LAST(views).count || summary == LAST(views).sum))
            continue;
        struct sde_view view = {&profile->trace->counters.at[summary->counter], summary,
                                companion(profile, summary, SDE_COUNT_AFTER_VALUES, ":CNT"),
                                .sum = companion(profile, summary, SDE_SUM_AFTER_VALUES, ":SUM")};
        const struct spots *own = &spots[(view.count ? view.count : summary)->counter];
        view.path = own->best.path;
        view.share = own->whole > 0 ? own->best.amount / own->whole : 0;
        PUSH(views, view);
    }
    heap_free(spots);
    SORT(views, by_name);
    return views;
}

/* Gains stand on zero, and levels on their lowest. */
static void print_course(FILE *out, const double *course, bool is_gauge)
{
    static const char *const bars[BAR_COUNT] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    double low = is_gauge ? INFINITY : 0, high = -low;
    int end = 0;
    for (int bin = 0; bin < SDE_BINS; bin++)
        if (isfinite(course[bin]) && (is_gauge || course[bin] != 0)) {
            low = fmin(low, course[bin]);
            high = fmax(high, course[bin]);
            end = bin + 1;
        }
    /* A mean of equal values can differ from them in its last bits. */
    double half_range = high / 2 - low / 2;
    bool is_flat = !(half_range > 0.5e-9 * fabs(high));
    for (int bin = 0; bin < end; bin++) {
        double height = is_flat ? 0.5 : (course[bin] / 2 - low / 2) / half_range;
        bool is_blank = !isfinite(course[bin]) || (!is_gauge && course[bin] == 0);
        fprintf(out, "%s%s", bin ? "" : "   ",
                is_blank ? " " : bars[(size_t)(height * (BAR_COUNT - 0.01))]);
    }
    fputc('\n', out);
}

static const char *words_total(const struct sde_view *view)
{
    if (view->count)
        return words_counted(view->count->total, "value", "values");
    if (view->counter->kind != COUNTER_GAUGE)
        return words_number(view->summary->total);
    return view->summary->is_seen ? heap_printf("ends at %s", words_number(view->summary->total))
                                  : "never read";
}

static void print_distribution(FILE *out, const struct sde_view *view)
{
    const struct sde_summary *summary = view->summary;
    const double *quantiles = summary->quantiles;
    if (view->counter->kind != COUNTER_GAUGE || !summary->is_seen ||
        (!view->count && quantiles[0] == quantiles[SDE_QUANTILES - 1]))
        return;
    fprintf(out, "      min %s   quartiles %s%s  %s  %s   max %s", words_number(quantiles[0]),
            summary->is_estimate ? "about " : "", words_number(quantiles[1]),
            words_number(quantiles[2]), words_number(quantiles[3]), words_number(quantiles[4]));
    /* Values of which the sum has seen nothing have made it overflow, or else add up to 0. */
    if (view->sum && (view->sum->is_seen || (quantiles[0] <= 0 && quantiles[4] >= 0)))
        fprintf(out, "   sum %s", words_number(view->sum->total));
    fputc('\n', out);
}

static const char *short_name(const struct sde_view *view)
{
    return words_plain(view->counter->name + strlen(SDE_PREFIX));
}

static void print_event(FILE *out, const struct call_tree *tree, const struct sde_view *view,
                        int width)
{
    const char *name = short_name(view);
    if ((int)strlen(name) > width) {
        fprintf(out, "  %s\n", name);
        name = "";
    }
    fprintf(out, "  %-*s%*s", width, name, TOTAL_WIDTH, words_total(view));
    bool shows_count = view->count && !view->summary->is_seen;
    print_course(out, (shows_count ? view->count : view->summary)->course,
                 !shows_count && view->counter->kind == COUNTER_GAUGE);
    print_distribution(out, view);
    if (view->path == PATH_ROOT)
        return;
    fprintf(out, "      %s in %s", words_share(view->share, 1), words_function(tree, view->path));
    uint32_t caller = tree->paths.at[view->path].parent;
    if (caller != PATH_ROOT)
        fprintf(out, ", from %s", words_function(tree, caller));
    fputc('\n', out);
}

/* A letter for each part of the run, under the events' courses. */
static void print_running(FILE *out, const struct profile *profile, int width)
{
    uint32_t names[MOST_LETTERS];
    char letters[SDE_BINS + 1] = "";
    int count = 0;
    for (int bin = 0; bin < SDE_BINS; bin++) {
        uint32_t name = profile->sde.running[bin];
        int letter = 0;
        while (letter < count && names[letter] != name)
            letter++;
        if (letter == count && name != NONE && count < MOST_LETTERS)
            names[count++] = name;
        letters[bin] = letter < count ? 'a' + letter : '.';
    }
    if (count == 0)
        return;
    fprintf(out, "  %-*s   %s", width + TOTAL_WIDTH, "Running meanwhile", letters);
    for (int letter = 0, column = 0; letter < count; letter++) {
        const char *name = words_plain(call_tree_text(&profile->trace->tree, names[letter]));
        if (letter == 0 || column + strlen(name) > 2 * WIDEST_NAME)
            column = fprintf(out, "\n   ");
        column += fprintf(out, "   %c %s", 'a' + letter, name);
    }
    fputc('\n', out);
}

static bool has_moved(const struct sde_view *view)
{
    return view->summary->is_seen || (view->count && view->count->is_seen);
}

void sde_print(FILE *out, const struct profile *profile)
{
    sde_view_array views = sde_views(profile), shown = {0};
    int width = sizeof title - 3;
    EACH (view, views)
        if (shown.count < MOST_SHOWN && (views.count <= MOST_SHOWN || has_moved(view))) {
            PUSH(shown, *view);
            width = larger(width, smaller(WIDEST_NAME, strlen(short_name(view))));
        }
    if (!views.count)
        return;
    fprintf(out, "\n%-*s%*s   over %s\n", width + 2, title, TOTAL_WIDTH, "total",
            words_seconds(SDE_BINS * profile->sde.bin_seconds));
    EACH (view, shown)
        print_event(out, &profile->trace->tree, view, width);
    if (shown.count < views.count)
        fprintf(out, "  and %s more, which --json lists\n",
                words_count((double)(views.count - shown.count)));
    print_running(out, profile, width);
}
