/* Hides the frames of OpenMP runtimes. Those that started the thread's present region or task, and
 * all beyond them, become one logical frame: the place at which that work was made. */
#include "agents/openmp/anchor.h"
#include "format/openmp_marks.h"

#include <nacre/agent.h>
#include <string.h>

enum frame_kind { IN_RUNTIME = 1, IN_DOACROSS_WAIT };

__thread struct openmp_anchor openmp_anchor;

static const struct nacre_host *host;

static bool meet(const struct nacre_host *its_host, const struct nacre_module *module)
{
    host = its_host;
    return openmp_is_runtime_file(basename(module->path));
}

/* These spin once for each iteration of a loop, which is too often for events. */
static uint32_t claim(const struct nacre_module *module, uintptr_t address)
{
    static const char *const waits[] = {"GOMP_doacross_wait", "GOMP_doacross_ull_wait",
                                        "__kmpc_doacross_wait"};
    for (size_t i = 0; module && i < sizeof waits / sizeof *waits; i++) {
        size_t size = 0;
        uintptr_t start = host->find_symbol(module, waits[i], &size);
        if (start && address - start < size)
            return IN_DOACROSS_WAIT;
    }
    return module ? IN_RUNTIME : 0;
}

/* Another agent would miss the frames that it has yet to pair. */
static bool is_alone_before(const struct nacre_walk *walk, uint32_t end)
{
    for (uint32_t i = 0; i < end; i++)
        if (walk->frames[i].agent && walk->frames[i].agent != walk->agent)
            return false;
    return true;
}

static enum nacre_answer step(struct nacre_walk *walk, struct nacre_step *step)
{
    bool *is_past_anchor = walk->state, waits = false;
    uint32_t end = step->first;
    for (; end < walk->frame_count && walk->frames[end].agent == walk->agent; end++)
        waits |= walk->frames[end].kind == IN_DOACROSS_WAIT;
    step->physical_count = end - step->first;
    walk->witness = &openmp_anchor.place;

    if (!*is_past_anchor && openmp_anchor.place && walk->frames[end - 1].cfa > openmp_anchor.base) {
        *is_past_anchor = true;
        step->logical[step->logical_count++] = nacre_logical_ip_of_place(openmp_anchor.place);
        if (is_alone_before(walk, step->first))
            step->physical_count = walk->frame_count - step->first;
        if (walk->is_sample && step->first == 0)
            walk->blame = NAME_OMP_OVERHEAD;
    } else if (walk->is_sample && !*is_past_anchor) {
        step->logical[step->logical_count++] =
            nacre_logical_ip_of(waits ? OPENMP_FRAME_DOACROSS : OPENMP_FRAME_RUNTIME, 0);
    }
    return NACRE_PAIRED;
}

static void begin(struct nacre_walk *walk)
{
    *(bool *)walk->state = false;
}

static bool describe(struct nacre_walk *walk, struct nacre_logical_ip ip,
                     struct nacre_source *source)
{
    (void)walk;
    const char *name = ip.module == OPENMP_FRAME_DOACROSS ? NAME_OMP_DOACROSS : NAME_OMP_OVERHEAD;
    memcpy(source->function, name, strlen(name) + 1);
    return true;
}

/* Places name paths of the parent's log. */
static void forked(void)
{
    openmp_anchor.place = 0;
}

const struct nacre_agent openmp_agent = {
    .size = sizeof openmp_agent,
    .name = NAME_OPENMP_AGENT,
    .state_size = sizeof(bool),
    .meet = meet,
    .claim = claim,
    .begin = begin,
    .step = step,
    .describe = describe,
    .forked = forked,
};
