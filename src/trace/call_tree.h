/* The one call tree of a trace. A path's frames carry their source lines; each path also belongs to
 * a plain path, which has the functions' names alone. A parent's id is below its children's. */
#pragma once

#include "base/map.h"
#include "base/packing.h"
#include "trace/roles.h"

/* The empty path, above every outermost frame, in both trees. */
enum { PATH_ROOT = 0 };

/* The string id of "". */
enum { NO_TEXT = 0 };

enum frame_kind { FRAME_CALLED, FRAME_INLINED };

struct frame {
    uint32_t name, file, module; /* string ids */
    uint32_t line;               /* 0 if unknown */
    enum frame_kind kind;
    uint32_t loop; /* the innermost around that line, within the frame */
};

enum { NO_LOOP = 0 };

/* Loops are no frames, so the analysis and tables of functions are the same with and without. */
struct loop {
    uint32_t parent; /* a lower id */
    uint32_t file, line;
    uint64_t address; /* in its module, if it has no line */
};

/* Leaves out the loop. */
static inline struct key frame_key(struct frame frame)
{
    return (struct key){pair(frame.name, frame.module) ^ (uint64_t)frame.kind << 60,
                        pair(frame.file, frame.line)};
}

struct path {
    uint32_t parent, plain;
    struct frame frame;
    enum role role;
    uint32_t first_child, whole; /* PATH_ROOT for none yet */
};

struct plain_path {
    uint32_t parent, name;
    uint32_t first_child, second_child; /* a caller has its call and its time off the CPU */
};

/* Finds the children that their parent does not name; most paths have none. */
struct child_index {
    struct child_slot *slots;
    size_t count, mask;
};

struct call_tree {
    struct strings strings;
    struct child_index children, plain_children;
    struct map loop_ids;
    TABLE(enum role) name_roles;
    ARRAY(struct loop) loops;
    ARRAY(struct path) paths;
    ARRAY(struct plain_path) plain_paths;
    /* The paths' again, for loops over all events: these stay in the cache where `paths` does not.
     */
    id_array parents;
    ARRAY(uint8_t) roles;
};

void call_tree_start(struct call_tree *tree);

/* Finds or adds a path. Not for several threads at once. */
uint32_t call_tree_child(struct call_tree *tree, uint32_t parent, struct frame frame);

/* The same for a frame that has nothing but a name. */
uint32_t call_tree_named_child(struct call_tree *tree, uint32_t parent, const char *name);

/* The same for what call_tree_find_whole finds. */
uint32_t call_tree_whole(struct call_tree *tree, uint32_t path);

/* Adds a path whose name none of its siblings has. It goes in no index, so this is only for a tree
 * in which nothing is ever looked for. */
uint32_t call_tree_append(struct call_tree *tree, uint32_t parent, struct frame frame);

/* Finds or adds a loop. */
uint32_t call_tree_loop(struct call_tree *tree, struct loop loop);

/* Copies a loop and those around it into `base`, but for those that are also around `except`. */
uint32_t call_tree_move_loops(struct call_tree *tree, uint32_t loop, uint32_t except,
                              uint32_t base);

/* These add nothing, and return NONE if there is no such path. */
uint32_t call_tree_find(const struct call_tree *tree, uint32_t parent, struct frame frame);

/* The path that stands for the innermost function as a whole: the same, less that frame's line
 * and loops. */
uint32_t call_tree_find_whole(const struct call_tree *tree, uint32_t path);

/* The beginning that has one frame, if the path has any. */
uint32_t call_tree_outermost(const struct call_tree *tree, uint32_t path);

/* The same, but PATH_ROOT if its name shows that it runs before or after the thread's own. */
uint32_t call_tree_thread_function(const struct call_tree *tree, uint32_t path);

/* The longest beginning of both that names the same functions, as a beginning of `a`. */
uint32_t call_tree_shared(const struct call_tree *tree, uint32_t a, uint32_t b);

/* The same up to the first frame whose line differs: what that frame called has returned on the way
 * from one path to the other, even if it was called again. */
uint32_t call_tree_unreturned(const struct call_tree *tree, uint32_t a, uint32_t b);

void call_tree_pack(const struct call_tree *tree, packet *out);

/* Adds the paths of a packed tree. Returns their ids here, by their ids there. */
uint32_t *call_tree_merge(struct call_tree *tree, struct unpacker in);

static inline const char *call_tree_text(const struct call_tree *tree, uint32_t string)
{
    return tree->strings.texts.at[string];
}

static inline const char *call_tree_name(const struct call_tree *tree, uint32_t path)
{
    return call_tree_text(tree, tree->paths.at[path].frame.name);
}
