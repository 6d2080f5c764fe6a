/* Goes down both trees at once. At each step the children of the paths that have matched are
 * grouped by name, and a group that only one run has gives way to its own children if that matches
 * most of its time. */
#include "report/alignment.h"

#include "symbols/names.h"
#include "symbols/source_hashes.h"

#include <math.h>

/* So many frames in a row may have vanished. */
enum { MOST_FOLDED = 8 };

/* All that the descent needs of a path. It meets them in no order, so each is one look at memory.
 */
struct node {
    double own, total;
    uint32_t children; /* where they begin in the run's list; they end where the next node's do */
    uint32_t next_member; /* of its group */
    uint32_t name;
};

struct run_tree {
    const struct call_tree *tree;
    struct node *nodes;
    uint32_t *children;
    uint32_t *names, *texts; /* in the common tree, by string id; 0 until it is asked for */
};

#define EACH_CHILD(child, run, path)                                                               \
    for (uint32_t at_ = (run)->nodes[path].children, (child);                                      \
         at_ < (run)->nodes[(path) + 1].children && ((child) = (run)->children[at_]); at_++)

/* A list through the nodes. All zeros is an empty one. */
struct members {
    uint32_t first, last;
};

#define EACH_MEMBER(path, run, members)                                                            \
    for (uint32_t(path) = (members).first; (path); (path) = (run)->nodes[path].next_member)

/* The paths of both runs that have one name under one parent. */
struct siblings {
    uint32_t name, path; /* in the common tree */
    struct members members[SIDES];
    double total[SIDES];
};

typedef TABLE(uint32_t) number_table;

struct aligning {
    struct alignment *alignment;
    struct run_tree runs[SIDES];
    ARRAY(struct siblings) pending;
    ARRAY(struct siblings) children; /* of the present ones */
    uint32_t *places;                /* by name: among those, plus 1 */
    double own[SIDES];               /* the present ones' own time */
};

/* What a rebuild may change in a name goes: the suffixes of clones, the numbers of outlined
 * regions, and the lines and addresses of directives. */
static char *lasting_name(const char *name)
{
    char *lasting = heap_printf("%s", name), *mark = strstr(lasting, " [clone ");
    if (mark)
        *mark = 0;
    if ((mark = strstr(lasting, "@0x")))
        *mark = 0;
    name_drop_clone_suffixes(lasting);
    static const char outlined[] = "._omp_fn";
    if ((mark = strstr(lasting, outlined)))
        mark[strlen(outlined)] = 0;
    for (mark = lasting; (mark = strchr(mark, ':')); mark += *mark == ':') {
        size_t digits = strspn(mark + 1, "0123456789");
        if (digits)
            memmove(mark, mark + 1 + digits, strlen(mark + digits));
    }
    return lasting;
}

static uint32_t name_of(struct aligning *aligning, enum side side, uint32_t path)
{
    const struct run_tree *run = &aligning->runs[side];
    uint32_t *name = &run->names[run->nodes[path].name];
    if (!*name) {
        char *lasting = lasting_name(call_tree_name(run->tree, path));
        *name = strings_intern(&aligning->alignment->tree.strings, lasting);
        heap_free(lasting);
    }
    return *name;
}

static struct run_tree run_tree_of(const struct call_tree *tree, const double *own)
{
    size_t count = tree->paths.count;
    size_t texts = tree->strings.texts.count;
    struct node *nodes = NEW(struct node, count + 1);
    for (uint32_t path = count; path-- > 1;) {
        struct node *node = &nodes[path], *parent = &nodes[tree->parents.at[path]];
        node->name = tree->paths.at[path].frame.name;
        node->own = own[path];
        parent->total += node->total += node->own;
        parent->children++;
    }
    nodes[PATH_ROOT].own = own[PATH_ROOT];
    for (uint32_t path = 1; path <= count; path++)
        nodes[path].children += nodes[path - 1].children;
    uint32_t *children = NEW(uint32_t, count);
    for (uint32_t path = count; path-- > 1;)
        children[--nodes[tree->parents.at[path]].children] = path;
    return (struct run_tree){tree, nodes, children, NEW(uint32_t, texts), NEW(uint32_t, texts)};
}

/* NULL if no child has the name. */
static struct siblings *children_named(const struct aligning *aligning, uint32_t name)
{
    uint32_t place = aligning->places[name];
    return place ? &aligning->children.at[place - 1] : NULL;
}

static void join_group(struct aligning *aligning, enum side side, uint32_t child)
{
    uint32_t name = name_of(aligning, side, child);
    if (!aligning->places[name]) {
        PUSH(aligning->children, (struct siblings){.name = name});
        aligning->places[name] = aligning->children.count;
    }
    struct siblings *group = children_named(aligning, name);
    struct members *members = &group->members[side];
    struct node *nodes = aligning->runs[side].nodes;
    if (members->first)
        nodes[members->last].next_member = child;
    else
        members->first = child;
    members->last = child;
    group->total[side] += nodes[child].total;
}

