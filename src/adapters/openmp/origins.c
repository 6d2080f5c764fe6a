/* Tasks that make tasks could give each its own origin. So a task takes that of an ancestor with
 * the same directive; and once a task has many kinds of descendants, a directive gets only one. */
#include "adapters/openmp/origins.h"

#include "format/logical_paths.h"
#include "record/recorder.h"
#include "record/warning.h"

enum { MOST_PROBES = 64, MOST_DESCENDANTS = 64 };

struct origin origins[1 << ORIGIN_BITS];

static uint64_t mix(uint64_t digest, uint64_t word)
{
    digest = hash_spread(digest ^ word);
    return digest ^ digest >> 29;
}

/* Returns NO_ORIGIN if there is none with that key. With `claims`, it then returns one that is not
 * ready, for the caller to fill, if there is room. */
static uint32_t look_up(uint64_t key, bool claims)
{
    key = mix(key, (uint64_t)recorder_epoch << 32 | unwind_generation) | 1;
    for (uint32_t probe = 0; probe < MOST_PROBES; probe++) {
        uint32_t number = 1 + ((key >> 32) + probe) % ((1 << ORIGIN_BITS) - 1);
        struct origin *origin = &origins[number];
        uint64_t found = __atomic_load_n(&origin->key, __ATOMIC_RELAXED);
        if (found == key && __atomic_load_n(&origin->is_ready, __ATOMIC_ACQUIRE))
            return number;
        if (!found && !claims)
            return NO_ORIGIN;
        if (!found && __atomic_compare_exchange_n(&origin->key, &found, key, false,
                                                  __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            return number;
    }
    if (claims)
        warn_because("follow every OpenMP region and task to where it began",
                     "there are too many such places");
    return NO_ORIGIN;
}

static const void *code_of(const struct directive *directive)
{
    return directive->body ? directive->body : directive->returns;
}

struct stack_facts {
    uint64_t digest; /* of the logical path, whichever thread has it */
    uint32_t reach;
};

static struct stack_facts read_stack(struct thread *thread, const struct directive *directive)
{
    const struct team_level *level = present_level(thread);
    struct unwind_walk walk = paths_new_walk(&thread->paths);
    unwind_from_caller(&walk, &thread->stack, directive->caller);
    struct stack_facts facts = {mix(level->anchor.place, level->origin), 0};
    for (uint32_t i = 0; i < walk.depth; i++) {
        if (level->anchor.place && walk.stack_pointers[i] >= level->anchor.base)
            break;
        facts.digest = mix(facts.digest, walk.addresses[i]);
        if (!facts.reach && walk.addresses[i] + 1 == (uintptr_t)directive->returns)
            facts.reach = walk.stack_pointers[i] - directive->caller.sp;
    }
    return facts;
}

/* Fills in what regions and tasks share. Returns the path, which ends in the function that has the
 * directive even if that is gone from the stack. */
static uint32_t fill(struct thread *thread, struct origin *origin, const struct site *site,
                     const struct directive *directive)
{
    struct path_table *paths = &thread->paths;
    uintptr_t function = (uintptr_t)directive->body;
    uint32_t path = site->path;
    if (!function)
        function = function_called_before((uintptr_t)directive->returns, directive->caller.pc);
    if (function) {
        path = paths_add_link(paths, &thread->writer, path, link_of(LINK_FUNCTION, 0));
        path = paths_add_address(paths, &thread->writer, path, function);
    }
    if (path == LOG_NONE)
        path = site->path;
    origin->place = place_of(thread->writer.stream, path);
    origin->body = directive->body;
    origin->code = code_of(directive);
    origin->has_jumped = function && !directive->body;
    return path;
}

static bool serves(uint32_t origin, const struct directive *directive)
{
    return origin != NO_ORIGIN && origins[origin].body == directive->body;
}

static uint32_t new_region(struct thread *thread, struct call_type *type,
                           const struct directive *directive)
{
    const struct site *site = thread->site;
    uint32_t number = look_up(
        mix(mix(0, place_of(thread->writer.stream, site->path)), (uintptr_t)directive->body), true);
    struct origin *origin = &origins[number];
    if (number == NO_ORIGIN || origin->is_ready)
        return number;
    uint32_t path = fill(thread, origin, site, directive);
    if (path != site->path)
        path =
            paths_add_link(&thread->paths, &thread->writer, site->path, link_of(LINK_JOIN, path));
    const struct site *joined = path == LOG_NONE ? NULL : sites_at_path(thread, type, path);
    origin->site = (joined ? joined : site)->number;
    origin->reach = directive->returns ? read_stack(thread, directive).reach : 0;
    __atomic_store_n(&origin->is_ready, true, __ATOMIC_RELEASE);
    return number;
}

uint32_t origin_of_region(struct thread *thread, struct call_type *type,
                          const struct directive *directive)
{
    struct site *site = thread->site;
    if (!serves(site->origin, directive))
        site->origin = new_region(thread, type, directive);
    if (site->origin != NO_ORIGIN)
        thread->site = thread->sites.sites[origins[site->origin].site];
    return site->origin;
}

static void note_recursion(struct origin *origin)
{
    if (!__atomic_load_n(&origin->recurs, __ATOMIC_RELAXED))
        __atomic_store_n(&origin->recurs, true, __ATOMIC_RELAXED);
}

static uint32_t new_task(struct thread *thread, const struct site *site,
                         const struct directive *directive)
{
    uint32_t parent = present_level(thread)->origin;
    uint32_t root = origins[parent].root;
    uint64_t key = mix(read_stack(thread, directive).digest, (uintptr_t)directive->body);
    bool is_crowded =
        root != NO_ORIGIN && look_up(key, false) == NO_ORIGIN &&
        __atomic_fetch_add(&origins[root].descendants, 1, __ATOMIC_RELAXED) >= MOST_DESCENDANTS;
    uint32_t number =
        look_up(is_crowded ? mix(mix(0, root), (uintptr_t)code_of(directive)) : key, true);
    struct origin *origin = &origins[number];
    if (number == NO_ORIGIN || origin->is_ready)
        return number;
    fill(thread, origin, site, directive);
    origin->parent = parent;
    origin->root = root != NO_ORIGIN ? root : number;
    origin->recurs = is_crowded;
    __atomic_store_n(&origin->is_ready, true, __ATOMIC_RELEASE);
    return number;
}

static uint32_t task_at_site(struct thread *thread, const struct directive *directive)
{
    static struct call_type type = {"!$omp task", CALL_FAMILY_OPENMP, 0};
    struct site *site = sites_find_aside(thread, &type, directive->caller);
    if (site && !serves(site->origin, directive))
        site->origin = new_task(thread, site, directive);
    return site ? site->origin : NO_ORIGIN;
}

uint32_t origin_of_task(struct thread *thread, const struct directive *directive)
{
    const struct team_level *level = present_level(thread);
    const void *code = code_of(directive);
    for (uint32_t at = level->origin; origins[at].root != NO_ORIGIN; at = origins[at].parent)
        if (origins[at].code == code) {
            note_recursion(&origins[at]);
            return at;
        }
    if (!level->is_in_recursion)
        return task_at_site(thread, directive);
    uint32_t *known = folded_place(thread, code, FOLDED_ORIGIN);
    uint32_t origin = known && *known ? *known : task_at_site(thread, directive);
    if ((known = folded_place(thread, code, FOLDED_ORIGIN)))
        *known = origin;
    return origin;
}
