#include "analysis/blame.h"

#include <math.h>

/* The tree that blame descends has three layers of nodes: functions by plain path; under each, its
 * own code as against its callees; and under that, its lines. */
enum layer { LAYER_FUNCTION, LAYER_OWN_CODE, LAYER_LINE };

/* A pool's samples in a node and below it. */
struct count {
    enum layer layer;
    uint32_t path; /* of those in the node, the one that the heaviest share went through */
    uint32_t samples;
    double heaviest, part; /* that share's part of the pool, and the node's */
    double squares;        /* of its samples' parts, which are large for ticks in the kernel */
};

typedef TABLE(struct count) count_table;

struct blame_guide {
    const struct analysis *analysis;
    TABLE(count_table) counts; /* by activity, for the pools that have several shares */
};

struct node {
    enum layer layer;
    uint32_t path;
    double heaviest;
    double excess, variance;
    double time; /* of the late side */
    uint32_t samples;

    uint32_t first_child, next_sibling; /* 0, the root, for none */
    uint32_t children;
    double evidence; /* excess in it or under it that stands out against the whole tree */
    double claim, blame;
};

typedef TABLE(struct node) node_table;

/* A child that has nearly all its parent's time is the parent, as far as samples can tell. */
static const double nearly_all = 0.99;

static uint32_t id_in_layer(const struct call_tree *tree, enum layer layer, uint32_t path)
{
    return layer == LAYER_LINE ? path : tree->paths.at[path].plain;
}

/* Steps to the parent node. */
static bool go_up(const struct call_tree *tree, enum layer *layer, uint32_t *path)
{
    if (*layer != LAYER_FUNCTION)
        --*layer;
    else if (*path != PATH_ROOT)
        *path = tree->paths.at[*path].parent;
    else
        return false;
    return true;
}

static void count_share(const struct call_tree *tree, count_table *counts, struct share share)
{
    enum layer layer = LAYER_LINE;
    uint32_t path = share.path;
    do {
        struct count *count = ENTRY(*counts, layer, id_in_layer(tree, layer, path));
        if (share.part >= count->heaviest)
            *count = (struct count){layer,      path,        count->samples,
                                    share.part, count->part, count->squares};
        count->samples += share.count;
        count->part += share.part;
        count->squares += share.count ? share.part * share.part / share.count : 0;
    } while (go_up(tree, &layer, &path));
}

struct blame_guide *blame_guide_new(const struct analysis *analysis)
{
    struct blame_guide *guide = NEW(struct blame_guide, 1);
    guide->analysis = analysis;
    const struct call_tree *tree = &analysis->trace->tree;
    EACH (pool, analysis->pools) {
        if (pool->shares.count < 2)
            continue;
        count_table *counts =
            ENTRY(guide->counts, tree->paths.count + (pool - analysis->pools.at), 0);
        EACH (share, pool->shares)
            count_share(tree, counts, *share);
        map_release(&counts->map);
    }
    return guide;
}

/* `worth` is the number of samples behind the counts, and 0 for time that is known exactly. */
static void add_counts(const struct call_tree *tree, node_table *nodes, const count_table *counts,
                       double time, double worth)
{
    EACH (count, counts->values) {
        struct node *node =
            ENTRY(*nodes, count->layer, id_in_layer(tree, count->layer, count->path));
        if (node->path == PATH_ROOT || time * count->heaviest > node->heaviest) {
            node->layer = count->layer;
            node->path = count->path;
            node->heaviest = time * count->heaviest;
        }
        node->excess += time * count->part;
        if (time > 0) {
            node->time += time * count->part;
            node->samples += count->samples;
        }
        /* The variance of a share of weighted samples, which is binomial if the weights are even,
         * with one more sample that might have fallen elsewhere. */
        double part = count->part;
        if (worth > 0)
            node->variance += time * time *
                              fmax(0, count->squares * (1 - 2 * part) +
                                          part * part * (2 / worth - 1 / (worth + 1)));
    }
}

/* Any sampled node may owe its whole excess to time that the samples have missed, on either side.
 */
static double unseen_time(const struct analysis *analysis, const sum_table *excess)
{
    double unseen = 0;
    EACH (time, excess->values) {
        const struct pool *pool = pool_of(analysis, KEY_OF(*excess, time).a);
        unseen += pool ? pool->blind * fabs(*time) : 0;
    }
    return unseen;
}

static node_table build_tree(const struct blame_guide *guide, const sum_table *excess,
                             double unseen)
{
    const struct analysis *analysis = guide->analysis;
    const struct call_tree *tree = &analysis->trace->tree;
    node_table nodes = {0};
    (void)ENTRY(nodes, LAYER_FUNCTION, PATH_ROOT);
    EACH (time, excess->values) {
        activity what = KEY_OF(*excess, time).a;
        const struct pool *pool = pool_of(analysis, what);
        double worth = pool ? pool->worth : 0;
        uint32_t known = map_find(&guide->counts.map, what, 0);
        if (known != NONE) {
            add_counts(tree, &nodes, &guide->counts.values.at[known], *time, worth);
            continue;
        }
        struct share only;
        count_table chain = {0};
        count_share(tree, &chain, *shares_of(analysis, what, &only).at);
        add_counts(tree, &nodes, &chain, *time, worth);
        TABLE_RELEASE(chain);
    }
    for (uint32_t i = 1; i < nodes.values.count; i++) {
        struct node *node = &nodes.values.at[i];
        node->variance += node->variance > 0 ? unseen * unseen / 4 : 0;
        enum layer layer = node->layer;
        uint32_t path = node->path;
        go_up(tree, &layer, &path);
        struct node *parent =
            &nodes.values.at[map_find(&nodes.map, layer, id_in_layer(tree, layer, path))];
        node->next_sibling = parent->first_child;
        parent->first_child = i;
        parent->children++;
    }
    return nodes;
}

