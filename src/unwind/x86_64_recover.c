/* Runs a function symbolically from the point of interest to a return. Every way there must undo
 * the same frame, so one way is enough, whether or not the program would take it. */
#include "unwind/memory.h"
#include "unwind/recover.h"
#include "unwind/x86_64_decode.h"

enum { MOST_ATTEMPTS = 6, MOST_INSTRUCTIONS = 2048, MOST_STORES = 24 };

/* Values are rules in terms of the registers at the starting point. */
static const struct rule UNKNOWN = {.kind = RULE_UNDEFINED};

struct store {
    struct rule address, value;
};

struct run {
    struct rule registers[NO_REGISTER + 1];
    struct store stores[MOST_STORES];
    unsigned store_count;
    bool has_called;
    struct rule sp_at_call;
    uint32_t dice; /* 0 takes every forward branch, which mostly leads straight to the exit */
};

static struct rule plus(struct rule value, int64_t offset)
{
    if (value.kind == RULE_VALUE && !__builtin_add_overflow(value.offset, offset, &value.offset))
        return value;
    return offset == 0 ? value : UNKNOWN;
}

/* The decoder does not report every change to the other registers. */
static void set(struct run *run, unsigned reg, struct rule value)
{
    if (REGISTERS_PRESERVED >> reg & 1)
        run->registers[reg] = value;
}

static struct store *find_store(struct run *run, struct rule address)
{
    for (struct store *store = run->stores; store < run->stores + run->store_count; store++)
        if (store->address.base == address.base && store->address.offset == address.offset)
            return store;
    return NULL;
}

static struct rule load(struct run *run, struct rule address)
{
    if (address.kind != RULE_VALUE)
        return UNKNOWN;
    const struct store *store = find_store(run, address);
    return store ? store->value : (struct rule){RULE_SAVED, address.base, address.offset};
}

static bool save(struct run *run, struct rule address, struct rule value)
{
    if (address.kind != RULE_VALUE)
        return true;
    struct store *store = find_store(run, address);
    if (!store && run->store_count == MOST_STORES)
        return false;
    if (!store)
        store = &run->stores[run->store_count++];
    *store = (struct store){address, value};
    return true;
}

static void pop(struct run *run, unsigned reg)
{
    struct rule sp = run->registers[REGISTER_SP];
    set(run, REGISTER_SP, plus(sp, WORD_BYTES));
    set(run, reg, load(run, sp));
}

static void note_call(struct run *run)
{
    if (!run->has_called)
        run->sp_at_call = run->registers[REGISTER_SP];
    run->has_called = true;
}

static bool takes_branch(struct run *run, int64_t distance)
{
    if (run->dice == 0)
        return distance > 0;
    run->dice = run->dice * 1664525 + 1013904223;
    return run->dice >> 31;
}

static bool execute(struct run *run, const struct instruction *instruction, uintptr_t *pc)
{
    struct rule value = run->registers[instruction->reg];
    struct rule operand = plus(run->registers[instruction->base], instruction->offset);
    switch (instruction->effect) {
    case EFFECT_SET:
        set(run, instruction->reg, operand);
        break;
    case EFFECT_LOAD:
        set(run, instruction->reg, load(run, operand));
        break;
    case EFFECT_STORE:
        /* Spills of scratch values are many, and never land on a saved register. */
        return value.kind != RULE_VALUE || save(run, operand, value);
    case EFFECT_PUSH:
        set(run, REGISTER_SP, plus(run->registers[REGISTER_SP], -WORD_BYTES));
        return save(run, run->registers[REGISTER_SP], value);
    case EFFECT_POP:
        pop(run, instruction->reg);
        break;
    case EFFECT_LEAVE:
        set(run, REGISTER_SP, run->registers[REGISTER_BP]);
        pop(run, REGISTER_BP);
        break;
    case EFFECT_CALL:
        note_call(run);
        break;
    case EFFECT_JUMP:
    case EFFECT_BRANCH:
        if (instruction->effect == EFFECT_JUMP || takes_branch(run, instruction->offset))
            *pc += instruction->offset;
        break;
    default:
        for (uint32_t left = instruction->overwrites; left; left &= left - 1)
            set(run, __builtin_ctz(left), UNKNOWN);
    }
    return true;
}

