/* A function's control-flow graph: its basic blocks, and the edges between them. */
#pragma once

#include "loops/instructions.h"

struct block {
    struct code_piece code;
    uint64_t last;  /* the address of its last instruction */
    enum flow flow; /* likewise */
    bool is_signed; /* likewise */
    bool may_leave; /* it may jump out of the function */
    uint32_t first_edge, end_edge;
};

/* The last block has no code. It leads from the jumps whose targets are unknown to the blocks that
 * nothing else reaches. */
struct graph {
    ARRAY(struct block) blocks; /* in order of address */
    id_array edges;             /* the block that each leads to */
    uint32_t entry;
};

struct graph graph_build(const struct machine_code *code);
void graph_release(struct graph *graph);
