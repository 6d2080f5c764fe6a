/* The agent of runtime.c. It uses every part of the interface. */
#include "runtime.h"

#include <limits.h>
#include <nacre/agent.h>
#include <string.h>
#include <unistd.h>

enum kind { RUN = 1, GLUED, HIDDEN, IDLE, BROKEN, GREEDY, SHY, IN_REGISTER, LOCKED, KINDS };

enum { RBX = 3, NAME_BYTES = 16 };

#define SYMBOL(name) QUOTED(OWN(name))

static struct {
    const char *symbol;
    uintptr_t start;
    size_t size;
} functions[KINDS] = {
    [RUN] = {.symbol = SYMBOL(run)},       [GLUED] = {.symbol = SYMBOL(glued)},
    [HIDDEN] = {.symbol = SYMBOL(hidden)}, [IDLE] = {.symbol = SYMBOL(idle)},
    [BROKEN] = {.symbol = SYMBOL(broken)}, [GREEDY] = {.symbol = SYMBOL(greedy)},
    [SHY] = {.symbol = SYMBOL(shy)},       [IN_REGISTER] = {.symbol = SYMBOL(in_register)},
    [LOCKED] = {.symbol = SYMBOL(locked)},
};

static const struct activation *(*top)(void);
static const struct lock *lock;
static volatile unsigned *samples;
static const struct nacre_host *recorder;

struct state {
    const struct activation *next;
    uint32_t paired;
};

static bool start(const struct nacre_host *host, nacre_agent_id id)
{
    char sentence[128] = "An agent started on ";
    gethostname(sentence + strlen(sentence), HOST_NAME_MAX);
    host->tell(sentence);
    recorder = host;
    return nacre_pool_agent(host->pool, id) == &nacre_agent;
}

static bool meet(const struct nacre_host *host, const struct nacre_module *module)
{
    if (!host->find_symbol(module, SYMBOL(top), NULL))
        return false;
    top = (__typeof__(top))host->find_symbol(module, SYMBOL(top), NULL);
    lock = (const struct lock *)host->find_symbol(module, SYMBOL(lock), NULL);
    samples = (unsigned *)host->find_symbol(module, SYMBOL(samples), NULL);
    for (int kind = RUN; kind < KINDS; kind++)
        functions[kind].start =
            host->find_symbol(module, functions[kind].symbol, &functions[kind].size);
    host->tell("The " QUOTED(COLOUR) " runtime is here.");
    return true;
}

static uint32_t claim(const struct nacre_module *module, uintptr_t address)
{
    for (int kind = RUN; module && kind < KINDS; kind++)
        if (address - functions[kind].start < functions[kind].size)
            return kind;
    return 0;
}

static void begin(struct nacre_walk *walk)
{
    *(struct state *)walk->state = (struct state){top(), 0};
    *samples += walk->is_sample;
}

static void add_function(struct nacre_step *step, const char *name)
{
    uint64_t hash = 0;
    for (const char *c = name; *c; c++)
        hash = hash * 257 + (unsigned char)*c;
    step->logical[step->logical_count++] = nacre_logical_ip_of((uintptr_t)name, hash);
}

static enum nacre_answer step_run(struct nacre_walk *walk, struct nacre_step *step)
{
    struct state *state = walk->state;
    const struct nacre_physical_frame *frame = &walk->frames[step->first];
    const struct activation *activation = state->next;
    if ((uintptr_t)activation < frame->sp || (uintptr_t)activation >= frame->cfa)
        return NACRE_PAIRED;
    for (uint32_t i = activation->count; i-- > 0;)
        add_function(step, activation->names[i]);
    if (frame[1].agent == walk->agent && frame[1].kind == GLUED)
        step->physical_count = 2;
    state->next = activation->outer;
    state->paired += activation->count;
    return NACRE_PAIRED;
}

static enum nacre_answer step_in_register(struct nacre_walk *walk, struct nacre_step *step)
{
    struct nacre_registers registers;
    if (step->first == 0)
        return NACRE_PAIRED;
    if (!walk->host->registers(walk, step->first, &registers) || !(registers.known >> RBX & 1) ||
        !walk->host->is_readable(walk, registers.values[RBX], NAME_BYTES))
        return NACRE_PARTIAL;
    add_function(step, (const char *)registers.values[RBX]);
    ((struct state *)walk->state)->paired++;
    return NACRE_PAIRED;
}

static enum nacre_answer step(struct nacre_walk *walk, struct nacre_step *step)
{
    char byte;
    switch (walk->frames[step->first].kind) {
    case RUN:
        return step_run(walk, step);
    case IN_REGISTER:
        return step_in_register(walk, step);
    case IDLE:
        walk->blame = walk->is_sample ? NACRE_BLAME_IDLENESS : NULL;
        return NACRE_PAIRED;
    case BROKEN: /* it follows a pointer that is not yet set */
        return walk->host->read(&byte, 8, 1) || walk->host->is_readable(walk, 8, 1) ? NACRE_PAIRED
                                                                                    : NACRE_PARTIAL;
    case GREEDY:
        step->physical_count = walk->frame_count + 1;
        return NACRE_PAIRED;
    case SHY:
        return NACRE_NATIVE;
    default:
        return NACRE_PAIRED;
    }
}

/* The cursor must show all that was paired, and every physical frame once. */
static bool end(struct nacre_walk *walk, struct nacre_cursor cursor)
{
    const struct state *state = walk->state;
    uint32_t physical = 0, logical = 0;
    for (const struct nacre_bichord *bichord; (bichord = nacre_cursor_step_bichord(&cursor));) {
        while (nacre_cursor_step_physical(&cursor))
            physical++;
        while (nacre_cursor_step_logical(&cursor))
            logical += bichord->agent == walk->agent;
    }
    return !state->next && physical == walk->frame_count && logical == state->paired;
}

static bool describe(struct nacre_walk *walk, struct nacre_logical_ip ip,
                     struct nacre_source *source)
{
    (void)walk;
    strncat(source->function, (const char *)ip.module, NAME_BYTES);
    strncat(source->file, QUOTED(COLOUR) ".script", sizeof source->file - 1);
    source->line = strlen(source->function);
    return strcmp(source->function, "nameless") != 0;
}

static const char *name_lock(uintptr_t condition)
{
    return condition == (uintptr_t)&lock->condition ? "[" QUOTED(COLOUR) " lock]" : NULL;
}

static void forked(void)
{
    recorder->tell("The " QUOTED(COLOUR) " agent saw a fork.");
}

const struct nacre_agent nacre_agent = {
    sizeof nacre_agent,
    QUOTED(COLOUR),
    sizeof(struct state),
    start,
    meet,
    claim,
    begin,
    step,
    end,
    describe,
    name_lock,
    forked,
};
