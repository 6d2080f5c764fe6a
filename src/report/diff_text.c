/* A comparison for people, as a table, and as JSON. */
#include "report/diff.h"

#include "report/json_text.h"
#include "report/summary.h"
#include "report/view.h"
#include "report/words.h"

#include <math.h>

enum { MOST_LISTED = 15, CALLERS_SHOWN = 2 };

static const char *const scalings[] = {NULL, "strong", "weak"};

/* Where a difference lies in the source: its line that has most, in the later run if it has any. */
struct whereabouts {
    const struct call_tree *tree;
    struct frame frame;
};

static struct whereabouts whereabouts_of(const struct diff *diff, uint32_t common)
{
    struct whereabouts found = {.tree = &diff->alignment.tree};
    for (int side = AFTER; side >= BEFORE && !found.frame.line; side--) {
        const struct call_tree *tree = &diff->runs[side].profile->trace->tree;
        sum_table lines = {0};
        double most = -1;
        const uint32_t *path_of = diff->alignment.path_of[side];
        for (uint32_t path = 1; path < tree->paths.count; path++) {
            if (diff->owners[path_of[path]] != common)
                continue;
            uint32_t owner = path;
            while (owner != PATH_ROOT && path_of[owner] != common)
                owner = tree->paths.at[owner].parent;
            struct frame frame = tree->paths.at[owner].frame;
            if (!frame.line || diff->alignment.is_folded[side][owner])
                continue;
            double sum = *ENTRY(lines, frame.file, frame.line) += diff->runs[side].values[path];
            if (sum > most) {
                most = sum;
                found = (struct whereabouts){tree, frame};
            }
        }
        TABLE_RELEASE(lines);
    }
    return found;
}

static const char *words_signed(enum unit unit, double value)
{
    return heap_printf("%c%s", value < 0 ? '-' : '+', words_value(unit, fabs(value)));
}

static const char *words_percent(double expected, double measured)
{
    if (expected == 0 || measured == 0)
        return expected == 0 ? "new" : "gone";
    if (measured / expected >= 10)
        return measured / expected < 999.5 ? heap_printf("x%.0f", measured / expected) : ">x999";
    return heap_printf("%c%s", measured < expected ? '-' : '+',
                       words_share(fabs(measured - expected), fabs(expected)));
}

const char *words_verdict(const struct diff *diff)
{
    double expected = diff_expected(diff), measured = diff_measured(diff);
    const char *subject =
        diff->is_time ? "the run takes" : heap_printf("%s is", words_plain(diff->metric.name));
    const char *more = diff->is_time ? "longer" : "higher";
    const char *less = diff->is_time ? "less time" : "lower";
    bool scales = diff->options.scaling != SCALING_NONE;
    if (fabs(measured - expected) <= 0.0005 * fabs(expected))
        return heap_printf("%s %s%s", subject, diff->is_time ? "as long" : "the same",
                           scales ? " as with perfect scaling" : "");
    if (expected == 0)
        return heap_printf("%s no longer zero", subject);
    return heap_printf(
        "%s %s %s%s", subject, words_share(fabs(measured - expected), fabs(expected)),
        measured > expected ? more : less, scales ? " than with perfect scaling" : "");
}

static void print_verdict(FILE *out, const struct diff *diff)
{
    const struct diff_run *runs = diff->runs;
    enum unit unit = diff->metric.unit;
    enum scaling scaling = diff->options.scaling;
    double expected = diff_expected(diff), measured = diff_measured(diff);
    if (scaling != SCALING_NONE) {
        bool are_ranks = runs[BEFORE].size == larger(1, runs[BEFORE].profile->trace->rank_count) &&
                         runs[AFTER].size == larger(1, runs[AFTER].profile->trace->rank_count);
        fprintf(out, "From %s to %s %s, in %s scaling%s.\n", words_count(runs[BEFORE].size),
                words_count(runs[AFTER].size), are_ranks ? "ranks" : "threads", scalings[scaling],
                diff->is_guessed ? " (guessed from the computation; see --scaling)" : "");
    }
    fprintf(out, "Now %s: %s, against %s.\n", words_verdict(diff), words_value(unit, measured),
            words_value(unit, expected));
    if (scaling != SCALING_NONE && diff->is_time && measured > 0)
        fprintf(out, "Scaling efficiency %s.\n", words_share(expected, measured));
}

