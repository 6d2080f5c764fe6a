/* The agent for CPython. It hides the interpreter's native frames, and puts in their place the
 * Python frames that they run. */
#include "agents/python/frames.h"

#include <stdatomic.h>

/* A process seldom has a second: one that is loaded again, or that an extension is linked to. */
enum { MOST_INTERPRETERS = 16 };

static struct python_interpreter interpreters[MOST_INTERPRETERS];
static _Atomic uint32_t interpreter_count;
static const struct nacre_host *recorder;

/* Parts of the paths of modules that only carry calls between Python and the user's native code, or
 * that other builds have inside the interpreter. */
static const char *const glue_paths[] = {"/lib-dynload/", "/libffi.", "/libffi-", "/_cffi_backend.",
                                         "/mpi4py/MPI."};

/* A greenlet runs on top of whatever was on the stack when it first started. */
static bool is_greenlet(const struct nacre_module *module)
{
    return strstr(module->path, "greenlet.cpython") != NULL;
}

/* Stands for an interpreter that runs no Python code, as when it starts or ends. */
static const struct nacre_logical_ip interpreter_ip = {1, 0};

struct thread_state {
    const struct python_interpreter *python; /* NULL if the walk has no frame of one */
    uint32_t next_group;
    uint32_t stand_in; /* the physical frame that shows as the interpreter, if any does */
    struct python_stack stack;
};

static bool meet(const struct nacre_host *host, const struct nacre_module *module)
{
    recorder = host;
    uint32_t count = interpreter_count;
    if (count < MOST_INTERPRETERS && python_recognise(host, module, &interpreters[count])) {
        interpreter_count = count + 1;
        return true;
    }
    for (size_t i = 0; count && i < sizeof glue_paths / sizeof *glue_paths; i++)
        if (strstr(module->path, glue_paths[i]))
            return true;
    return (count && is_greenlet(module)) ||
           (python_is_command(module) && !host->find_symbol(module, "PyEval_EvalCode", NULL));
}

static uint32_t claim(const struct nacre_module *module, uintptr_t address)
{
    for (uint32_t i = 0, count = interpreter_count; i < count; i++) {
        const struct python_interpreter *python = &interpreters[i];
        if (python->module != module)
            continue;
        if (python_is_loop(python, address))
            return i << KIND_BITS | KIND_LOOP;
        return python_owns(recorder, python, address) ? i << KIND_BITS | KIND_INTERPRETER : 0;
    }
    return !module ? 0 : is_greenlet(module) ? KIND_GREENLET : KIND_GLUE;
}

static void begin(struct nacre_walk *walk)
{
    struct thread_state *state = walk->state;
    state->python = NULL;
    state->next_group = state->stack.group_count = 0;
    state->stack.is_whole = true;
    state->stand_in = state->stack.base = UINT32_MAX;
    for (uint32_t i = 0; i < walk->frame_count; i++) {
        enum python_kind kind = python_kind_of(walk, i);
        if (kind < KIND_INTERPRETER)
            continue;
        state->python = &interpreters[walk->frames[i].kind >> KIND_BITS];
        if (kind == KIND_LOOP) {
            python_stack_read(walk, state->python, &state->stack);
            bool is_empty = state->stack.is_whole && !state->stack.ip_count;
            state->stand_in = is_empty ? i : UINT32_MAX;
            if (is_empty)
                state->stack.group_count = 0;
            return;
        }
        /* The last is the command's entry point, outside libc's frames. */
        if (i + 1 < walk->frame_count)
            state->stand_in = i;
    }
}

static enum nacre_answer step(struct nacre_walk *walk, struct nacre_step *bichord)
{
    struct thread_state *state = walk->state;
    const struct python_stack *stack = &state->stack;
    const struct python_group *group = &stack->groups[state->next_group];
    const struct python_group *end = &stack->groups[stack->group_count];
    if (!state->python)
        return NACRE_NATIVE;
    if (bichord->first == state->stand_in) {
        if (!bichord->logical_capacity)
            return NACRE_PARTIAL;
        bichord->logical[bichord->logical_count++] = interpreter_ip;
    }
    if (group < end && group->physical < bichord->first)
        return NACRE_PARTIAL; /* another agent has taken in its frame */
    if (group < end && group->physical == bichord->first) {
        bichord->logical_count =
            group->count < bichord->logical_capacity ? group->count : bichord->logical_capacity;
        for (uint32_t i = 0; i < bichord->logical_count; i++)
            bichord->logical[i] = stack->ips[group->first + i];
        if (bichord->logical_count < group->count || (group + 1 == end && !stack->is_whole))
            return NACRE_PARTIAL;
        group++;
        state->next_group++;
    }
    if (bichord->logical_count > 1)
        return NACRE_PAIRED;
    uint32_t limit = group < end ? group->physical : walk->frame_count, next = bichord->first + 1;
    while (next < limit && next != state->stand_in && walk->frames[next].agent == walk->agent)
        next++;
    bichord->physical_count = next - bichord->first;
    return next > stack->base ? NACRE_ROOT : NACRE_PAIRED;
}

static bool end_walk(struct nacre_walk *walk, struct nacre_cursor cursor)
{
    (void)cursor;
    const struct thread_state *state = walk->state;
    return state->stack.is_whole && state->next_group == state->stack.group_count;
}

static bool describe(struct nacre_walk *walk, struct nacre_logical_ip ip,
                     struct nacre_source *source)
{
    static const char name[] = "[Python interpreter]";
    const struct thread_state *state = walk->state;
    if (ip.module != interpreter_ip.module)
        return python_code_describe(state->python, ip, source);
    memcpy(source->function, name, sizeof name);
    return true;
}

/* The GIL's are the only condition variables in the interpreter's static state. */
static const char *name_lock(uintptr_t condition)
{
    for (uint32_t i = 0, count = interpreter_count; i < count; i++)
        if (address_range_holds(interpreters[i].runtime, condition))
            return "[GIL]";
    return NULL;
}

const struct nacre_agent python_agent = {
    .size = sizeof(struct nacre_agent),
    .name = "Python",
    .state_size = sizeof(struct thread_state),
    .meet = meet,
    .claim = claim,
    .begin = begin,
    .step = step,
    .end = end_walk,
    .describe = describe,
    .name_lock = name_lock,
};
