/* Lays the call trees of two runs over each other. Frames match by their functions' names, so lines
 * may move. A function that one build calls and the other has inlined unseen counts for its caller.
 */
#pragma once

#include "trace/call_tree.h"

enum side { BEFORE, AFTER, SIDES };

struct alignment {
    struct call_tree tree;    /* its frames have no lines, unless it is by line */
    uint32_t *path_of[SIDES]; /* in that tree, by each run's path */
    bool *is_folded[SIDES];   /* by the same: its frame has no place of its own there */
};

/* `seconds` has each path's own time, on a common scale. */
void alignment_find(struct alignment *alignment, const struct call_tree *const *trees,
                    double *const *seconds);

/* Splits the paths by line, in the files that both runs' hashes show to have the same text. */
struct alignment alignment_by_line(const struct alignment *alignment,
                                   const struct call_tree *const *trees, const char *const *runs);
