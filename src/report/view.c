#include "report/view.h"

#include "report/loops.h"
#include "report/words.h"

#include <stdlib.h>

void view_start(struct view *view, const struct call_tree *tree, enum view_kind kind, bool lines)
{
    *view = (struct view){tree, kind, lines, .node_of = NEW(uint32_t, tree->paths.count)};
    (void)ENTRY(view->nodes, NONE, NONE);
}

/* Takes over the text, and returns 1 more than the label's number. */
static uint32_t add_label(struct view *view, char *text, struct frame frame, bool is_loop)
{
    uint32_t label = strings_intern(&view->texts, text) + 1;
    if (label > view->labels.count)
        PUSH(view->labels, (struct label){LAST(view->texts.texts), frame, is_loop});
    heap_free(text);
    return label;
}

uint32_t view_label(struct view *view, uint32_t path)
{
    struct frame frame = view->tree->paths.at[path].frame;
    if (!view->lines || frame.line == 0)
        frame = (struct frame){.name = frame.name};
    uint32_t *label = ENTRY(view->frame_labels, frame.name, pair(frame.file, frame.line));
    if (!*label) {
        const char *name = call_tree_text(view->tree, frame.name);
        char *position = words_position(view->tree, frame);
        char *text = *position ? heap_printf("%s (%s)", name, position) : heap_printf("%s", name);
        *label = add_label(view, text, frame, false);
        heap_free(position);
    }
    return *label - 1;
}

uint32_t view_loop_label(struct view *view, uint32_t path, uint32_t loop)
{
    struct loop facts = view->tree->loops.at[loop];
    struct frame frame = {view->tree->paths.at[path].frame.name, facts.file, .line = facts.line};
    uint32_t *label = ENTRY(view->loop_labels, frame.name, loop);
    if (!*label) {
        char *position = words_loop_position(view->tree, loop);
        *label = add_label(
            view, heap_printf("loop in %s (%s)", call_tree_text(view->tree, frame.name), position),
            frame, true);
        heap_free(position);
    }
    return *label - 1;
}

static uint32_t labelled_child(struct view *view, uint32_t parent, uint32_t label)
{
    struct view_node *node = ENTRY(view->nodes, parent, label);
    *node = (struct view_node){parent, label};
    return node - view->nodes.values.at;
}

uint32_t view_child(struct view *view, uint32_t parent, uint32_t path)
{
    uint32_t loop = view->loops ? view->tree->paths.at[path].frame.loop : NO_LOOP;
    if (loop == NO_LOOP)
        return labelled_child(view, parent, view_label(view, path));
    id_array labels = {0};
    PUSH(labels, view_label(view, path));
    for (; loop != NO_LOOP; loop = view->tree->loops.at[loop].parent)
        PUSH(labels, view_loop_label(view, path, loop));
    for (size_t i = 0; i < labels.count; i++)
        parent = labelled_child(view, parent,
                                labels.at[view->kind == VIEW_BOTTOM_UP ? i : labels.count - 1 - i]);
    RELEASE(labels);
    return parent;
}

uint32_t view_node(struct view *view, uint32_t path)
{
    const struct path *paths = view->tree->paths.at;
    uint32_t node = view->node_of[path];
    if (node || path == PATH_ROOT)
        return node;
    if (view->kind == VIEW_TOP_DOWN) {
        id_array unknown = {0};
        for (uint32_t up = path; up != PATH_ROOT && !(node = view->node_of[up]);
             up = paths[up].parent)
            PUSH(unknown, up);
        for (size_t i = unknown.count; i-- > 0;)
            node = view->node_of[unknown.at[i]] = view_child(view, node, unknown.at[i]);
        RELEASE(unknown);
        return node;
    }
    for (uint32_t up = path; up != PATH_ROOT && (!node || view->kind == VIEW_BOTTOM_UP);
         up = paths[up].parent)
        node = view_child(view, node, up);
    return view->node_of[path] = node;
}

