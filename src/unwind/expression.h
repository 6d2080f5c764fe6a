/* Evaluates the DWARF expressions that unwind tables use for PLT stubs, signal frames and
 * realigned stacks. */
#pragma once

#include "unwind/frame.h"
#include "unwind/memory.h"

/* A register plus an offset, or the word at that address. */
struct simple_expression {
    unsigned base;
    int64_t offset;
    bool loads;
};

bool expression_is_simple(struct cursor code, struct simple_expression *simple);

/* The CFA, once it is known, is the first operand. False if the expression is malformed or does not
 * end, or needs an unknown register or unreadable memory. */
bool expression_evaluate(struct cursor code, const struct registers *registers,
                         struct memory_window *window, uintptr_t *result);
