#include "record/logical.h"

#include "format/logical_paths.h"
#include "record/bichords.h"
#include "record/recorder.h"
#include "record/texts.h"
#include "record/thread.h"

#include <errno.h>
#include <string.h>

_Static_assert(PATH_MOST_FRAMES < 1 << LINK_COUNT_BITS, "a link holds any bichord");

enum { STATE_ALIGNMENT = 64 };

/* A claim is kept under two keys of a map, with the address. */
enum { CLAIM_AGENT, CLAIM_KIND };

/* Made when a thread first needs it, with the agents' states after it. Most is never touched. */
struct logical_table {
    size_t bytes;
    uint32_t generation;    /* the unwinder's, when the claims were made */
    struct pair_map claims; /* the agent is kept plus 1 */
    struct pair_map units;  /* by agent and a logical pointer's module: a number from 1 */
    struct pair_map frames; /* by unit and offset, or by 0 and a blame: the log's number plus 1 */
    struct pair_map texts;
    struct logical_walk walk;
    bool blames_lock; /* the walk's blame is the name of one */
    struct nacre_source source;
    uint32_t numbers[MOST_LOGICAL_FRAMES]; /* of the walk's logical frames */
    _Alignas(STATE_ALIGNMENT) char room[]; /* a claimed stack, and the states */
};

static size_t aligned(size_t bytes)
{
    return (bytes + STATE_ALIGNMENT - 1) / STATE_ALIGNMENT * STATE_ALIGNMENT;
}

static struct logical_table *make_table(void)
{
    size_t offsets[NACRE_MOST_AGENTS] = {0};
    size_t bytes = sizeof(struct logical_table) + aligned(claimed_stack_bytes(PATH_MOST_FRAMES));
    for (uint32_t i = 0; i < agent_pool.count; i++) {
        offsets[i] = bytes;
        bytes += aligned(agent_pool.agents[i]->state_size);
    }
    struct logical_table *table = pages_take(bytes);
    if (!table)
        return NULL;
    table->bytes = bytes;
    for (uint32_t i = 0; i < agent_pool.count; i++)
        table->walk.states[i] = (char *)table + offsets[i];
    return table;
}

void logical_begin_thread(struct logical_table *table)
{
    for (uint32_t i = 0; table && i < agent_pool.count; i++)
        memset(table->walk.states[i], 0, agent_pool.agents[i]->state_size);
}

void logical_release(struct logical_table *table)
{
    if (!table)
        return;
    pair_map_clear(&table->claims);
    pair_map_clear(&table->units);
    pair_map_clear(&table->frames);
    pair_map_clear(&table->texts);
    pages_give_back(table, table->bytes);
}

static void find_claim(struct pair_map *claims, struct nacre_physical_frame *frame)
{
    uint32_t *place = pair_map_place(claims, CLAIM_AGENT, frame->address);
    if (place && *place == NACRE_NO_AGENT + 1)
        return;
    if (place && *place) {
        frame->agent = *place - 1;
        place = pair_map_place(claims, CLAIM_KIND, frame->address);
        if (place && (frame->kind = *place))
            return;
    }
    agents_claim(frame);
    if ((place = pair_map_place(claims, CLAIM_AGENT, frame->address)))
        *place = frame->agent + 1;
    if (frame->agent && (place = pair_map_place(claims, CLAIM_KIND, frame->address)))
        *place = frame->kind;
}

const struct claimed_stack *logical_claim(struct thread *thread, const struct unwind_walk *walk,
                                          uint32_t path)
{
    if (path == LOG_NONE || (!thread->logical && !(thread->logical = make_table())))
        return NULL;
    struct logical_table *table = thread->logical;
    uint32_t generation = unwind_generation;
    if (table->generation != generation) {
        table->generation = generation;
        pair_map_clear(&table->claims);
    }
    struct claimed_stack *stack = (struct claimed_stack *)table->room;
    *stack = (struct claimed_stack){path, walk->depth, walk->complete, walk->has_handler};
    bool is_claimed = false;
    int saved_errno = errno;
    for (uint32_t i = 0; i < walk->depth; i++) {
        uintptr_t sp = walk->stack_pointers[i];
        uintptr_t cfa = i + 1 < walk->depth ? walk->stack_pointers[i + 1] : sp;
        stack->frames[i] = (struct nacre_physical_frame){walk->addresses[i], sp, cfa, 0, 0};
        find_claim(&table->claims, &stack->frames[i]);
        is_claimed |= stack->frames[i].agent != NACRE_NO_AGENT;
    }
    errno = saved_errno;
    return is_claimed ? stack : NULL;
}

uint64_t logical_unwind(struct thread *thread, const struct claimed_stack *stack,
                        const ucontext_t *context)
{
    struct logical_walk *walk = &thread->logical->walk;
    int saved_errno = errno;
    bichords_find(
        walk, (struct stack_origin){&thread->stack, context, &thread->caller, stack->has_handler},
        stack->frames, stack->count, stack->is_complete);
    errno = saved_errno;
    thread->logical->blames_lock = !context && thread->awaited_lock;
    if (!thread->logical->blames_lock)
        return walk->digest;
    walk->blame = thread->awaited_lock;
    return walk->digest ^ hash_spread((uintptr_t)walk->blame);
}

const uintptr_t *logical_witness(const struct thread *thread)
{
    const struct logical_walk *walk = &thread->logical->walk;
    return walk->is_unsettled || thread->awaited_lock ? NULL : walk->witness;
}