void view_append_path(const struct view *view, uint32_t node, packet *out)
{
    id_array labels = {0};
    for (; node; node = view->nodes.values.at[node].parent)
        PUSH(labels, view->nodes.values.at[node].label);
    for (size_t i = labels.count; i-- > 0;) {
        append_escaped(out, view->labels.at[labels.at[i]].text);
        pack_bytes(out, ";", i > 0);
    }
    RELEASE(labels);
}

static int by_parent_and_text(const void *left, const void *right, void *context)
{
    const struct view *view = context;
    struct view_node a = view->nodes.values.at[*(const uint32_t *)left];
    struct view_node b = view->nodes.values.at[*(const uint32_t *)right];
    return a.parent != b.parent
               ? COMPARE(a.parent, b.parent)
               : strcmp(view->labels.at[a.label].text, view->labels.at[b.label].text);
}

uint32_t *view_places(struct view *view)
{
    size_t count = view->nodes.values.count;
    const struct view_node *nodes = view->nodes.values.at;
    uint32_t *sizes = NEW(uint32_t, count), *order = NEW(uint32_t, count);
    for (size_t node = count; node-- > 1;) {
        sizes[nodes[node].parent] += ++sizes[node];
        order[node] = node;
    }
    qsort_r(order + 1, count - 1, sizeof *order, by_parent_and_text, view);
    uint32_t *places = NEW(uint32_t, count);
    for (size_t i = 1; i < count; i++) {
        uint32_t parent = nodes[order[i]].parent, before = order[i - 1];
        bool follows_sibling = i > 1 && nodes[before].parent == parent;
        places[order[i]] = follows_sibling ? places[before] + sizes[before] : places[parent] + 1;
    }
    heap_free(sizes);
    heap_free(order);
    return places;
}

/* A stable counting sort. */
static void sort_rows(row_array *rows, size_t key_count, const uint32_t *places)
{
    size_t *starts = NEW(size_t, key_count + 1);
    EACH (row, *rows)
        starts[(places ? places[row->path] : row->metric) + 1]++;
    for (size_t key = 0; key < key_count; key++)
        starts[key + 1] += starts[key];
    struct row *sorted = NEW(struct row, rows->count);
    EACH (row, *rows)
        sorted[starts[places ? places[row->path] : row->metric]++] = *row;
    heap_free(starts);
    heap_free(rows->at);
    *rows = (row_array){sorted, rows->count, rows->count};
}

row_array view_rows(struct view *view, const struct profile *profile, enum metric metric)
{
    row_array rows = {0};
    EACH (row, profile->rows)
        if (metric == METRIC_NONE || row->metric == metric) {
            PUSH(rows, *row);
            LAST(rows).path = view_node(view, row->path);
        }
    uint32_t *places = view_places(view);
    sort_rows(&rows, view->nodes.values.count, places);
    sort_rows(&rows, metrics_end(profile->trace), NULL);
    heap_free(places);

    size_t kept = 0;
    EACH (row, rows) {
        struct row *last = &rows.at[kept ? kept - 1 : 0];
        if (kept && last->metric == row->metric && last->path == row->path &&
            last->process == row->process && last->thread == row->thread)
            last->value += row->value;
        else
            rows.at[kept++] = *row;
    }
    rows.count = kept;
    return rows;
}

row_array view_table_rows(struct view *view, const struct profile *profile,
                          const struct report_options *options)
{
    struct run_ratio asked = options->ratio;
    if (!asked.ratio)
        return view_rows(view, profile, options->metric);
    row_array above = view_rows(view, profile, asked.above), rows = {0};
    sum_table dividends = {0};
    EACH (row, above)
        *ENTRY(dividends, row->path, pair(row->process, row->thread)) = row->value;
    row_array below = view_rows(view, profile, asked.below);
    EACH (row, below) {
        double dividend = *ENTRY(dividends, row->path, pair(row->process, row->thread));
        if (dividend != 0 && row->value > 0) {
            PUSH(rows, *row);
            LAST(rows).value = asked.ratio->factor * dividend / row->value;
        }
    }
    TABLE_RELEASE(dividends);
    RELEASE(above);
    RELEASE(below);
    return rows;
}