static void tell_verdict(FILE *out, const void *diff)
{
    print_verdict(out, diff);
    if (!((const struct diff *)diff)->differences.count)
        fputs("No change stands out from the noise.\n", out);
}

static void tell_headline(FILE *out, const void *context)
{
    const struct diff_run *run = context;
    print_headline(out, run->profile, &run->overview);
}

static const char *words_where(const struct diff *diff, const struct difference *difference)
{
    const struct call_tree *tree = &diff->alignment.tree;
    struct whereabouts where = whereabouts_of(diff, difference->path);
    const char *words =
        where.frame.line && difference->extent != EXTENT_SUBTREE
            ? heap_printf("  %s", words_plain(words_position(where.tree, where.frame)))
            : "";
    if (difference->extent == EXTENT_FUNCTION)
        return heap_printf("%s  %s", words,
                           diff->options.by_line ? "over several lines or callers"
                                                 : "from several callers");
    uint32_t caller = tree->paths.at[difference->path].parent;
    for (int i = 0; i < CALLERS_SHOWN && caller != PATH_ROOT;
         i++, caller = tree->paths.at[caller].parent)
        words = heap_printf("%s%s from %s", words, i ? "," : "",
                            words_plain(call_tree_name(tree, caller)));
    return words;
}

static struct page_change words_change(const struct diff *diff, const struct difference *difference)
{
    enum unit unit = diff->metric.unit;
    double expected = diff->growth * difference->amounts.values[BEFORE];
    double measured = difference->amounts.values[AFTER];
    const char *table = difference->is_waiting                  ? "Waiting"
                        : diff->options.scaling != SCALING_NONE ? "What does not scale"
                                                                : "What changed";
    bool are_several = diff->runs[AFTER].profile->locations.count > 1;
    return (struct page_change){
        difference->path,
        heap_printf("%s%s", table, are_several ? ", over all ranks and threads" : ""),
        heap_printf("%s%s", difference->extent == EXTENT_SUBTREE ? "spread under " : "",
                    words_plain(call_tree_name(&diff->alignment.tree, difference->path))),
        words_where(diff, difference),
        words_signed(unit, difference->change),
        words_percent(expected, measured),
        words_value(unit, expected),
        words_value(unit, measured),
        difference->change};
}

struct page_comparison diff_in_words(const struct diff *diff)
{
    bool scales = diff->options.scaling != SCALING_NONE;
    struct page_comparison words = {{page_capture(tell_headline, &diff->runs[BEFORE]),
                                     page_capture(tell_headline, &diff->runs[AFTER])},
                                    page_capture(tell_verdict, diff),
                                    .columns = {scales ? "loss" : "change",
                                                scales ? "expected" : "before",
                                                scales ? "measured" : "after"}};
    size_t counts[2] = {0};
    EACH (difference, diff->differences)
        if (counts[difference->is_waiting]++ < MOST_LISTED)
            PUSH(words.changes, words_change(diff, difference));
    if (words.changes.count < diff->differences.count)
        PUSH(words.notes, heap_printf("There are %zu more, which --json lists.",
                                      diff->differences.count - words.changes.count));
    EACH (note, diff->notes)
        PUSH(words.notes, *note);
    return words;
}

void diff_print(FILE *out, const struct diff *diff)
{
    struct page_comparison words = diff_in_words(diff);
    fprintf(out, "Before  %sAfter   %s\n%s", words.runs[BEFORE], words.runs[AFTER], words.verdict);
    EACH (at, words.changes) {
        if (at == words.changes.at || strcmp(at->table, at[-1].table) != 0)
            fprintf(out, "\n%s\n%12s %6s %11s %11s\n", at->table, words.columns[0], "",
                    words.columns[1], words.columns[2]);
        fprintf(out, "%12s %6s %11s %11s  %s%s\n", at->change, at->percent, at->before, at->after,
                at->what, at->where);
    }
    struct overview notes = {0};
    EACH (note, words.notes)
        PUSH(notes.notes, *note);
    print_notes(out, &notes);
}

