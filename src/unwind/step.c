#include "unwind/step.h"

#include "unwind/expression.h"

static bool evaluate(struct rule rule, const struct frame_rules *rules,
                     const struct registers *registers, struct memory_window *window,
                     uintptr_t *value)
{
    if (rule.kind == RULE_VALUE || rule.kind == RULE_SAVED) {
        if (!registers_have(registers, rule.base))
            return false;
        *value = registers->values[rule.base] + rule.offset;
    } else if (rule.kind == RULE_VALUE_EXPRESSION || rule.kind == RULE_SAVED_EXPRESSION) {
        struct cursor place = cursor_from(rules->expressions, rule.offset);
        if (!expression_evaluate(cursor_block(&place), registers, window, value))
            return false;
    } else {
        return false;
    }
    bool saved = rule.kind == RULE_SAVED || rule.kind == RULE_SAVED_EXPRESSION;
    return !saved || memory_read_word(window, *value, value);
}

/* In the epilogue of a realigned frame, GCC's tables go on saying that registers are saved beside
 * bp after bp has been restored, and so points outside the frame. */
static bool is_outdated(struct rule rule, const struct registers *registers)
{
    const uintptr_t *values = registers->values;
    return rule_is(rule, RULE_SAVED, REGISTER_BP) && registers_have(registers, REGISTER_BP) &&
           (values[REGISTER_BP] < values[REGISTER_SP] ||
            values[REGISTER_BP] >= values[REGISTER_CFA]);
}

bool step_to_caller(struct registers *registers, const struct frame_rules *rules,
                    struct memory_window *window)
{
    uintptr_t cfa;
    if (!evaluate(rules->row.cfa, rules, registers, window, &cfa))
        return false;
    registers->values[REGISTER_CFA] = cfa;
    registers->known |= 1 << REGISTER_CFA;

    struct registers caller = *registers;
    caller.values[REGISTER_SP] = cfa;
    caller.known &= REGISTERS_PRESERVED;
    for (int i = 0; i < REGISTER_COUNT; i++) {
        struct rule rule = rules->row.registers[i];
        if (rule.kind == RULE_SAME || is_outdated(rule, registers))
            continue;
        if (evaluate(rule, rules, registers, window, &caller.values[i]))
            caller.known |= 1 << i;
        else
            caller.known &= ~(1 << i);
    }
    *registers = caller;
    return registers_have(registers, REGISTER_PC) && registers_have(registers, REGISTER_SP);
}
