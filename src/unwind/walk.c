/* The walk itself. It follows cached short rules with three registers for as long as it can, and
 * turns to a module's tables, or to its code, for a frame that the cache does not know. */
#include "unwind/unwind.h"

#include "unwind/modules.h"
#include "unwind/recover.h"
#include "unwind/rule_cache.h"
#include "unwind/stack.h"
#include "unwind/step.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

enum { SHORT_REGISTERS = 1 << REGISTER_PC | 1 << REGISTER_SP | 1 << REGISTER_BP };

/* Where the value of bp came from, when that is no slot of the stack. */
enum { BP_FROM_START, BP_ALREADY_CHECKED };

struct walker {
    struct unwind_walk *walk;
    struct registers registers;
    bool interrupted; /* pc is the next instruction of its frame, and not a return address */
    struct memory_window window;
    uintptr_t bp_slot;
    bool uses_cache;
    bool thorough;        /* it keeps track of every register */
    bool dropped_some;    /* it has taken a short step, which loses the other registers */
    bool needs_registers; /* it stopped where a thorough walk may get on */
};

static uintptr_t frame_address(const struct walker *walker)
{
    return walker->registers.values[REGISTER_PC] - !walker->interrupted;
}

/* The state of a run of short steps, apart from the walker so that it stays in registers. */
struct short_run {
    uintptr_t address, sp, bp, bp_slot;
    uintptr_t low, span; /* a word may be read at low + n, for any n below span */
    struct unwind_check *check;
};

ALWAYS_INLINE void copy_window(struct short_run *run, const struct memory_window *window)
{
    run->low = window->low;
    run->span = window->size < WORD_BYTES ? 0 : window->size - WORD_BYTES + 1;
}

ALWAYS_INLINE bool read_slot(struct walker *walker, struct short_run *run, uintptr_t slot,
                             uintptr_t *value)
{
    if (unlikely(slot - run->low >= run->span)) {
        if (!memory_window_move(&walker->window, slot, WORD_BYTES))
            return false;
        copy_window(run, &walker->window);
    }
    *value = memory_word(slot);
    return true;
}

ALWAYS_INLINE void add_check(struct short_run *run, uintptr_t slot, uintptr_t value)
{
    *run->check++ = (struct unwind_check){(const uintptr_t *)slot, value};
}

/* A saved bp is checked only if it goes on to locate a frame. Elsewhere it is just a variable. */
ALWAYS_INLINE void rely_on_bp(struct walker *walker, struct short_run *run)
{
    if (run->bp_slot == BP_FROM_START)
        walker->walk->needs_bp = true;
    else if (run->bp_slot != BP_ALREADY_CHECKED)
        add_check(run, run->bp_slot, run->bp);
    run->bp_slot = BP_ALREADY_CHECKED;
}

ALWAYS_INLINE bool short_step(struct walker *walker, struct short_run *run, union short_rule rule,
                              bool checking)
{
    uintptr_t cfa = run->sp + rule.cfa_offset, pc;
    intptr_t bp_offset = rule.bp_offset;
    if (rule.kind != SHORT_FROM_SP) {
        if (unlikely(rule.kind == SHORT_OUTERMOST)) {
            walker->walk->complete = true;
            return false;
        }
        if (checking)
            rely_on_bp(walker, run);
        cfa = run->bp + rule.cfa_offset;
        if (unlikely(rule.kind == SHORT_REALIGNED)) {
            uintptr_t slot = cfa;
            if (!read_slot(walker, run, slot, &cfa))
                return false;
            if (checking)
                add_check(run, slot, cfa);
            bp_offset = run->bp - cfa;
        }
    }
    if (unlikely(cfa <= run->sp) || !read_slot(walker, run, cfa - WORD_BYTES, &pc))
        return false;
    if (checking)
        add_check(run, cfa - WORD_BYTES, pc);
    if (bp_offset) {
        run->bp_slot = cfa + bp_offset;
        if (!read_slot(walker, run, run->bp_slot, &run->bp))
            return false;
    }
    run->sp = cfa;
    run->address = pc - 1;
    return true;
}

