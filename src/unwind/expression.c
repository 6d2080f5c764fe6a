#include "unwind/expression.h"

enum {
    OP_DEREF = 0x06,
    OP_CONST1U = 0x08, /* then signed and unsigned in turn, of 1, 2, 4 and 8 bytes */
    OP_CONST8S = 0x0f,
    OP_CONSTU,
    OP_CONSTS,
    OP_DUP,
    OP_DROP,
    OP_OVER,
    OP_PICK,
    OP_SWAP,
    OP_AND = 0x1a,
    OP_MINUS = 0x1c,
    OP_MUL = 0x1e,
    OP_NEG,
    OP_NOT,
    OP_OR,
    OP_PLUS,
    OP_PLUS_UCONST,
    OP_SHL,
    OP_SHR,
    OP_SHRA,
    OP_XOR,
    OP_BRA,
    OP_EQ,
    OP_GE,
    OP_GT,
    OP_LE,
    OP_LT,
    OP_NE,
    OP_SKIP,
    OP_LIT0,
    OP_LIT31 = 0x4f,
    OP_BREG0 = 0x70,
    OP_BREG_LAST = OP_BREG0 + REGISTER_COUNT - 1,
    OP_NOP = 0x96,
};

enum { MOST_OPERANDS = 16, MOST_OPERATIONS = 256 };

/* Any error fails the cursor. */
struct machine {
    struct cursor whole, code;
    const struct registers *registers;
    struct memory_window *window;
    uintptr_t operands[MOST_OPERANDS];
    unsigned count;
};

bool expression_is_simple(struct cursor code, struct simple_expression *simple)
{
    simple->base = cursor_byte(&code) - OP_BREG0;
    simple->offset = cursor_sleb(&code);
    simple->loads = cursor_left(&code) > 0;
    if (simple->loads && cursor_byte(&code) != OP_DEREF)
        return false;
    return simple->base < REGISTER_COUNT && !code.failed && !cursor_left(&code);
}

static void push(struct machine *machine, uintptr_t value)
{
    if (machine->count == MOST_OPERANDS)
        cursor_fail(&machine->code);
    else
        machine->operands[machine->count++] = value;
}

static uintptr_t peek(struct machine *machine, unsigned depth)
{
    if (depth < machine->count)
        return machine->operands[machine->count - 1 - depth];
    cursor_fail(&machine->code);
    return 0;
}

static uintptr_t pop(struct machine *machine)
{
    uintptr_t value = peek(machine, 0);
    if (machine->count)
        machine->count--;
    return value;
}

static uintptr_t combine(struct machine *machine, uint8_t operation)
{
    uintptr_t right = pop(machine), left = pop(machine);
    switch (operation) {
    case OP_AND:
        return left & right;
    case OP_OR:
        return left | right;
    case OP_XOR:
        return left ^ right;
    case OP_PLUS:
        return left + right;
    case OP_MINUS:
        return left - right;
    case OP_MUL:
        return left * right;
    case OP_SHL:
        return right < 64 ? left << right : 0;
    case OP_SHR:
        return right < 64 ? left >> right : 0;
    case OP_SHRA:
        return (intptr_t)left >> (right < 64 ? right : 63);
    case OP_EQ:
        return left == right;
    case OP_NE:
        return left != right;
    case OP_GE:
        return (intptr_t)left >= (intptr_t)right;
    case OP_GT:
        return (intptr_t)left > (intptr_t)right;
    case OP_LE:
        return (intptr_t)left <= (intptr_t)right;
    case OP_LT:
        return (intptr_t)left < (intptr_t)right;
    case OP_SWAP:
        push(machine, right);
        return left;
    default:
        cursor_fail(&machine->code);
        return 0;
    }
}

/* For the operations that leave a new value on top. */
static uintptr_t compute(struct machine *machine, uint8_t operation)
{
    struct cursor *code = &machine->code;
    uintptr_t word = 0;
    switch (operation) {
    case OP_LIT0 ... OP_LIT31:
        return operation - OP_LIT0;
    case OP_CONST1U ... OP_CONST8S: {
        unsigned size = 1 << (operation - OP_CONST1U) / 2;
        return sign_extend(cursor_unsigned(code, size), operation & 1 ? 8 * size : 0);
    }
    case OP_CONSTU:
    case OP_CONSTS:
        return cursor_leb128(code, operation == OP_CONSTS);
    case OP_BREG0 ... OP_BREG_LAST:
        if (!registers_have(machine->registers, operation - OP_BREG0))
            break;
        return machine->registers->values[operation - OP_BREG0] + cursor_sleb(code);
    case OP_DEREF:
        if (!memory_read_word(machine->window, pop(machine), &word))
            break;
        return word;
    case OP_DUP:
        return peek(machine, 0);
    case OP_OVER:
        return peek(machine, 1);
    case OP_PICK:
        return peek(machine, cursor_byte(code));
    case OP_NEG:
        return -pop(machine);
    case OP_NOT:
        return ~pop(machine);
    case OP_PLUS_UCONST:
        word = pop(machine);
        return word + cursor_number(code);
    default:
        return combine(machine, operation);
    }
    cursor_fail(code);
    return 0;
}

static void execute(struct machine *machine, uint8_t operation)
{
    if (operation == OP_SKIP || operation == OP_BRA) {
        int64_t distance = cursor_signed(&machine->code, 2);
        if ((operation == OP_SKIP || pop(machine)) && !machine->code.failed)
            machine->code =
                cursor_from(machine->whole, machine->code.at - machine->whole.at + distance);
    } else if (operation == OP_DROP) {
        pop(machine);
    } else if (operation != OP_NOP) {
        push(machine, compute(machine, operation));
    }
}

bool expression_evaluate(struct cursor code, const struct registers *registers,
                         struct memory_window *window, uintptr_t *result)
{
    struct machine machine = {
        .whole = code, .code = code, .registers = registers, .window = window};
    if (registers_have(registers, REGISTER_CFA))
        push(&machine, registers->values[REGISTER_CFA]);
    for (int done = 0; cursor_left(&machine.code); done++) {
        if (done == MOST_OPERATIONS)
            return false;
        execute(&machine, cursor_byte(&machine.code));
    }
    *result = pop(&machine);
    return !machine.code.failed;
}
