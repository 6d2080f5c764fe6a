/* What the toy interpreter keeps in memory, which is all that its agent needs to know. */
#pragma once

enum toy_operation { TOY_DEF, TOY_CALL, TOY_TWICE, TOY_COMPUTE, TOY_SLEEP, TOY_END };

/* One line of a script. */
struct toy_instruction {
    enum toy_operation operation;
    unsigned line;
    const char *function, *file;
    char operand[32];
};

/* Each call of toy_evaluate keeps one of these on its own stack, for the functions that it runs. */
struct toy_activation {
    struct toy_activation *outer;
    unsigned depth;
    const struct toy_instruction *at[64]; /* where each function has come to, the outermost first */
};

/* The innermost. The program exports these two. */
extern struct toy_activation *volatile toy_current;
void toy_evaluate(const struct toy_instruction *start);