/* Takes one step by the given rule, and more by the cache. False when the walk is over. */
ALWAYS_INLINE bool run_short_steps(struct walker *walker, union short_rule rule, bool checking)
{
    enum { MOST_CHECKS_A_FRAME = 3 };
    struct unwind_walk *walk = walker->walk;
    uintptr_t *values = walker->registers.values;
    struct rule_cache cache = walker->uses_cache ? rule_cache_view() : rule_cache_empty_view();
    uintptr_t *out = walk->addresses + walk->depth, *end = walk->addresses + walk->capacity;
    uintptr_t *stack_pointers = walk->stack_pointers ? walk->stack_pointers + walk->depth : NULL;
    struct short_run run = {
        .address = frame_address(walker),
        .sp = values[REGISTER_SP],
        .bp = registers_have(&walker->registers, REGISTER_BP) ? values[REGISTER_BP] : 0,
        .bp_slot = walker->bp_slot,
        .check = checking ? walk->checks + walk->check_count : NULL};
    const struct unwind_check *checks_end = checking ? walk->checks + 2 * walk->capacity : NULL;
    copy_window(&run, &walker->window);

    bool goes_on;
    do {
        if (checking && unlikely(checks_end - run.check < MOST_CHECKS_A_FRAME)) {
            walk->repeatable = false;
            run.check = walk->checks;
        }
        if (stack_pointers)
            *stack_pointers++ = run.sp;
        uintptr_t address = *out++ = run.address;
        goes_on = short_step(walker, &run, rule, checking) && out != end;
        if (run.address != address)
            rule = rule_cache_find(cache, run.address);
    } while (likely(goes_on && rule.kind != SHORT_NONE));

    walk->depth = out - walk->addresses;
    if (checking)
        walk->check_count = run.check - walk->checks;
    values[REGISTER_PC] = run.address + 1;
    values[REGISTER_SP] = run.sp;
    values[REGISTER_BP] = run.bp;
    walker->registers.known = SHORT_REGISTERS;
    walker->bp_slot = run.bp_slot;
    walker->interrupted = false;
    walker->dropped_some = true;
    return goes_on;
}

static bool follow_short_rules(struct walker *walker, union short_rule rule)
{
    return walker->walk->repeatable ? run_short_steps(walker, rule, true)
                                    : run_short_steps(walker, rule, false);
}

static void add_frame(struct walker *walker, uintptr_t address)
{
    struct unwind_walk *walk = walker->walk;
    if (walk->stack_pointers)
        walk->stack_pointers[walk->depth] = walker->registers.values[REGISTER_SP];
    walk->addresses[walk->depth++] = address;
}

static bool follow_general_rules(struct walker *walker, const struct frame_rules *rules)
{
    uintptr_t sp = walker->registers.values[REGISTER_SP];
    add_frame(walker, frame_address(walker));
    walker->walk->repeatable = false;
    if (!step_to_caller(&walker->registers, rules, &walker->window)) {
        walker->needs_registers = walker->dropped_some;
        return false;
    }
    /* Only a signal, or a switch of context caught half-way, may lead to another stack. */
    bool may_switch = walker->interrupted || rules->signal_frame;
    walker->interrupted = rules->signal_frame;
    walker->walk->has_handler |= rules->signal_frame;
    return may_switch || walker->registers.values[REGISTER_SP] > sp;
}

enum finding { FOUND_RULES, FOUND_FRAME_ONLY, FOUND_NO_FRAME };

/* Assembly code may have a blank entry and still push registers, as glibc's mpn functions do. A
 * pushed pointer may by chance follow data that reads as a call. */
static bool belies_entry(struct walker *walker, const struct frame_rules *rules)
{
    uintptr_t top;
    return rules->is_blank && !rules->signal_frame &&
           rules->row.registers[REGISTER_PC].kind == RULE_SAVED &&
           memory_read_word(&walker->window, walker->registers.values[REGISTER_SP], &top) &&
           !(recover_follows_call(top, (struct memory_window){0}) && modules_find(top - 1));
}

static enum finding find_rules(struct walker *walker, const struct module *module,
                               struct frame_rules *rules)
{
    uintptr_t pc = walker->registers.values[REGISTER_PC], address = frame_address(walker);
    bool in_tables = module && cfi_find_rules(&module->tables, address, rules);
    bool needs_call = !walker->interrupted && !(in_tables && rules->signal_frame);
    if (needs_call &&
        !recover_follows_call(pc, in_tables ? module->readable_code : (struct memory_window){0}))
        return FOUND_NO_FRAME;
    if (in_tables && belies_entry(walker, rules))
        recover_rules(pc, !walker->interrupted, rules);
    if (in_tables)
        return FOUND_RULES;
    if (module && stack_is_loader_root(module, address)) {
        *rules = (struct frame_rules){0};
        rules->row.registers[REGISTER_PC].kind = RULE_UNDEFINED;
        return FOUND_RULES;
    }
    return recover_rules(pc, !walker->interrupted, rules) ? FOUND_RULES : FOUND_FRAME_ONLY;
}

