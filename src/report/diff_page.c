/* A comparison as a page: the common call tree, with the change and both runs' values as metrics.
 */
#include "report/diff.h"

#include "report/words.h"

#include <math.h>

enum column { COLUMN_CHANGE, COLUMN_LISTED, COLUMN_BEFORE, COLUMN_AFTER };

static void add_metric(struct page *page, const struct diff *diff, const char *name,
                       const char *meaning)
{
    const struct trace *trace = diff->runs[AFTER].profile->trace;
    enum metric metric = diff->options.metrics[AFTER];
    struct metric_facts facts = {name, diff->metric.unit, METRIC_NONE,
                                 heap_printf("%s, %s", diff->metric.name, meaning)};
    PUSH(page->metrics,
         (struct page_metric){facts, metric >= METRIC_FIRST_COUNTER
                                         ? trace->counters.at[metric - METRIC_FIRST_COUNTER].unit
                                         : NULL});
}

static void add_metrics(struct page *page, const struct diff *diff)
{
    bool scales = diff->options.scaling != SCALING_NONE;
    const char *before = diff->runs[BEFORE].profile->trace->source;
    add_metric(page, diff, scales ? "scaling_loss" : "change",
               scales ? "measured less expected" : "after less before");
    add_metric(page, diff, "beyond_noise", "the change where it stands out from the noise");
    add_metric(page, diff, scales ? "expected" : "before",
               heap_printf(scales ? "from %s, with perfect scaling" : "in %s", before));
    add_metric(page, diff, scales ? "measured" : "after",
               heap_printf("in %s", diff->runs[AFTER].profile->trace->source));
}

/* Processes are told apart only if both runs have the same. */
static bool add_locations(struct page *page, const struct diff *diff)
{
    const struct trace *before = diff->runs[BEFORE].profile->trace;
    const struct trace *after = diff->runs[AFTER].profile->trace;
    if (before->processes.count != after->processes.count ||
        before->rank_count != after->rank_count) {
        PUSH(page->locations, (struct page_location){.process_name = "all ranks"});
        return false;
    }
    EACH (process, after->processes)
        PUSH(page->locations,
             (struct page_location){process->id, 0, words_processes(after, &process->id, 1),
                                    process->host, false});
    return true;
}

static void add_row(struct page *page, enum column column, struct key key, double value)
{
    if (value != 0)
        PUSH(page->rows, (struct row){(enum metric)column, key.b, key.a, 0, value});
}

static void add_rows(struct page *page, const struct diff *diff, const struct alignment *lined,
                     bool by_process)
{
    bool *has_changed = NEW(bool, lined->tree.paths.count);
    TABLE(struct amounts) cells = {0}; /* by process and common path */
    for (enum side side = BEFORE; side < SIDES; side++) {
        const struct profile *profile = diff->runs[side].profile;
        for (size_t path = 1; path < profile->trace->tree.paths.count; path++)
            has_changed[lined->path_of[side][path]] =
                diff->has_changed[diff->alignment.path_of[side][path]];
        size_t location = 0;
        EACH (row, profile->rows)
            if (row->metric == diff->options.metrics[side] &&
                !diff_leaves_out(profile, row, &location))
                ENTRY(cells, by_process ? row->process : 0, lined->path_of[side][row->path])
                    ->values[side] += row->value;
    }
    EACH (cell, cells.values) {
        struct key key = KEY_OF(cells, cell);
        double change = amounts_change(diff, cell);
        add_row(page, COLUMN_CHANGE, key, change);
        add_row(page, COLUMN_LISTED, key, has_changed[key.b] ? change : 0);
        add_row(page, COLUMN_BEFORE, key, diff->growth * cell->values[BEFORE]);
        add_row(page, COLUMN_AFTER, key, cell->values[AFTER]);
    }
    SORT_BY(page->rows, process);
    TABLE_RELEASE(cells);
}

/* One of the lines of a common path: the one that changed most. */
static uint32_t line_of(const struct diff *diff, const struct alignment *lined, uint32_t common)
{
    sum_table changes = {0};
    for (enum side side = BEFORE; side < SIDES; side++)
        for (size_t path = 1; path < diff->runs[side].profile->trace->tree.paths.count; path++)
            if (diff->alignment.path_of[side][path] == common)
                *ENTRY(changes, lined->path_of[side][path], 0) +=
                    (side == AFTER ? 1 : -diff->growth) * diff->runs[side].values[path];
    uint32_t found = PATH_ROOT;
    double most = -1;
    EACH (change, changes.values)
        if (fabs(*change) > most) {
            most = fabs(*change);
            found = KEY_OF(changes, change).a;
        }
    TABLE_RELEASE(changes);
    return found;
}

void diff_write_page(const char *path, const struct diff *diff, bool has_source, FILE *log)
{
    struct alignment lined = diff->options.by_line ? diff->alignment : diff_lines(diff);
    struct page_comparison words = diff_in_words(diff);
    EACH (change, words.changes)
        change->path = line_of(diff, &lined, change->path);
    struct page page = {heap_printf("%s against %s", diff->runs[AFTER].profile->trace->source,
                                    diff->runs[BEFORE].profile->trace->source),
                        &lined.tree, .comparison = &words};
    page.first_view = heap_printf("columns=%d,%d%s", COLUMN_BEFORE, COLUMN_AFTER,
                                  diff->options.by_line ? "&lines=1" : "");
    page.source_run = has_source ? diff->runs[AFTER].profile->trace->source : NULL;
    add_metrics(&page, diff);
    add_rows(&page, diff, &lined, add_locations(&page, diff));
    page_write(path, &page, log);
}
