/* What loops need to know of instructions: where control goes after each. */
#pragma once

#include "loops/nest.h"

/* From FLOW_JUMP on, control never reaches the next instruction. */
enum flow {
    FLOW_ON,
    FLOW_PADDING,
    FLOW_ADDRESS, /* puts its target in a register */
    FLOW_CALL,    /* the target is 0 if it is not known */
    FLOW_BRANCH,
    FLOW_JUMP,
    FLOW_COMPUTED, /* a jump */
    FLOW_RETURN,
    FLOW_TRAP, /* or bytes that are no instruction */
};

struct instruction {
    uint64_t address, target;
    const uint8_t *bytes;
    uint8_t length, destination; /* the latter is the register of a FLOW_ADDRESS */
    bool is_signed;              /* a branch on the order of signed integers */
    enum flow flow;
};

typedef ARRAY(struct instruction) instruction_array;

/* The offset is within the piece. The length is at least 1. */
struct instruction instruction_decode(const struct code_piece *piece, size_t offset);

/* What the instructions before a computed jump say of it. */
struct computed_jump {
    bool leaves_function;
    uint64_t table;     /* of addresses; or 0, */
    uint8_t bases[2];   /* and then one of these registers may point to a table of distances */
    uint8_t base_count; /* from that table */
    uint32_t count;     /* of entries, or 0 if no check was seen */
};

struct computed_jump instructions_explain_jump(const struct instruction *all, size_t jump);

/* A block's last vector instruction; 0 if it has none, or then compares floating-point numbers. */
uint64_t instructions_last_vector(const struct code_piece *block);
