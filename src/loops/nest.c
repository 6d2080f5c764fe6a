/* A loop is a strongly connected set of blocks, and its header the first of them that a walk from
 * the entry meets. Without the edges to the header, what stays connected is the loops inside it.
 * This needs no dominators, so a loop with several entries is found like any other. */
#include "loops/nest.h"

#include "loops/graph.h"

/* A vectoriser checks counts, overlaps and alignment between a loop's own guard and the loop. */
enum { LONGEST_WAY_IN = 24, LONGEST_WAY_OUT = 4 };

struct visit {
    uint32_t loop;       /* the innermost so far */
    uint32_t searched;   /* 1 more than the loop whose search last came here */
    uint32_t order, low; /* Tarjan's; the order is NONE once its set is complete */
    uint32_t next_edge;
};

struct found_loop {
    uint32_t header, depth;
    uint32_t first_step, end_step; /* the blocks on the way to it, nearest first */
    uint32_t vector_exit;          /* a block, or NONE */
};

struct search {
    const struct graph *graph;
    struct nest nest;
    ARRAY(struct found_loop) found; /* like the nest's loops */
    struct visit *visits;           /* by block */
    id_array walk, open, steps;
    uint32_t clock;
};

static bool has_edge(const struct graph *graph, uint32_t from, uint32_t to)
{
    for (uint32_t i = graph->blocks.at[from].first_edge; i < graph->blocks.at[from].end_edge; i++)
        if (graph->edges.at[i] == to)
            return true;
    return false;
}

static void enter(struct search *search, uint32_t loop, uint32_t block)
{
    uint32_t order = search->clock++;
    search->visits[block] =
        (struct visit){loop, loop + 1, order, order, search->graph->blocks.at[block].first_edge};
    PUSH(search->walk, block);
    PUSH(search->open, block);
}

static void complete_set(struct search *search, uint32_t outer, uint32_t header)
{
    struct found_loop around = search->found.at[outer];
    uint32_t loop = outer;
    if (header != around.header &&
        (LAST(search->open) != header || has_edge(search->graph, header, header))) {
        loop = search->found.count;
        uint32_t first_step = search->steps.count;
        for (size_t back = 1; back <= search->walk.count && back <= LONGEST_WAY_IN; back++)
            PUSH(search->steps, search->walk.at[search->walk.count - back]);
        PUSH(search->found,
             (struct found_loop){header, around.depth + 1, first_step, search->steps.count, NONE});
        PUSH(search->nest.loops,
             (struct machine_loop){search->graph->blocks.at[header].code.address, outer});
    }
    uint32_t block;
    do {
        block = search->open.at[--search->open.count];
        search->visits[block].loop = loop;
        search->visits[block].order = NONE;
    } while (block != header);
}

/* Finds the loops directly inside one, among the blocks that `root` leads to. */
static void search_from(struct search *search, uint32_t loop, uint32_t root)
{
    const struct graph *graph = search->graph;
    enter(search, loop, root);
    while (search->walk.count) {
        uint32_t block = LAST(search->walk);
        struct visit *visit = &search->visits[block];
        if (visit->next_edge < graph->blocks.at[block].end_edge) {
            uint32_t to = graph->edges.at[visit->next_edge++];
            const struct visit *next = &search->visits[to];
            if (next->loop != loop || to == search->found.at[loop].header)
                continue;
            if (next->searched != loop + 1)
                enter(search, loop, to);
            else
                visit->low = smaller(visit->low, next->order);
            continue;
        }
        search->walk.count--;
        if (visit->low == visit->order) {
            complete_set(search, loop, block);
        } else {
            struct visit *caller = &search->visits[LAST(search->walk)];
            caller->low = smaller(caller->low, visit->low);
        }
    }
}

static bool is_within(const struct nest *nest, uint32_t inner, uint32_t outer)
{
    while (inner > outer)
        inner = nest->loops.at[inner].parent;
    return inner == outer;
}