/* Makes a path one of the present ones. */
static void take_in(struct aligning *aligning, enum side side, uint32_t path, uint32_t common)
{
    const struct run_tree *run = &aligning->runs[side];
    aligning->alignment->path_of[side][path] = common;
    aligning->own[side] += run->nodes[path].own;
    EACH_CHILD (child, run, path) {
        __builtin_prefetch(&run->nodes[child]);
        __builtin_prefetch(&run->tree->paths.at[child].frame);
    }
    EACH_CHILD (child, run, path)
        join_group(aligning, side, child);
}

/* Of the time under a path that only one run has: how much would find its like in the other, if the
 * path's frame were not there. Adds the rest to `own`, which would be its caller's. */
static double time_matched(struct aligning *aligning, enum side side, uint32_t path, int depth,
                           double *own)
{
    const struct run_tree *run = &aligning->runs[side];
    double matched = 0;
    *own += run->nodes[path].own;
    EACH_CHILD (child, run, path) {
        const struct siblings *group = children_named(aligning, name_of(aligning, side, child));
        if (group && group->total[!side] > 0)
            matched += group->total[side] == 0
                           ? run->nodes[child].total
                           : fmin(run->nodes[child].total,
                                  fmax(0, group->total[!side] - group->total[side]));
        else if (depth < MOST_FOLDED && run->tree->paths.at[child].role == ROLE_NONE)
            matched += time_matched(aligning, side, child, depth + 1, own);
    }
    return matched;
}

static bool has_vanished(struct aligning *aligning, const struct siblings *group, enum side side)
{
    if (!group->members[side].first || group->total[side] <= 0 || group->total[!side] > 0)
        return false;
    double matched = 0, own = 0;
    EACH_MEMBER (path, &aligning->runs[side], group->members[side]) {
        if (aligning->runs[side].tree->paths.at[path].role != ROLE_NONE)
            return false;
        matched += time_matched(aligning, side, path, 1, &own);
    }
    matched += fmin(own, fmax(0, aligning->own[!side] - aligning->own[side]));
    return matched > group->total[side] / 2;
}

static bool fold_vanished(struct aligning *aligning, uint32_t common)
{
    bool has_folded = false;
    for (size_t i = 0, count = aligning->children.count; i < count; i++)
        for (enum side side = BEFORE; side < SIDES; side++) {
            struct siblings *group = &aligning->children.at[i];
            if (!has_vanished(aligning, group, side))
                continue;
            struct members members = group->members[side];
            group->members[side] = (struct members){0};
            group->total[side] = 0;
            EACH_MEMBER (path, &aligning->runs[side], members) {
                aligning->alignment->is_folded[side][path] = true;
                take_in(aligning, side, path, common);
            }
            has_folded = true;
        }
    return has_folded;
}

static bool is_only_in(const struct siblings *group, enum side side)
{
    return group->total[side] > 0 && !group->members[!side].first;
}

/* The group that only the earlier run has, and that calls what takes most of this one's time. */
static struct siblings *former_self(struct aligning *aligning, const struct siblings *group,
                                    const number_table *callers)
{
    const struct run_tree *run = &aligning->runs[AFTER];
    sum_table shared = {0};
    struct siblings *found = NULL;
    EACH_MEMBER (path, run, group->members[AFTER])
        EACH_CHILD (child, run, path) {
            uint32_t callee = map_find(&callers->map, name_of(aligning, AFTER, child), 0);
            uint32_t caller = callee == NONE ? NONE : callers->values.at[callee];
            if (caller != NONE &&
                (*ENTRY(shared, caller, 0) += run->nodes[child].total) > group->total[AFTER] / 2)
                found = &aligning->children.at[caller];
        }
    TABLE_RELEASE(shared);
    return found;
}

/* A function that has another name now, as all have in a stripped program, is known by its callees.
 */
static void join_renamed(struct aligning *aligning)
{
    const struct run_tree *run = &aligning->runs[BEFORE];
    number_table callers = {0}; /* by the callee's name */
    EACH (group, aligning->children) {
        if (!is_only_in(group, BEFORE))
            continue;
        EACH_MEMBER (path, run, group->members[BEFORE])
            EACH_CHILD (child, run, path)
                *ENTRY(callers, name_of(aligning, BEFORE, child), 0) =
                    group - aligning->children.at;
    }
    if (!callers.values.count)
        return;
    EACH (group, aligning->children) {
        struct siblings *former =
            is_only_in(group, AFTER) ? former_self(aligning, group, &callers) : NULL;
        if (!former || !is_only_in(former, BEFORE))
            continue;
        group->members[BEFORE] = former->members[BEFORE];
        *former = (struct siblings){.name = former->name};
    }
    TABLE_RELEASE(callers);
}

static uint32_t text_of(struct aligning *aligning, enum side side, uint32_t string)
{
    const struct run_tree *run = &aligning->runs[side];
    if (!run->texts[string])
        run->texts[string] =
            strings_intern(&aligning->alignment->tree.strings, call_tree_text(run->tree, string));
    return run->texts[string];
}

