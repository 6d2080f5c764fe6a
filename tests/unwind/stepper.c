#include "stepper.h"

#include "harness.h"

#include <execinfo.h>
#include <signal.h>
#include <string.h>

enum { LONGEST_INSTRUCTION = 15 };

void call_trapping(void (*function)(void));

struct call {
    uintptr_t slot, return_address;
};

static struct {
    enum oracle oracle;
    struct unwind_stack stack;
    struct step_counts counts;
    struct path path;
    uintptr_t last_pc, last_sp;
    struct call calls[MOST_FRAMES]; /* outermost first */
    int call_count, outer_count;
} stepper;

/* The return addresses above an interrupted instruction, innermost first. */
static int backtrace_above(uintptr_t pc, uintptr_t *callers)
{
    void *frames[MOST_FRAMES];
    int total = backtrace(frames, MOST_FRAMES), count = 0, i = 0;
    while (i < total && (uintptr_t)frames[i] != pc)
        i++;
    while (++i < total)
        callers[count++] = (uintptr_t)frames[i];
    return count;
}

static void note_outer_calls(uintptr_t pc)
{
    uintptr_t callers[MOST_FRAMES];
    for (int i = backtrace_above(pc, callers); i-- > 0;)
        stepper.calls[stepper.call_count++] = (struct call){UINTPTR_MAX, callers[i]};
    stepper.outer_count = stepper.call_count;
}

/* A call is an instruction that pushes its own end and goes elsewhere. */
__attribute__((no_sanitize_address)) static void follow_calls(uintptr_t pc, uintptr_t sp)
{
    while (stepper.call_count && stepper.calls[stepper.call_count - 1].slot < sp)
        stepper.call_count--;
    uintptr_t top = *(const uintptr_t *)sp;
    if (sp == stepper.last_sp - sizeof top && top - stepper.last_pc - 1 < LONGEST_INSTRUCTION &&
        pc != top)
        stepper.calls[stepper.call_count++] = (struct call){sp, top};
}

/* Past a signal frame or at a fiber's root no call was made, so the address is not lowered. */
static bool stands_for(uintptr_t address, uintptr_t return_address, bool is_outer)
{
    return address == return_address - 1 || (is_outer && address == return_address);
}

static bool agrees_with_calls(const struct unwind_walk *walk, uintptr_t pc)
{
    int count = stepper.call_count, callers = (int)walk->depth - 1;
    if (callers < 0 || walk->addresses[0] != pc || callers > count ||
        (walk->complete && callers != count))
        return false;
    for (int i = 1; i <= callers; i++)
        if (!stands_for(walk->addresses[i], stepper.calls[count - i].return_address,
                        count - i < stepper.outer_count))
            return false;
    return !walk->repeatable || unwind_checks_hold(walk->checks, walk->check_count);
}

static bool agrees_with_backtrace(const struct unwind_walk *walk, uintptr_t pc)
{
    uintptr_t callers[MOST_FRAMES];
    int count = backtrace_above(pc, callers);
    if (count != (int)walk->depth - 1)
        return false;
    for (int i = 0; i < count; i++)
        if (!stands_for(walk->addresses[i + 1], callers[i], count - i <= stepper.outer_count))
            return false;
    return true;
}

static void judge_walk(const ucontext_t *context, uintptr_t pc)
{
    struct unwind_walk *walk = path_prepare(&stepper.path);
    if (stepper.counts.points++ % 2)
        walk->checks = NULL;
    unwind_from_signal(walk, &stepper.stack, context);

    const struct unwind_module *module = unwind_module_at(pc);
    stepper.counts.in_vdso += module && strcmp(module->path, MODULE_VDSO) == 0;
    stepper.counts.partial += !walk->complete;
    stepper.counts.wrong += !agrees_with_calls(walk, pc);
    if (stepper.oracle == CALLS_AND_BACKTRACE)
        stepper.counts.unlike_backtrace += !agrees_with_backtrace(walk, pc);
}

static void on_trap(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    const greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    uintptr_t pc = registers[REG_RIP], sp = registers[REG_RSP];
    if (!stepper.last_pc)
        note_outer_calls(pc);
    follow_calls(pc, sp);
    if (stepper.call_count > stepper.outer_count)
        judge_walk(context, pc);
    stepper.last_pc = pc;
    stepper.last_sp = sp;
}

struct step_counts step_through(void (*function)(void), enum oracle oracle)
{
    memset(&stepper, 0, sizeof stepper);
    stepper.oracle = oracle;
    unwind_stack_find(&stepper.stack);
    struct sigaction action = {.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO};
    sigaction(SIGTRAP, &action, NULL);
    call_trapping(function);
    return stepper.counts;
}
