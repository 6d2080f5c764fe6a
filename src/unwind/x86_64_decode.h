/* Decodes as much of an x86-64 instruction as unwinding needs: its length, where control goes, and
 * what it does to the registers that a callee must preserve. */
#pragma once

#include "format/cursor.h"

enum effect {
    EFFECT_OTHER,
    EFFECT_SET,   /* reg = base + offset */
    EFFECT_LOAD,  /* reg = the word at base + offset */
    EFFECT_STORE, /* the word at base + offset = reg */
    EFFECT_PUSH,  /* of reg */
    EFFECT_POP,
    EFFECT_LEAVE,
    EFFECT_CALL,
    EFFECT_JUMP, /* by offset, from the instruction's end */
    EFFECT_BRANCH,
    EFFECT_RETURN, /* also a tail call through the global offset table */
};

enum { LONGEST_INSTRUCTION = 15, NO_REGISTER = 16 };

/* Registers are in DWARF's numbering. */
struct instruction {
    enum effect effect;
    uint8_t reg, base;
    int64_t offset;
    uint32_t overwrites; /* a mask, for EFFECT_OTHER; exact only for preserved registers */
};

/* Advances past one instruction. False if it is unknown, traps, or jumps to a computed address. */
bool decode_instruction(struct cursor *code, struct instruction *instruction);