/* Defines what `table->source` holds. Returns its number plus 1, or 0. */
static uint32_t define_frame(struct logical_table *table, const char *origin,
                             struct nacre_logical_ip ip)
{
    struct nacre_source *source = &table->source;
    source->function[sizeof source->function - 1] = source->file[sizeof source->file - 1] = 0;
    const char *texts[] = {origin, source->function, source->file};
    uint64_t numbers[] = {0, 0, 0, source->line, ip.module, ip.offset};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        if ((numbers[i] = text_number(&table->texts, texts[i])) == LOG_WRITE_FAILED)
            return 0;
    return 1 + log_define(&recorder_log, &(struct definition){DEFINE_LOGICAL_FRAME,
                                                              numbers,
                                                              sizeof numbers / sizeof *numbers,
                                                              {0}});
}

static struct nacre_source *empty_source(struct logical_table *table)
{
    table->source.function[0] = table->source.file[0] = 0;
    table->source.line = 0;
    return &table->source;
}

static bool describe(struct logical_table *table, nacre_agent_id id, struct nacre_logical_ip ip)
{
    struct nacre_source *source = empty_source(table);
    if (ip.module == NACRE_MODULE_OF_PLACES)
        strcpy(source->function, "[place]");
    else if (!(ip.module || ip.offset) ||
             !bichords_turn_to(&table->walk, id)->describe(&table->walk.shown, ip, source))
        return false;
    return source->function[0];
}

/* LOG_NONE if it cannot be named. */
static uint32_t frame_number(struct logical_table *table, nacre_agent_id id,
                             struct nacre_logical_ip ip)
{
    uint32_t *unit = pair_map_place(&table->units, id, ip.module);
    if (unit && !*unit)
        *unit = table->units.count;
    uint32_t *place = unit ? pair_map_place(&table->frames, *unit, ip.offset) : NULL;
    if (!place)
        return LOG_NONE;
    if (!*place && describe(table, id, ip))
        *place = define_frame(table, nacre_pool_agent(&agent_pool, id)->name, ip);
    return *place - 1;
}

static uint32_t blame_number(struct logical_table *table)
{
    const char *blame = table->walk.blame;
    uint32_t *place = pair_map_place(&table->frames, 0, (uintptr_t)blame);
    if (place && !*place) {
        strncat(empty_source(table)->function, blame, NACRE_NAME_SIZE - 1);
        *place =
            define_frame(table, table->blames_lock ? ORIGIN_OF_LOCKS : "", NACRE_NO_LOGICAL_IP);
    }
    return place ? *place - 1 : LOG_NONE;
}

/* Cuts the walk short at a frame that has no name. */
static void name_frames(struct logical_table *table)
{
    struct logical_walk *walk = &table->walk;
    struct nacre_cursor cursor = nacre_cursor_over(walk->bichords, walk->bichord_count);
    for (const struct nacre_bichord *bichord; (bichord = nacre_cursor_step_bichord(&cursor));)
        for (const struct nacre_logical_ip *ip;
             bichord->agent && (ip = nacre_cursor_step_logical(&cursor));) {
            table->numbers[ip - walk->ips] = frame_number(table, bichord->agent, *ip);
            if (table->numbers[ip - walk->ips] != LOG_NONE)
                continue;
            walk->bichord_count = bichord - walk->bichords + 1;
            walk->bichords[walk->bichord_count - 1].logical_count = ip - bichord->logical;
            walk->is_partial = true;
            return;
        }
}

static uint32_t add_bichord(struct thread *thread, uint32_t path,
                            const struct nacre_bichord *bichord)
{
    if (!bichord->agent)
        return paths_add_address(&thread->paths, &thread->writer, path, bichord->physical->address);
    const struct logical_table *table = thread->logical;
    const uint32_t *numbers = table->numbers + (bichord->logical - table->walk.ips);
    for (uint32_t i = bichord->logical_count; i-- > 0;)
        path =
            paths_add_link(&thread->paths, &thread->writer, path, link_of(LINK_FRAME, numbers[i]));
    return paths_add_link(&thread->paths, &thread->writer, path,
                          link_of_bichord(bichord->physical_count, bichord->logical_count));
}

uint32_t logical_number(struct thread *thread, const struct claimed_stack *stack)
{
    struct logical_table *table = thread->logical;
    const struct logical_walk *walk = &table->walk;
    int saved_errno = errno;
    name_frames(table);
    errno = saved_errno;
    uint32_t path = walk->is_partial ? LOG_PATH_PARTIAL : LOG_PATH_ROOT;
    for (uint32_t i = walk->bichord_count; i-- > 0;)
        path = add_bichord(thread, path, &walk->bichords[i]);
    uint32_t blame = walk->blame ? blame_number(table) : LOG_NONE;
    if (blame != LOG_NONE)
        path = paths_add_link(&thread->paths, &thread->writer, path, link_of(LINK_FRAME, blame));
    if (path == LOG_NONE)
        return LOG_NONE;
    return paths_add_link(&thread->paths, &thread->writer, stack->path, link_of(LINK_JOIN, path));
}

uint32_t logical_sample_path(struct thread *thread, const struct unwind_walk *walk, uint32_t path,
                             const ucontext_t *context)
{
    const struct claimed_stack *stack = logical_claim(thread, walk, path);
    if (!stack)
        return path;
    logical_unwind(thread, stack, context);
    return logical_number(thread, stack);
}