static int by_size(const void *left, const void *right)
{
    const struct difference *a = left, *b = right;
    return fabs(a->change) != fabs(b->change) ? COMPARE(fabs(b->change), fabs(a->change))
                                              : COMPARE(a->path, b->path);
}

void diff_print_tsv(FILE *out, const struct diff *diff)
{
    ARRAY(struct difference) all = {0};
    for (uint32_t path = 1; path < diff->alignment.tree.paths.count; path++)
        if (diff->amounts[path].values[BEFORE] != 0 || diff->amounts[path].values[AFTER] != 0)
            PUSH(all, difference_at(diff, path));
    SORT(all, by_size);
    struct view view;
    view_start(&view, &diff->alignment.tree, VIEW_TOP_DOWN, diff->options.by_line);
    int digits = digits_of(diff->metric.unit);
    packet text = {0};
    fputs("callpath\tbefore\tafter\tchange\terror\tsignificant\n", out);
    EACH (row, all) {
        text.count = 0;
        view_append_path(&view, view_node(&view, row->path), &text);
        pack_text(&text, "");
        fprintf(out, "%s\t%.*g\t%.*g\t%.*g\t%.3g\t%d\n", (const char *)text.at, digits,
                row->amounts.values[BEFORE], digits, row->amounts.values[AFTER], digits,
                row->change, row->error, diff->has_changed[row->path]);
    }
}

static json_t *difference_json(const struct diff *diff, const struct difference *difference)
{
    static const char *const extents[] = {"path", "function", "subtree"};
    const struct call_tree *tree = &diff->alignment.tree;
    json_t *frames = json_array();
    for (uint32_t path = difference->path; path != PATH_ROOT; path = tree->paths.at[path].parent)
        json_array_insert_new(frames, 0, text(call_tree_name(tree, path)));
    struct whereabouts where = whereabouts_of(diff, difference->path);
    uint32_t line = where.frame.line;
    return json_pack("{so so so so ss sb sf sf sf sf}", "function",
                     text(call_tree_name(tree, difference->path)), "file",
                     line ? text(call_tree_text(where.tree, where.frame.file)) : json_null(),
                     "line", line ? json_integer(line) : json_null(), "path", frames, "extent",
                     extents[difference->extent], "waiting", difference->is_waiting, "before",
                     difference->amounts.values[BEFORE], "after", difference->amounts.values[AFTER],
                     "change", difference->change, "error", difference->error);
}

static json_t *run_json(const struct diff *diff, enum side side)
{
    const struct diff_run *run = &diff->runs[side];
    return json_pack("{so so sI sI sf sf}", "run", text(run->profile->trace->source), "program",
                     text(run->overview.program), "ranks",
                     (json_int_t)run->profile->trace->rank_count, "size", (json_int_t)run->size,
                     "seconds", run->overview.seconds, "total", diff->total.values[side]);
}

void diff_print_json(FILE *out, const struct diff *diff)
{
    json_t *changes = json_array(), *notes = json_array();
    EACH (difference, diff->differences)
        json_array_append_new(changes, difference_json(diff, difference));
    EACH (note, diff->notes)
        json_array_append_new(notes, text(*note));
    double expected = diff_expected(diff), measured = diff_measured(diff);
    json_print(out,
               json_pack("{so so so ss? sf sf so so so}", "metric", text(diff->metric.name),
                         "before", run_json(diff, BEFORE), "after", run_json(diff, AFTER),
                         "scaling", scalings[diff->options.scaling], "expected", expected,
                         "measured", measured, "percent",
                         expected != 0 ? json_real(100 * (measured / expected - 1)) : json_null(),
                         "changes", changes, "notes", notes));
}