/* Not inlined, so that a walk which the cache can serve needs little stack. */
static __attribute__((noinline)) bool follow_new_frame(struct walker *walker)
{
    uintptr_t pc = walker->registers.values[REGISTER_PC], address = frame_address(walker);
    if (stack_is_fiber_root(pc)) {
        add_frame(walker, pc); /* no call comes before it */
        walker->walk->complete = true;
        return false;
    }
    const struct module *module = modules_find(address);
    struct frame_rules rules;
    enum finding finding = find_rules(walker, module, &rules);
    if (finding == FOUND_FRAME_ONLY)
        add_frame(walker, address);
    if (finding != FOUND_RULES)
        return false;

    union short_rule rule = short_rule_from(&rules);
    if (rule.kind == SHORT_NONE || (walker->thorough && rule.kind != SHORT_OUTERMOST))
        return follow_general_rules(walker, &rules);
    if (module && walker->uses_cache) /* code in no file may be rewritten without notice */
        rule_cache_add(address, rule);
    return follow_short_rules(walker, rule);
}

/* Every turn adds a frame or ends the walk, so the capacity bounds it. */
static void follow_frames(struct walker *walker)
{
    struct unwind_walk *walk = walker->walk;
    for (bool goes_on = true; goes_on && walk->depth < walk->capacity;) {
        union short_rule rule = {.kind = SHORT_NONE};
        if (walker->uses_cache)
            rule = rule_cache_find(rule_cache_view(), frame_address(walker));
        goes_on =
            rule.kind != SHORT_NONE ? follow_short_rules(walker, rule) : follow_new_frame(walker);
    }
    if (walker->window.moved)
        walk->repeatable = false;
}

/* Of the thread's own stack, only the part in use is sure to be mapped. */
static struct memory_window live_part(const struct unwind_stack *stack, uintptr_t sp)
{
    if (sp < stack->low + RED_ZONE_BYTES || sp >= stack->high)
        return (struct memory_window){0};
    return (struct memory_window){sp - RED_ZONE_BYTES, stack->high - sp + RED_ZONE_BYTES, false};
}

/* The registers are already in place. Returns whether a thorough walk may get further. */
static bool walk_once(struct walker *walker, struct unwind_walk *walk,
                      const struct unwind_stack *stack, bool thorough)
{
    walker->walk = walk;
    walker->window = live_part(stack, walker->registers.values[REGISTER_SP]);
    walker->bp_slot = BP_FROM_START;
    walker->uses_cache = !thorough && !modules_unloading();
    walker->thorough = thorough;
    walker->dropped_some = walker->needs_registers = false;
    walk->depth = walk->check_count = 0;
    walk->complete = walk->has_handler = walk->needs_bp = false;
    walk->repeatable = walk->checks && walk->capacity > 1 && walker->uses_cache;
    follow_frames(walker);
    return walker->needs_registers;
}

static void start_at_signal(struct walker *walker, const ucontext_t *context)
{
    registers_from_context(walker->registers.values, context);
    walker->registers.known = (1 << REGISTER_COUNT) - 1;
    walker->interrupted = true;
}

static void start_at_caller(struct walker *walker, struct unwind_caller caller)
{
    walker->registers.values[REGISTER_PC] = caller.pc;
    walker->registers.values[REGISTER_SP] = caller.sp;
    walker->registers.values[REGISTER_BP] = caller.bp;
    walker->registers.known = SHORT_REGISTERS;
    walker->interrupted = false;
}

void unwind_from_signal(struct unwind_walk *walk, const struct unwind_stack *stack,
                        const ucontext_t *context)
{
    struct walker walker;
    for (int thorough = 0; thorough <= 1; thorough++) {
        start_at_signal(&walker, context);
        if (!walk_once(&walker, walk, stack, thorough))
            break;
    }
}

void unwind_from_caller(struct unwind_walk *walk, const struct unwind_stack *stack,
                        struct unwind_caller caller)
{
    struct walker walker;
    for (int thorough = 0; thorough <= 1; thorough++) {
        start_at_caller(&walker, caller);
        if (!walk_once(&walker, walk, stack, thorough))
            break;
    }
}

uint32_t unwind_registers(struct unwind_walk *walk, const struct unwind_stack *stack,
                          const ucontext_t *context, const struct unwind_caller *caller,
                          uintptr_t *values)
{
    struct walker walker = {0};
    if (context)
        start_at_signal(&walker, context);
    else
        start_at_caller(&walker, *caller);
    walk_once(&walker, walk, stack, true);
    if (walk->depth < walk->capacity || walk->complete)
        return 0;
    for (int i = 0; i < REGISTER_COUNT; i++)
        values[i] = walker.registers.values[i];
    return walker.registers.known &
           (walk->depth ? REGISTERS_PRESERVED | 1 << REGISTER_PC : (1 << REGISTER_COUNT) - 1);
}

bool unwind_start(void)
{
    stack_start();
    return rule_cache_start() && modules_start();
}
