#include "record/sites.h"

#include "record/recorder.h"
#include "record/thread.h"

#include <string.h>

enum {
    BUCKET_MOST_STACKS = 24, /* checking more would take longer than walking */
    STACKS_MOST_BYTES = 16 << 20,
    FIRST_CAPACITY = 512,
};

void sites_forget_stacks(struct site_table *table)
{
    pair_map_clear(&table->folded);
    if (table->stack_arena.total_bytes == 0)
        return;
    memset(table->buckets, 0, sizeof table->buckets);
    arena_clear(&table->stack_arena);
}

void sites_release(struct site_table *table)
{
    arena_clear(&table->stack_arena);
    arena_clear(&table->site_arena);
    pair_map_clear(&table->numbers);
    pair_map_clear(&table->folded);
    pair_map_clear(&table->logical_numbers);
    pages_give_back(table->sites, table->capacity * sizeof *table->sites);
}

uint32_t sites_call_number(struct call_type *type)
{
    uint64_t known = __atomic_load_n(&type->definition, __ATOMIC_ACQUIRE);
    if (known >> 32 == recorder_epoch)
        return (uint32_t)known;
    uint64_t family = type->family;
    uint32_t number =
        log_define(&recorder_log, &(struct definition){DEFINE_CALL, &family, 1, {type->name}});
    if (number != LOG_WRITE_FAILED)
        __atomic_store_n(&type->definition, (uint64_t)recorder_epoch << 32 | number,
                         __ATOMIC_RELEASE);
    return number;
}

static bool make_room(struct site_table *table, uint32_t count)
{
    if (count < table->capacity)
        return true;
    uint32_t capacity = count ? 2 * count : FIRST_CAPACITY;
    struct site **sites = pages_take(capacity * sizeof *sites);
    if (!sites)
        return false;
    if (count)
        memcpy(sites, table->sites, count * sizeof *sites);
    pages_give_back(table->sites, count * sizeof *sites);
    table->sites = sites;
    table->capacity = capacity;
    return true;
}

struct site *sites_at_path(struct thread *thread, struct call_type *type, uint32_t path)
{
    struct site_table *table = &thread->sites;
    uint32_t call = sites_call_number(type);
    uint32_t *place = call == LOG_WRITE_FAILED ? NULL : pair_map_place(&table->numbers, path, call);
    if (!place)
        return NULL;
    if (*place)
        return table->sites[*place - 1];
    if (!make_room(table, thread->writer.site_count) || !log_has_room(&thread->writer))
        return NULL;
    struct site *site = arena_take(&table->site_arena, sizeof *site);
    if (!site)
        return NULL;
    site->number = log_write_site(&thread->writer, path, call);
    site->path = path;
    site->family = type->family;
    *place = site->number + 1;
    return table->sites[site->number] = site;
}

static struct site *logical_site(struct thread *thread, struct call_type *type,
                                 const struct claimed_stack *stack)
{
    struct site_table *table = &thread->sites;
    uint64_t digest = logical_unwind(thread, stack, NULL) + (uintptr_t)type;
    uint32_t *place = pair_map_place(&table->logical_numbers, stack->path, digest);
    if (place && *place)
        return table->sites[*place - 1];
    uint32_t path = logical_number(thread, stack);
    struct site *site = path == LOG_NONE ? NULL : sites_at_path(thread, type, path);
    if (place && site)
        *place = site->number + 1;
    return site;
}

static struct claimed_stack *claimed_stack_of(struct known_stack *known)
{
    return (struct claimed_stack *)(known->checks + known->check_count);
}

/* With either the site or the claimed stack. */
static void remember(struct site_table *table, const struct call_type *type,
                     struct unwind_caller caller, const struct unwind_walk *walk, struct site *site,
                     const struct claimed_stack *claimed)
{
    if (table->stack_arena.total_bytes > STACKS_MOST_BYTES)
        sites_forget_stacks(table);
    size_t check_bytes = walk->check_count * sizeof *walk->checks;
    size_t claimed_bytes = claimed ? claimed_stack_bytes(claimed->count) : 0;
    struct known_stack *known =
        arena_take(&table->stack_arena, sizeof *known + check_bytes + claimed_bytes);
    if (!known)
        return;
    struct known_stack **bucket = sites_bucket(table, caller);
    *known = (struct known_stack){*bucket, type, caller, site, walk->needs_bp, walk->check_count};
    memcpy(known->checks, walk->checks, check_bytes);
    if (claimed)
        memcpy(claimed_stack_of(known), claimed, claimed_bytes);
    *bucket = known;
}

static struct known_stack *search_bucket(struct known_stack **bucket, const struct call_type *type,
                                         struct unwind_caller caller)
{
    struct known_stack **link = bucket;
    for (int i = 0; *link && i < BUCKET_MOST_STACKS; i++) {
        struct known_stack *known = *link;
        if (stack_matches(known, type, caller)) {
            *link = known->next;
            known->next = *bucket;
            *bucket = known;
            return known;
        }
        link = &known->next;
    }
    *link = NULL;
    return NULL;
}

struct site *sites_find(struct thread *thread, struct call_type *type)
{
    struct site_table *table = &thread->sites;
    uint32_t generation = unwind_generation;
    if (table->generation != generation) {
        table->generation = generation;
        sites_forget_stacks(table);
    }
    struct known_stack *known =
        search_bucket(sites_bucket(table, thread->caller), type, thread->caller);
    if (known)
        return known->site ? known->site : logical_site(thread, type, claimed_stack_of(known));

    struct unwind_walk walk = paths_new_walk(&thread->paths);
    walk.checks = table->checks;
    unwind_from_caller(&walk, &thread->stack, thread->caller);
    uint32_t path = paths_number(&thread->paths, &thread->writer, &walk);
    if (path == LOG_NONE)
        return NULL;
    const struct claimed_stack *claimed =
        agents_are_at_work() ? logical_claim(thread, &walk, path) : NULL;
    struct site *site =
        claimed ? logical_site(thread, type, claimed) : sites_at_path(thread, type, path);
    const uintptr_t *witness = claimed ? logical_witness(thread) : NULL;
    if (witness && walk.check_count < 2 * PATH_MOST_FRAMES) {
        walk.checks[walk.check_count++] = (struct unwind_check){witness, *witness};
        claimed = NULL;
    }
    if (site && walk.repeatable)
        remember(table, type, thread->caller, &walk, claimed ? NULL : site, claimed);
    return site;
}

struct site *sites_find_aside(struct thread *thread, struct call_type *type,
                              struct unwind_caller caller)
{
    struct site *site = sites_recall(&thread->sites, type, caller);
    if (site)
        return site;
    struct unwind_caller of_call = thread->caller;
    thread->caller = caller;
    site = sites_find(thread, type);
    thread->caller = of_call;
    return site;
}
