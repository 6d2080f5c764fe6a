#include "report/loops.h"

#include "report/view.h"
#include "report/words.h"

#include <inttypes.h>

char *words_loop_position(const struct call_tree *tree, uint32_t loop)
{
    struct loop facts = tree->loops.at[loop];
    return facts.line ? words_position(tree, (struct frame){.file = facts.file, .line = facts.line})
                      : heap_printf("0x%" PRIx64, facts.address);
}

uint32_t path_in_loop(const struct call_tree *tree, uint32_t path)
{
    const struct path *paths = tree->paths.at;
    while (paths[path].frame.loop == NO_LOOP && paths[path].frame.kind == FRAME_INLINED)
        path = paths[path].parent;
    return paths[path].frame.loop == NO_LOOP ? PATH_ROOT : path;
}

struct loop_sum {
    uint32_t label, counted_for;
    double self, total;
};

static int by_total(const void *left, const void *right)
{
    const struct loop_sum *a = left, *b = right;
    return a->total != b->total ? COMPARE(b->total, a->total) : COMPARE(a->label, b->label);
}

void print_loops(FILE *out, const struct call_tree *tree, const double *values, enum unit unit,
                 double least)
{
    const struct path *paths = tree->paths.at;
    struct view view;
    view_start(&view, tree, VIEW_FLAT, true);
    TABLE(struct loop_sum) sums = {0};
    double all = 0;
    for (uint32_t path = 1; path < tree->paths.count; path++) {
        all += values[path];
        uint32_t innermost = path_in_loop(tree, path);
        for (uint32_t up = path; values[path] != 0 && up != PATH_ROOT; up = paths[up].parent)
            for (uint32_t loop = paths[up].frame.loop; loop; loop = tree->loops.at[loop].parent) {
                uint32_t label = view_loop_label(&view, up, loop);
                struct loop_sum *sum = ENTRY(sums, label, 0);
                sum->self += up == innermost && loop == paths[up].frame.loop ? values[path] : 0;
                sum->total += sum->counted_for != path ? values[path] : 0;
                sum->label = label;
                sum->counted_for = path;
            }
    }
    SORT(sums.values, by_total);
    EACH (sum, sums.values) {
        if (sum->total <= 0 || sum->total < least)
            break;
        if (sum == sums.values.at)
            fprintf(out, "\n%13s %6s %13s  loop\n", "total", "", "self");
        fprintf(out, "%13s %5.1f%% %13s  %s\n", words_value(unit, sum->total),
                100 * sum->total / all, sum->self != 0 ? words_value(unit, sum->self) : "",
                words_plain(view.labels.at[sum->label].text));
    }
    TABLE_RELEASE(sums);
}
