/* A region's frame goes under the deepest function that holds its begin, its end and the sample or
 * call. That function shows the line of the begin, and the region the line that it had come to. */
#include "trace/run/regions.h"

#include "format/control_marks.h"

/* A path being copied. The last frame is held back, since a region under it decides its line. */
struct copy {
    struct call_tree *tree;
    ARRAY(struct frame) frames; /* of the original, innermost first */
    size_t depth;               /* how many of them are taken */
    uint32_t path;
    struct frame held;
    bool is_holding;
};

static void append(struct copy *copy, struct frame frame)
{
    if (copy->is_holding)
        copy->path = call_tree_child(copy->tree, copy->path, copy->held);
    copy->held = frame;
    copy->is_holding = true;
}

static void copy_to_depth(struct copy *copy, size_t depth)
{
    while (copy->depth < depth && copy->depth < copy->frames.count)
        append(copy, copy->frames.at[copy->frames.count - ++copy->depth]);
}

static size_t depth_of(const struct call_tree *tree, uint32_t path)
{
    size_t depth = 0;
    for (; path != PATH_ROOT; path = tree->paths.at[path].parent)
        depth++;
    return depth;
}

static bool is_of_interface(const char *function)
{
    const char *module_end = strstr(function, "::");
    function = module_end && strncmp(function, "nacre::", 7) == 0 ? module_end + 2 : function;
    return strncmp(function, "nacre_region", 12) == 0 || strncmp(function, "nacre_ask", 9) == 0;
}

static uint32_t home_of(const struct call_tree *tree, const struct run_process *process,
                        const struct raw_region *region)
{
    uint32_t path =
        call_tree_shared(tree, process->paths[region->begin], process->paths[region->end]);
    while (path != PATH_ROOT && is_of_interface(call_tree_name(tree, path)))
        path = tree->paths.at[path].parent;
    return path;
}

static void insert(struct copy *copy, uint32_t shared, const char *name)
{
    struct call_tree *tree = copy->tree;
    size_t depth = depth_of(tree, shared);
    copy_to_depth(copy, depth);
    struct frame frame =
        copy->depth ? copy->frames.at[copy->frames.count - copy->depth] : (struct frame){0};
    if (depth == copy->depth) {
        copy->held.file = tree->paths.at[shared].frame.file;
        copy->held.line = tree->paths.at[shared].frame.line;
        copy->held.loop = tree->paths.at[shared].frame.loop;
    }
    frame.loop = call_tree_move_loops(tree, frame.loop, tree->paths.at[shared].frame.loop, NO_LOOP);
    frame.name = strings_intern(&tree->strings, name);
    frame.module = strings_intern(&tree->strings, NAME_REGIONS);
    append(copy, frame);
}

static uint32_t with_regions(struct call_tree *tree, const struct run_process *process,
                             uint32_t path, uint32_t innermost)
{
    struct copy copy = {tree, .path = PATH_ROOT};
    for (uint32_t at = path; at != PATH_ROOT; at = tree->paths.at[at].parent)
        PUSH(copy.frames, tree->paths.at[at].frame);
    if (copy.frames.count &&
        strcmp(call_tree_text(tree, LAST(copy.frames).name), NAME_PARTIAL) == 0)
        copy_to_depth(&copy, 1);

    const struct raw_region *regions[SCOPE_MOST_DEPTH];
    size_t count = 0;
    for (uint32_t region = innermost; region != NONE; region = process->regions.at[region].around)
        regions[count++] = &process->regions.at[region];
    while (count-- > 0)
        insert(&copy, call_tree_shared(tree, home_of(tree, process, regions[count]), path),
               regions[count]->name);
    copy_to_depth(&copy, copy.frames.count);
    RELEASE(copy.frames);
    return call_tree_child(tree, copy.path, copy.held);
}

/* Under the deepest function that ran throughout; failing that, the thread's own. */
static uint32_t kernel_between(struct call_tree *tree, uint32_t before, uint32_t after)
{
    uint32_t path = call_tree_unreturned(tree, after, before);
    if (path == PATH_ROOT)
        path = call_tree_thread_function(tree, after);
    if (path == PATH_ROOT)
        path = call_tree_thread_function(tree, before);
    return call_tree_named_child(tree, path, NAME_KERNEL);
}

uint32_t regions_name_path(struct call_tree *tree, const struct run_process *process,
                           struct key raw)
{
    uint32_t path = process->paths[raw.a >> 32];
    if ((uint32_t)raw.a == RAW_KERNEL)
        return kernel_between(tree, path, process->paths[raw.b]);
    if ((uint32_t)raw.a == RAW_REGION)
        path = home_of(tree, process, &process->regions.at[raw.b]);
    return with_regions(tree, process, path, raw.b);
}
