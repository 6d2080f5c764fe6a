/* Compilers put no data among x86-64 code, so one sweep finds every instruction. */
#include "loops/graph.h"

/* Jump tables may take this many steps for each instruction, which bounds time and memory. */
enum { TABLE_STEPS_EACH = 64, ENTRIES_A_READ = 64, MOST_TABLE_GUESSES = 4 };

struct step {
    bool is_target, starts_block, falls_on;
    bool is_unresolved;            /* a computed jump with no table */
    uint32_t first_goal, end_goal; /* where it jumps */
    uint32_t block;
};

struct building {
    const struct machine_code *code;
    instruction_array instructions;
    struct step *steps; /* by instruction */
    id_array goals;     /* instructions */
    id_array pointers;  /* the FLOW_ADDRESS instructions */
    size_t table_steps; /* that are left */
};

/* The instruction that holds an address, or NONE. */
static uint32_t instruction_at(const struct building *building, uint64_t address)
{
    const struct instruction *all = building->instructions.at;
    size_t low = 0, high = building->instructions.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (all[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low && address - all[low - 1].address < all[low - 1].length ? low - 1 : NONE;
}

static void sweep(struct building *building)
{
    const struct machine_code *code = building->code;
    size_t total = 0;
    for (size_t i = 0; i < code->piece_count; i++)
        if ((total += code->pieces[i].size) > NEST_MOST_CODE_BYTES)
            return;
    for (const struct code_piece *piece = code->pieces; piece < code->pieces + code->piece_count;
         piece++)
        for (size_t at = 0; at < piece->size; at += LAST(building->instructions).length) {
            PUSH(building->instructions, instruction_decode(piece, at));
            if (LAST(building->instructions).flow == FLOW_ADDRESS)
                PUSH(building->pointers, building->instructions.count - 1);
        }
}

static bool take_table_step(struct building *building)
{
    return building->table_steps && building->table_steps--;
}

/* With no check of its index, a table ends at the next thing that the function points to. */
static uint32_t room_for_entries(struct building *building, uint64_t table, size_t entry_size)
{
    uint64_t room = UINT32_MAX;
    EACH (pointer, building->pointers) {
        uint64_t distance = building->instructions.at[*pointer].target - table;
        if (!take_table_step(building))
            break;
        room = distance && distance < room ? distance : room;
    }
    return room / entry_size;
}

/* Adds the goals of a table's entries, up to the first that is no instruction of the function. */
static bool read_table(struct building *building, uint64_t table, bool has_distances,
                       uint32_t count)
{
    const struct machine_code *code = building->code;
    size_t size = has_distances ? sizeof(int32_t) : sizeof(uint64_t), known = 0;
    size_t before = building->goals.count;
    union {
        int32_t distances[ENTRIES_A_READ];
        uint64_t addresses[ENTRIES_A_READ];
    } entries;
    count = count ? count : room_for_entries(building, table, size);
    for (size_t i = 0; code->read && i < count && take_table_step(building); i++) {
        size_t at = i % ENTRIES_A_READ;
        if (at == 0)
            known = code->read(code->context, table + i * size, &entries, ENTRIES_A_READ * size);
        if (at >= known / size)
            break;
        uint64_t address = has_distances ? table + entries.distances[at] : entries.addresses[at];
        uint32_t goal = instruction_at(building, address);
        if (goal != NONE && building->instructions.at[goal].address == address)
            PUSH(building->goals, goal);
        /* Cases that cannot happen lead to the end of a piece. */
        else if (instruction_at(building, address - 1) == NONE || goal != NONE)
            break;
    }
    return building->goals.count > before;
}

/* The table's address may have been loaded long before, outside a loop; so try the nearest loads of
 * its register, going backward and around. */
static bool follow_table(struct building *building, uint32_t jump, struct computed_jump facts)
{
    if (facts.table)
        return read_table(building, facts.table, false, facts.count);
    size_t count = building->instructions.count;
    for (size_t back = 1, guesses = 0; facts.base_count && back < count; back++) {
        const struct instruction *load = &building->instructions.at[(jump + count - back) % count];
        if (load->flow != FLOW_ADDRESS ||
            (load->destination != facts.bases[0] && load->destination != facts.bases[1])) {
            if (back % TABLE_STEPS_EACH == 0 && !take_table_step(building))
                break;
        } else if (read_table(building, load->target, true, facts.count)) {
            return true;
        } else if (++guesses == MOST_TABLE_GUESSES) {
            break;
        }
    }
    return false;
}

static void find_goals(struct building *building)
{
    for (uint32_t i = 0; i < building->instructions.count; i++) {
        const struct instruction *instruction = &building->instructions.at[i];
        struct step *step = &building->steps[i];
        step->first_goal = building->goals.count;
        if (instruction->flow == FLOW_BRANCH || instruction->flow == FLOW_JUMP) {
            uint32_t goal = instruction_at(building, instruction->target);
            if (goal != NONE)
                PUSH(building->goals, goal);
        } else if (instruction->flow == FLOW_COMPUTED) {
            struct computed_jump facts = instructions_explain_jump(building->instructions.at, i);
            step->is_unresolved = !follow_table(building, i, facts) && !facts.leaves_function;
        }
        step->end_goal = building->goals.count;
    }
    EACH (goal, building->goals)
        building->steps[*goal].is_target = true;
}

/* Code that only a call leads to is proof that the call returns, which saves asking. */
static bool call_returns(const struct building *building, size_t call)
{
    const struct machine_code *code = building->code;
    const struct instruction *all = building->instructions.at;
    size_t next = call + 1;
    while (next + 1 < building->instructions.count && all[next].flow == FLOW_PADDING &&
           !building->steps[next].is_target)
        next++;
    bool is_plain = next == call + 1 && !building->steps[next].is_target;
    return is_plain || !all[call].target || !code->never_returns ||
           !code->never_returns(code->context, all[call].target);
}

static void mark_blocks(struct building *building)
{
    const struct instruction *all = building->instructions.at;
    size_t count = building->instructions.count;
    bool follows_end = true; /* of a block, or padding after one */
    bool is_reached = false; /* from the instruction before */
    for (size_t i = 0; i < count; i++) {
        struct step *step = &building->steps[i];
        step->starts_block = step->is_target || follows_end;
        bool is_dead = all[i].flow == FLOW_PADDING && !is_reached && !step->is_target;
        step->falls_on = i + 1 < count && all[i + 1].address == all[i].address + all[i].length &&
                         all[i].flow < FLOW_JUMP && !is_dead &&
                         (all[i].flow != FLOW_CALL || call_returns(building, i));
        is_reached = step->falls_on;
        follows_end = !step->falls_on || all[i].flow == FLOW_BRANCH;
    }
}

static void add_edges(const struct building *building, struct graph *graph, uint32_t last)
{
    const struct step *step = &building->steps[last];
    struct block *block = &graph->blocks.at[step->block];
    block->first_edge = graph->edges.count;
    if (step->falls_on)
        PUSH(graph->edges, step[1].block);
    for (uint32_t i = step->first_goal; i < step->end_goal; i++)
        PUSH(graph->edges, building->steps[building->goals.at[i]].block);
    if (step->is_unresolved)
        PUSH(graph->edges, graph->blocks.count);
    block->end_edge = graph->edges.count;
    block->may_leave = block->flow == FLOW_BRANCH && step->first_goal == step->end_goal;
}

static void add_last_block(struct graph *graph)
{
    bool *is_reached = NEW(bool, graph->blocks.count + 1);
    is_reached[graph->entry] = true;
    EACH (edge, graph->edges)
        is_reached[*edge] = true;
    struct block last = {.first_edge = graph->edges.count};
    for (uint32_t i = 0; i < graph->blocks.count; i++)
        if (!is_reached[i])
            PUSH(graph->edges, i);
    last.end_edge = graph->edges.count;
    PUSH(graph->blocks, last);
    heap_free(is_reached);
}

struct graph graph_build(const struct machine_code *code)
{
    struct building building = {.code = code};
    sweep(&building);
    size_t count = building.instructions.count;
    building.steps = NEW(struct step, count + 1);
    building.table_steps = TABLE_STEPS_EACH * count;
    find_goals(&building);
    uint32_t entry = instruction_at(&building, code->entry);
    entry = entry == NONE ? 0 : entry;
    building.steps[entry].is_target = true;
    mark_blocks(&building);

    struct graph graph = {0};
    for (size_t i = 0; i < count; i++) {
        const struct instruction *instruction = &building.instructions.at[i];
        if (i == 0 || building.steps[i].starts_block)
            PUSH(graph.blocks,
                 (struct block){.code = {instruction->address, instruction->bytes, 0}});
        building.steps[i].block = graph.blocks.count - 1;
        LAST(graph.blocks).last = instruction->address;
        LAST(graph.blocks).code.size += instruction->length;
        LAST(graph.blocks).is_signed = instruction->is_signed;
        LAST(graph.blocks).flow = instruction->flow;
    }
    for (size_t i = 0; i < count; i++)
        if (i + 1 == count || building.steps[i + 1].starts_block)
            add_edges(&building, &graph, i);
    graph.entry = building.steps[entry].block;
    add_last_block(&graph);
    RELEASE(building.instructions);
    RELEASE(building.goals);
    RELEASE(building.pointers);
    heap_free(building.steps);
    return graph;
}

void graph_release(struct graph *graph)
{
    RELEASE(graph->blocks);
    RELEASE(graph->edges);
}
