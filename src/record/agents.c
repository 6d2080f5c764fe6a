#include "record/agents.h"

#include "agents/built_in.h"
#include "format/logical_paths.h"
#include "format/spin_lock.h"
#include "launch/plug_ins.h"
#include "record/bichords.h"
#include "record/memory.h"
#include "record/recorder.h"
#include "record/thread.h"
#include "unwind/memory.h"

#include <errno.h>

enum { MODULE_BUCKETS = 64 };

struct met_module {
    struct nacre_module public;
    const struct unwind_module *origin;
    const struct met_module *next;
    uint32_t accepted; /* like agents_at_work */
};

struct nacre_agent_pool agent_pool;
uint32_t agents_at_work;

static struct {
    bool lock;
    struct arena arena;
    const struct met_module *buckets[MODULE_BUCKETS]; /* read without the lock */
} met;

static uint32_t in_service; /* like agents_at_work */

static uintptr_t find_symbol(const struct nacre_module *module, const char *name, size_t *size)
{
    return unwind_find_export(((const struct met_module *)module)->origin, name, size);
}

static bool name_export_before(const struct nacre_module *module, uintptr_t address, char *name,
                               size_t capacity)
{
    return unwind_name_export_before(((const struct met_module *)module)->origin, address, name,
                                     capacity);
}

static nacre_place here(void)
{
    static struct call_type type = {"[place]", CALL_FAMILY_PTHREAD, 0};
    struct thread *thread = thread_hold_current();
    if (!thread)
        return 0;
    const struct site *site = thread->control.mode == MODE_STOPPED
                                  ? NULL
                                  : sites_find_aside(thread, &type, UNWIND_CALLER());
    nacre_place place = site ? place_of(thread->writer.stream, site->path) : 0;
    thread_release(thread);
    return place;
}

const struct nacre_host agent_host = {
    .size = sizeof agent_host,
    .pool = &agent_pool,
    .find_symbol = find_symbol,
    .read = memory_copy,
    .is_readable = bichords_is_readable,
    .registers = bichords_registers,
    .tell = recorder_note,
    .find_function = unwind_find_function,
    .name_export_before = name_export_before,
    .here = here,
};

static void enlist(const struct nacre_agent *agent)
{
    if (agent_pool.count == NACRE_MOST_AGENTS)
        return;
    agent_pool.agents[agent_pool.count++] = agent;
    if (!agent->start || agent->start(&agent_host, agent_pool.count))
        in_service |= 1U << (agent_pool.count - 1);
}

static void load(const char *path)
{
    static char sentence[2 * PATH_MAX];
    const char *why;
    const struct nacre_agent *agent = plug_in_open(path, &why);
    if (agent) {
        enlist(agent);
        return;
    }
    snprintf(sentence, sizeof sentence, "The agent %s could not be loaded: %s.", path, why);
    recorder_note(sentence);
}

void agents_start(const char *plug_ins)
{
    static char path[PATH_MAX];
    while (plug_ins_next(&plug_ins, path))
        load(path);
    for (const struct nacre_agent *const *agent = built_in_agents; *agent; agent++)
        enlist(*agent);
}

void agents_restart(void)
{
    /* Another thread may have been half-way through a meeting. */
    if (met.lock) {
        met.lock = false;
        met.arena = (struct arena){0};
    }
    for (uint32_t i = 0; i < agent_pool.count; i++)
        if (in_service >> i & 1 && agent_pool.agents[i]->forked)
            agent_pool.agents[i]->forked();
}

static const struct met_module *find_met(const struct unwind_module *origin)
{
    const struct met_module *module =
        __atomic_load_n(&met.buckets[origin->id % MODULE_BUCKETS], __ATOMIC_ACQUIRE);
    while (module && module->origin != origin)
        module = module->next;
    return module;
}

/* Under the lock. */
static void introduce(const struct unwind_module *origin)
{
    struct met_module *module = arena_take(&met.arena, sizeof *module);
    if (!module)
        return;
    const struct met_module **bucket = &met.buckets[origin->id % MODULE_BUCKETS];
    *module = (struct met_module){{origin->path, origin->bias, 0, 0}, origin, *bucket, 0};
    unwind_find_code(origin, &module->public.code_start, &module->public.code_end);
    for (uint32_t i = 0; i < agent_pool.count; i++)
        if (in_service >> i & 1 && agent_pool.agents[i]->meet(&agent_host, &module->public))
            module->accepted |= 1U << i;
    /* An agent that sets to work may claim code in no file, on stacks that are remembered. */
    if (module->accepted & ~__atomic_fetch_or(&agents_at_work, module->accepted, __ATOMIC_RELEASE))
        unwind_generation++;
    __atomic_store_n(bucket, module, __ATOMIC_RELEASE);
}

void agents_meet(const struct unwind_module *module)
{
    if (!in_service || find_met(module))
        return;
    int saved_errno = errno;
    uint64_t mask = swap_signal_mask(UINT64_MAX);
    spin_lock(&met.lock);
    if (!find_met(module))
        introduce(module);
    spin_unlock(&met.lock);
    swap_signal_mask(mask);
    errno = saved_errno;
}

void agents_claim(struct nacre_physical_frame *frame)
{
    const struct unwind_module *origin = unwind_module_at(frame->address);
    const struct met_module *module = origin ? find_met(origin) : NULL;
    uint32_t asked = module   ? module->accepted
                     : origin ? 0
                              : __atomic_load_n(&agents_at_work, __ATOMIC_ACQUIRE);
    frame->agent = NACRE_NO_AGENT;
    frame->kind = 0;
    for (uint32_t i = 0; asked >> i && !frame->kind; i++) {
        if (asked >> i & 1)
            frame->kind =
                agent_pool.agents[i]->claim(module ? &module->public : NULL, frame->address);
        if (frame->kind)
            frame->agent = i + 1;
    }
}

const char *agents_name_lock(const void *condition)
{
    uint32_t asked = __atomic_load_n(&agents_at_work, __ATOMIC_ACQUIRE);
    const char *name = NULL;
    for (uint32_t i = 0; asked >> i && !name; i++)
        if (asked >> i & 1 && agent_pool.agents[i]->name_lock)
            name = agent_pool.agents[i]->name_lock((uintptr_t)condition);
    return name;
}
