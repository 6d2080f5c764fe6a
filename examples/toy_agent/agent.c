/* An agent for the toy interpreter: each frame of toy_evaluate becomes the functions that it runs.
 * docs/agents.md goes through it. */
#include "toy.h"

#include <nacre/agent.h>
#include <string.h>

static uintptr_t evaluate;
static size_t evaluate_size;
static struct toy_activation *const *current;

static bool meet(const struct nacre_host *host, const struct nacre_module *module)
{
    uintptr_t variable = host->find_symbol(module, "toy_current", NULL);
    if (!variable)
        return false;
    current = (struct toy_activation *const *)variable;
    evaluate = host->find_symbol(module, "toy_evaluate", &evaluate_size);
    return true;
}

static uint32_t claim(const struct nacre_module *module, uintptr_t address)
{
    (void)module;
    return address - evaluate < evaluate_size;
}

/* The state is the next activation that has yet to be paired with its frame. */
static void begin(struct nacre_walk *walk)
{
    *(const struct toy_activation **)walk->state = *current;
}

static enum nacre_answer step(struct nacre_walk *walk, struct nacre_step *bichord)
{
    const struct toy_activation **next = walk->state, *activation = *next;
    const struct nacre_physical_frame *frame = &walk->frames[bichord->first];
    /* A frame that is just starting or ending has no activation, and stays hidden. */
    if ((uintptr_t)activation < frame->sp || (uintptr_t)activation >= frame->cfa)
        return NACRE_PAIRED;
    if (activation->depth > bichord->logical_capacity)
        return NACRE_PARTIAL;
    /* Instructions are never freed, so an address is enough to tell one from all others. */
    for (unsigned i = activation->depth; i-- > 0;)
        bichord->logical[bichord->logical_count++] =
            nacre_logical_ip_of(1, (uintptr_t)activation->at[i]);
    *next = activation->outer;
    return NACRE_PAIRED;
}

static bool describe(struct nacre_walk *walk, struct nacre_logical_ip ip,
                     struct nacre_source *source)
{
    const struct toy_instruction *instruction = (const struct toy_instruction *)ip.offset;
    if (!walk->host->is_readable(walk, ip.offset, sizeof *instruction))
        return false;
    strncat(source->function, instruction->function, sizeof source->function - 1);
    strncat(source->file, instruction->file, sizeof source->file - 1);
    source->line = instruction->line;
    return true;
}

const struct nacre_agent nacre_agent = {
    .size = sizeof nacre_agent,
    .name = "toy",
    .state_size = sizeof(struct toy_activation *),
    .meet = meet,
    .claim = claim,
    .begin = begin,
    .step = step,
    .describe = describe,
};
