/* A frame's registers, and the rules that lead from them to its caller's. Rules come from unwind
 * tables (cfi.h) or from reading the code (recover.h). */
#pragma once

#include "format/cursor.h"
#include "unwind/x86_64.h"

/* The canonical frame address, which is the stack pointer before the call. Rules use it like one
 * more register. */
enum { REGISTER_CFA = REGISTER_COUNT };

struct registers {
    uintptr_t values[REGISTER_COUNT + 1];
    uint32_t known; /* a bit for each */
};

enum rule_kind {
    RULE_SAME,
    RULE_UNDEFINED,
    RULE_VALUE,            /* base + offset */
    RULE_SAVED,            /* in memory at base + offset */
    RULE_VALUE_EXPRESSION, /* offset is that of a block in `expressions` */
    RULE_SAVED_EXPRESSION,
};

struct rule {
    uint8_t kind, base;
    int32_t offset;
};

struct rule_row {
    struct rule cfa, registers[REGISTER_COUNT];
};

struct frame_rules {
    struct rule_row row;
    struct cursor expressions;
    bool signal_frame; /* the next frame was interrupted, and made no call */
    bool is_blank;     /* the function's entry says nothing of its own */
};

static inline bool registers_have(const struct registers *registers, uint64_t number)
{
    return number <= REGISTER_CFA && (registers->known >> number & 1);
}

static inline bool rule_is(struct rule rule, enum rule_kind kind, unsigned base)
{
    return rule.kind == kind && rule.base == base;
}
