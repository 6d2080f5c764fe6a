/* A comparison as a page: the common call tree, with the change and both runs' values as metrics.
 */
#include "report/diff.h"

#include "report/html/page.h"
#include "report/words.h"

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

static void add_rows(struct page *page, const struct diff *diff, bool by_process)
{
    TABLE(struct amounts) cells = {0}; /* by process and common path */
    for (enum side side = BEFORE; side < SIDES; side++) {
        const struct profile *profile = diff->runs[side].profile;
        size_t location = 0;
        EACH (row, profile->rows)
            if (row->metric == diff->options.metrics[side] &&
                !diff_leaves_out(profile, row, &location))
                ENTRY(cells, by_process ? row->process : 0,
                      diff->alignment.path_of[side][row->path])
                    ->values[side] += row->value;
    }
    EACH (cell, cells.values) {
        struct key key = KEY_OF(cells, cell);
        double change = amounts_change(diff, cell);
        add_row(page, COLUMN_CHANGE, key, change);
        add_row(page, COLUMN_LISTED, key, diff->has_changed[key.b] ? change : 0);
        add_row(page, COLUMN_BEFORE, key, diff->growth * cell->values[BEFORE]);
        add_row(page, COLUMN_AFTER, key, cell->values[AFTER]);
    }
    SORT_BY(page->rows, process);
    TABLE_RELEASE(cells);
}

static void print_text(FILE *out, const void *diff)
{
    diff_print(out, diff);
}

void diff_write_page(const char *path, const struct diff *diff, FILE *log)
{
    struct page page = {heap_printf("%s against %s", diff->runs[AFTER].profile->trace->source,
                                    diff->runs[BEFORE].profile->trace->source),
                        &diff->alignment.tree, .text = page_capture(print_text, diff)};
    page.first_view = heap_printf("columns=%d,%d", COLUMN_BEFORE, COLUMN_AFTER);
    add_metrics(&page, diff);
    add_rows(&page, diff, add_locations(&page, diff));
    page_write(path, &page, log);
}
