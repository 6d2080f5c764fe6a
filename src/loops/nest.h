/* Recovers the loops of one function from its machine code. Any bytes will do: time and memory are
 * in proportion to their number. Like all of this folder, it runs under a heap's guard. */
#pragma once

#include "base/memory.h"

/* Larger functions get no loops, and deeper loops count as the one around them. */
enum { NEST_MOST_CODE_BYTES = 1 << 20, NEST_MOST_DEPTH = 24 };

struct code_piece {
    uint64_t address;
    const uint8_t *bytes;
    size_t size;
};

struct machine_code {
    const struct code_piece *pieces; /* in order of address, and apart */
    size_t piece_count;
    uint64_t entry;

    /* These may be NULL. The first reads jump tables, and returns how many bytes there were. */
    size_t (*read)(void *context, uint64_t address, void *bytes, size_t size);
    bool (*never_returns)(void *context, uint64_t callee);
    void *context;
};

/* These three are saved in runs as they are. */
struct machine_loop {
    uint64_t header; /* where it is entered */
    uint64_t parent; /* an earlier loop; 0 for none */
};

/* Code whose innermost loop is this one. */
struct loop_stretch {
    uint64_t start;
    uint32_t size, loop;
};

enum clue_kind {
    CLUE_REPEAT, /* a jump back to the header */
    CLUE_EXIT,   /* a branch that may leave */
    CLUE_VECTOR, /* the last vector instruction before the next clue, an exit */
    CLUE_GUARD,  /* a branch on the way into a loop or out of it, likeliest first */
};

/* An instruction whose line may tell where a loop was written. */
struct loop_clue {
    uint64_t address;
    uint32_t loop, kind;
};

struct nest {
    ARRAY(struct machine_loop) loops;     /* the first stands for the function */
    ARRAY(struct loop_stretch) stretches; /* in order of address */
    ARRAY(struct loop_clue) clues;
};

struct nest nest_recover(const struct machine_code *code);
void nest_release(struct nest *nest);

/* The innermost loop at an address, or 0. */
uint32_t nest_loop_at(const struct nest *nest, uint64_t address);