#define EACH_CHILD(child, nodes, parent)                                                           \
    for (struct node * (child) = &(nodes)[(parent)->first_child]; (child) != (nodes);              \
         (child) = &(nodes)[(child)->next_sibling])

/* Twice the error for one candidate, and more for many, so that about one balanced search in fifty
 * flags any of them. */
static bool stands_out(const struct node *node, size_t candidates)
{
    return node->excess > 0 &&
           node->excess * node->excess > node->variance * (4 + 2 * log((double)candidates));
}

/* Parents before children. */
static id_array in_descending_order(struct node *nodes)
{
    id_array order = {0};
    PUSH(order, 0);
    for (size_t i = 0; i < order.count; i++)
        EACH_CHILD (child, nodes, &nodes[order.at[i]])
            PUSH(order, child - nodes);
    return order;
}

/* A small culprit can be plain to see while the noise of its large parent hides it. */
static void gather_evidence(struct node *nodes, id_array order)
{
    size_t functions = 0;
    EACH (id, order)
        functions += nodes[*id].layer == LAYER_FUNCTION;
    for (size_t i = order.count; i-- > 0;) {
        struct node *node = &nodes[order.at[i]];
        if (node->layer == LAYER_LINE)
            continue;
        EACH_CHILD (child, nodes, node)
            node->evidence += child->evidence;
        if (stands_out(node, functions))
            node->evidence = node->excess;
        /* Work that merely moved from one callee to another is no excess of their parent. */
        node->evidence = fmax(0, fmin(node->evidence, node->excess + 2 * sqrt(node->variance)));
    }
}

/* Gives each child that stands out as much as its excess. Returns what is left. */
static double hand_down(struct node *nodes, struct node *parent)
{
    double claimed = 0, sampled = 0, variance = 0;
    EACH_CHILD (child, nodes, parent) {
        child->claim =
            fmax(child->evidence, stands_out(child, parent->children) ? child->excess : 0);
        claimed += child->claim;
        if (child->claim > 0 && child->variance > 0) {
            sampled += child->claim;
            variance += child->variance;
        }
    }
    /* A rest within the error of the claims is most likely theirs. */
    double rest = parent->blame - claimed;
    bool absorbs = rest > 0 && rest < sampled && rest * rest < 4 * variance;
    EACH_CHILD (child, nodes, parent) {
        child->blame += rest < 0 ? child->claim * parent->blame / claimed : child->claim;
        if (absorbs && child->variance > 0)
            child->blame += rest * child->claim / sampled;
    }
    return absorbs || rest < 1e-9 * parent->blame ? 0 : rest;
}

/* What no child stands out for goes to all the lines of a function's own code alike, or stays with
 * a function, which takes it as a whole. */
static void place_rest(const struct call_tree *tree, struct node *nodes, struct node *parent,
                       double rest, double unseen, culprit_array *culprits)
{
    if (parent->layer == LAYER_OWN_CODE) {
        EACH_CHILD (line, nodes, parent)
            line->blame += rest * line->time / parent->time;
        return;
    }
    for (;;) {
        struct node *largest = NULL;
        EACH_CHILD (child, nodes, parent)
            if (!largest || child->time > largest->time)
                largest = child;
        if (!largest || (parent != nodes && largest->time - unseen < nearly_all * parent->time))
            break;
        if (largest->layer == LAYER_OWN_CODE) {
            largest->blame += rest;
            return;
        }
        parent = largest;
    }
    PUSH(*culprits,
         (struct culprit){call_tree_find_whole(tree, parent->path), parent->samples, true, rest});
}

culprit_array blame_find(const struct blame_guide *guide, const sum_table *excess, double total)
{
    culprit_array culprits = {0};
    double unseen = unseen_time(guide->analysis, excess);
    node_table table = build_tree(guide, excess, unseen);
    struct node *nodes = table.values.at;
    id_array order = in_descending_order(nodes);
    gather_evidence(nodes, order);
    nodes->blame = total;
    EACH (id, order) {
        struct node *node = &nodes[*id];
        if (node->blame <= 0)
            continue;
        if (node->layer == LAYER_LINE) {
            PUSH(culprits, (struct culprit){node->path, node->samples, false, node->blame});
            continue;
        }
        double rest = hand_down(nodes, node);
        if (rest > 0)
            place_rest(&guide->analysis->trace->tree, nodes, node, rest, unseen, &culprits);
    }
    RELEASE(order);
    TABLE_RELEASE(table);
    return culprits;
}
