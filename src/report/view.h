/* The call tree as one report shows it: with or without lines, and top-down, bottom-up or flat.
 * Paths that would look alike are one node. */
#pragma once

#include "report/report.h"

struct view_node {
    uint32_t parent;
    uint32_t label;
};

/* What a frame looks like. */
struct label {
    const char *text; /* "name" or "name (file:line)" */
    struct frame frame;
    bool is_loop; /* then the frame has the function's name and the loop's line */
};

struct view {
    const struct call_tree *tree;
    enum view_kind kind;
    bool lines;
    bool loops; /* may be set after view_start: each loop is then a node around its lines */
    struct strings texts;
    ARRAY(struct label) labels;
    TABLE(uint32_t) frame_labels, loop_labels;
    TABLE(struct view_node) nodes; /* node 0 is the root; parents come first */
    uint32_t *node_of;             /* by path; 0 until it is asked for */
};

void view_start(struct view *view, const struct call_tree *tree, enum view_kind kind, bool lines);

uint32_t view_label(struct view *view, uint32_t path);

/* For one of the loops of a path's innermost frame. */
uint32_t view_loop_label(struct view *view, uint32_t path, uint32_t loop);

/* The last of the nodes for a path's innermost frame and its loops, under another node. */
uint32_t view_child(struct view *view, uint32_t parent, uint32_t path);

/* The node that takes a path's values. */
uint32_t view_node(struct view *view, uint32_t path);

/* Appends a node's frames, escaped, and joined by semicolons. */
void view_append_path(const struct view *view, uint32_t node, packet *out);

/* Each node's place in a depth-first listing by name, on the heap. */
uint32_t *view_places(struct view *view);

typedef ARRAY(struct row) row_array;

/* The rows of one metric, or all, with nodes for paths. They are merged, and sorted by metric, the
 * frames' names, and location. */
row_array view_rows(struct view *view, const struct profile *profile, enum metric metric);

/* The rows that a table shows: those of the options' metric, or where they ask for a ratio, its
 * value in each row that has both counters. These have the metric of the divisor. */
row_array view_table_rows(struct view *view, const struct profile *profile,
                          const struct report_options *options);

/* Significant digits in a table: counts are whole, and times as fine as they are meaningful. */
static inline int digits_of(enum unit unit)
{
    return unit_is_time(unit) ? 9 : 16;
}