static void add_block(struct search *search, uint32_t id)
{
    const struct graph *graph = search->graph;
    const struct block *block = &graph->blocks.at[id];
    struct nest *nest = &search->nest;
    uint32_t loop = search->visits[id].loop, size = block->code.size;
    if (!loop || !size)
        return;
    if (nest->stretches.count && LAST(nest->stretches).loop == loop &&
        LAST(nest->stretches).start + LAST(nest->stretches).size == block->code.address)
        LAST(nest->stretches).size += size;
    else
        PUSH(nest->stretches, (struct loop_stretch){block->code.address, size, loop});

    bool leaves = block->may_leave;
    for (uint32_t i = block->first_edge; block->flow == FLOW_BRANCH && i < block->end_edge; i++)
        leaves |= !is_within(nest, search->visits[graph->edges.at[i]].loop, loop);
    uint64_t vector = leaves ? instructions_last_vector(&block->code) : 0;
    if (vector) {
        PUSH(nest->clues, (struct loop_clue){vector, loop, CLUE_VECTOR});
        search->found.at[loop].vector_exit = id;
    }
    if (leaves || has_edge(graph, id, search->found.at[loop].header))
        PUSH(nest->clues, (struct loop_clue){block->last, loop, leaves ? CLUE_EXIT : CLUE_REPEAT});
}

static bool is_just_outside(const struct search *search, uint32_t block, uint32_t loop)
{
    return search->visits[block].loop == search->nest.loops.at[loop].parent;
}

/* Of the branches before the loop, the nearest and the nearest that is signed; then those after a
 * vector loop, which see to the iterations that are left over. */
static void add_guards(struct search *search, uint32_t loop)
{
    const struct graph *graph = search->graph;
    struct found_loop found = search->found.at[loop];
    bool is_nearest = true;
    for (uint32_t i = found.first_step; i < found.end_step; i++) {
        const struct block *block = &graph->blocks.at[search->steps.at[i]];
        if (block->flow != FLOW_BRANCH || !is_just_outside(search, search->steps.at[i], loop))
            continue;
        if (is_nearest || block->is_signed)
            PUSH(search->nest.clues, (struct loop_clue){block->last, loop, CLUE_GUARD});
        if (block->is_signed)
            break;
        is_nearest = false;
    }
    for (uint32_t i = 0, at = found.vector_exit; at != NONE && i < LONGEST_WAY_OUT; i++) {
        const struct block *block = &graph->blocks.at[at];
        if (block->first_edge == block->end_edge)
            break;
        at = graph->edges.at[block->first_edge];
        if (!is_just_outside(search, at, loop) || !graph->blocks.at[at].code.size)
            break;
        PUSH(search->nest.clues, (struct loop_clue){graph->blocks.at[at].last, loop, CLUE_GUARD});
    }
}

struct nest nest_recover(const struct machine_code *code)
{
    struct graph graph = graph_build(code);
    struct search search = {&graph, .visits = NEW(struct visit, graph.blocks.count)};
    PUSH(search.nest.loops, (struct machine_loop){code->entry, 0});
    PUSH(search.found, (struct found_loop){.header = NONE});
    search_from(&search, 0, graph.entry);
    /* Exception handlers have no edge that leads to them. */
    for (uint32_t block = 0; block < graph.blocks.count; block++)
        if (!search.visits[block].searched)
            search_from(&search, 0, block);
    for (uint32_t loop = 1; loop < search.found.count; loop++)
        if (search.found.at[loop].depth < NEST_MOST_DEPTH)
            search_from(&search, loop, search.found.at[loop].header);
    for (uint32_t block = 0; block < graph.blocks.count; block++)
        add_block(&search, block);
    for (uint32_t loop = 1; loop < search.found.count; loop++)
        add_guards(&search, loop);
    graph_release(&graph);
    RELEASE(search.steps);
    RELEASE(search.found);
    RELEASE(search.walk);
    RELEASE(search.open);
    heap_free(search.visits);
    return search.nest;
}

void nest_release(struct nest *nest)
{
    RELEASE(nest->loops);
    RELEASE(nest->stretches);
    RELEASE(nest->clues);
}

uint32_t nest_loop_at(const struct nest *nest, uint64_t address)
{
    for (size_t low = 0, high = nest->stretches.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        const struct loop_stretch *stretch = &nest->stretches.at[middle];
        if (address < stretch->start)
            high = middle;
        else if (address - stretch->start >= stretch->size)
            low = middle + 1;
        else
            return stretch->loop;
    }
    return 0;
}