/* After a call that never returns, the run falls into the next function and finds that one's
 * return. It gives itself away by making the call seem to come from a frame of no size. */
static bool is_plausible(struct run *run, struct rule cfa)
{
    if (cfa.kind != RULE_VALUE || find_store(run, run->registers[REGISTER_SP]))
        return false;
    if (cfa.base == REGISTER_SP && cfa.offset < WORD_BYTES)
        return false;
    if (!run->has_called || !rule_is(run->sp_at_call, RULE_VALUE, cfa.base))
        return true;
    return (int64_t)cfa.offset - run->sp_at_call.offset > WORD_BYTES;
}

static bool conclude(struct run *run, struct frame_rules *rules)
{
    struct rule cfa = plus(run->registers[REGISTER_SP], WORD_BYTES);
    if (!is_plausible(run, cfa))
        return false;
    *rules = (struct frame_rules){.row.cfa = cfa};
    for (unsigned reg = 0; reg < NO_REGISTER; reg++) {
        struct rule rule = run->registers[reg];
        int32_t from_cfa;
        if (reg == REGISTER_SP || (rule_is(rule, RULE_VALUE, reg) && rule.offset == 0))
            rule = (struct rule){.kind = RULE_SAME};
        else if (rule_is(rule, RULE_SAVED, cfa.base) &&
                 !__builtin_sub_overflow(rule.offset, cfa.offset, &from_cfa))
            rule = (struct rule){RULE_SAVED, REGISTER_CFA, from_cfa};
        rules->row.registers[reg] = rule;
    }
    rules->row.registers[REGISTER_PC] = (struct rule){RULE_SAVED, REGISTER_CFA, -WORD_BYTES};
    return true;
}

static bool fetch(struct memory_window *window, uintptr_t *pc, struct instruction *instruction)
{
    size_t size = LONGEST_INSTRUCTION;
    if (!memory_readable(window, *pc, size)) {
        size = PAGE_BYTES - *pc % PAGE_BYTES;
        if (size >= LONGEST_INSTRUCTION || !memory_readable(window, *pc, size))
            return false;
    }
    struct cursor code = cursor_over((const void *)*pc, size);
    bool decoded = decode_instruction(&code, instruction);
    *pc = (uintptr_t)code.at;
    return decoded;
}

static bool run_to_return(struct run *run, struct memory_window *window, uintptr_t pc)
{
    struct instruction instruction;
    for (int i = 0; i < MOST_INSTRUCTIONS && fetch(window, &pc, &instruction); i++) {
        if (instruction.effect == EFFECT_RETURN)
            return true;
        if (!execute(run, &instruction, &pc))
            break;
    }
    return false;
}

bool recover_rules(uintptr_t pc, bool after_call, struct frame_rules *rules)
{
    struct memory_window window = {0};
    for (uint32_t attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        struct run run = {.dice = attempt * 0x9e3779b9};
        for (unsigned reg = 0; reg <= NO_REGISTER; reg++) {
            run.registers[reg] = UNKNOWN;
            set(&run, reg, (struct rule){RULE_VALUE, reg, 0});
        }
        if (after_call)
            note_call(&run);
        if (run_to_return(&run, &window, pc) && conclude(&run, rules))
            return true;
    }
    return false;
}

bool recover_follows_call(uintptr_t pc, struct memory_window window)
{
    enum { SHORTEST_CALL = 2, LONGEST_CALL = 7 }; /* less prefixes, which change nothing here */
    for (size_t size = SHORTEST_CALL; size <= LONGEST_CALL; size++) {
        if (!memory_readable(&window, pc - size, size))
            return false;
        struct cursor code = cursor_over((const void *)(pc - size), size);
        struct instruction instruction;
        if (decode_instruction(&code, &instruction) && instruction.effect == EFFECT_CALL &&
            !cursor_left(&code))
            return true;
    }
    return false;
}