/* The later run's file and module stand for both. */
static uint32_t add_path(struct aligning *aligning, uint32_t parent, const struct siblings *group)
{
    struct call_tree *tree = &aligning->alignment->tree;
    enum side side = group->members[AFTER].first ? AFTER : BEFORE;
    const struct call_tree *source = aligning->runs[side].tree;
    struct frame frame = source->paths.at[group->members[side].first].frame;
    frame.name = group->name;
    frame.file = text_of(aligning, side, frame.file);
    frame.module = text_of(aligning, side, frame.module);
    frame.line = 0;
    frame.loop = NO_LOOP;
    return call_tree_append(tree, parent, frame);
}

static void align_children(struct aligning *aligning, uint32_t common)
{
    for (int round = 0; round < MOST_FOLDED && fold_vanished(aligning, common); round++)
        continue;
    join_renamed(aligning);
    EACH (group, aligning->children) {
        aligning->places[group->name] = 0;
        if (group->members[BEFORE].first || group->members[AFTER].first) {
            group->path = add_path(aligning, common, group);
            PUSH(aligning->pending, *group);
        }
    }
    aligning->children.count = 0;
}

void alignment_find(struct alignment *alignment, const struct call_tree *const *trees,
                    double *const *seconds)
{
    /* Each string of a run may come into the common tree as a name and as a text. */
    size_t strings = 2 * (trees[BEFORE]->strings.texts.count + trees[AFTER]->strings.texts.count);
    struct aligning aligning = {.alignment = alignment, .places = NEW(uint32_t, strings)};
    call_tree_start(&alignment->tree);
    for (enum side side = BEFORE; side < SIDES; side++) {
        aligning.runs[side] = run_tree_of(trees[side], seconds[side]);
        alignment->path_of[side] = NEW(uint32_t, trees[side]->paths.count);
        alignment->is_folded[side] = NEW(bool, trees[side]->paths.count);
        take_in(&aligning, side, PATH_ROOT, PATH_ROOT);
    }
    align_children(&aligning, PATH_ROOT);
    while (aligning.pending.count) {
        struct siblings parents = aligning.pending.at[--aligning.pending.count];
        for (enum side side = BEFORE; side < SIDES; side++) {
            aligning.own[side] = 0;
            EACH_MEMBER (path, &aligning.runs[side], parents.members[side])
                take_in(&aligning, side, path, parents.path);
        }
        align_children(&aligning, parents.path);
    }
    for (enum side side = BEFORE; side < SIDES; side++) {
        heap_free(aligning.runs[side].nodes);
        heap_free(aligning.runs[side].children);
    }
}

/* By each run's string id: the later run's name of a file with the same text, or NULL. */
static void pair_files(const struct call_tree *const *trees, const char *const *runs,
                       const char **files[SIDES])
{
    struct source_hashes hashes[SIDES] = {source_hashes_read(runs[BEFORE]),
                                          source_hashes_read(runs[AFTER])};
    struct strings seen = {0};
    TABLE(const char *) later = {0}; /* by the hash's id */
    EACH (digits, hashes[BEFORE].digits)
        if (*digits)
            strings_intern(&seen, *digits);
    for (int side = AFTER; side >= BEFORE; side--) {
        const struct strings *texts = &trees[side]->strings;
        files[side] = NEW(const char *, texts->texts.count);
        for (size_t id = 0; id < texts->texts.count; id++) {
            const char *digits = source_hashes_find(&hashes[side], texts->texts.at[id]);
            uint32_t hash = digits ? strings_find(&seen, digits) : NONE;
            if (hash == NONE)
                continue;
            const char **file = ENTRY(later, hash, 0);
            if (side == AFTER && !*file)
                *file = texts->texts.at[id];
            files[side][id] = *file;
        }
    }
    TABLE_RELEASE(later);
}

struct alignment alignment_by_line(const struct alignment *alignment,
                                   const struct call_tree *const *trees, const char *const *runs)
{
    struct alignment lined = {
        .is_folded = {alignment->is_folded[BEFORE], alignment->is_folded[AFTER]}};
    const struct call_tree *common = &alignment->tree;
    const char **files[SIDES];
    pair_files(trees, runs, files);
    call_tree_start(&lined.tree);
    EACH (text, common->strings.texts)
        strings_intern(&lined.tree.strings, *text);
    for (enum side side = BEFORE; side < SIDES; side++) {
        uint32_t *path_of = lined.path_of[side] = NEW(uint32_t, trees[side]->paths.count);
        for (uint32_t id = 1; id < trees[side]->paths.count; id++) {
            const struct path *path = &trees[side]->paths.at[id];
            struct frame frame = common->paths.at[alignment->path_of[side][id]].frame;
            const char *file = files[side][path->frame.file];
            if (file) {
                frame.file = strings_intern(&lined.tree.strings, file);
                frame.line = path->frame.line;
            }
            path_of[id] = alignment->is_folded[side][id]
                              ? path_of[path->parent]
                              : call_tree_child(&lined.tree, path_of[path->parent], frame);
        }
        heap_free(files[side]);
    }
    return lined;
}
