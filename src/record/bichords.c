#include "record/bichords.h"

#include "unwind/memory.h"
#include "unwind/x86_64.h"

_Static_assert((int)NACRE_REGISTER_COUNT == (int)REGISTER_COUNT, "agents see every register");

/* A digest is a sum of these, so that no term waits for the one before. No two terms of a stack
 * have the same place. The low half is worked out apart because GCC would spill the whole. */
static inline uint64_t digest_term(uint64_t place, uint64_t a, uint64_t b)
{
    uint64_t salt = hash_spread(place + 1);
    a ^= salt;
    b ^= salt << 32 | salt >> 32;
    return (uint64_t)((__uint128_t)a * b >> 64) ^ a * b;
}

static bool is_sound(const struct nacre_step *step, uint32_t frames_left, uint32_t room)
{
    return step->physical_count - 1 < frames_left && step->logical_count <= room &&
           (step->physical_count == 1 || step->logical_count <= 1);
}

/* Fills in the bichord, which starts as a native one. False if it is none at all. */
static bool ask_for_step(struct logical_walk *walk, struct nacre_bichord *bichord, uint32_t first,
                         uint32_t *begun)
{
    nacre_agent_id id = bichord->physical->agent;
    const struct nacre_agent *agent = bichords_turn_to(walk, id);
    if (!(*begun >> id & 1) && agent->begin)
        agent->begin(&walk->shown);
    *begun |= 1U << id;

    struct nacre_logical_ip *ips = walk->ips + walk->ip_count;
    uint32_t room = MOST_LOGICAL_FRAMES - walk->ip_count;
    struct nacre_step step = {first, 1, 0, room, ips};
    walk->shown.witness = NULL;
    enum nacre_answer answer = room ? agent->step(&walk->shown, &step) : NACRE_PARTIAL;
    walk->is_unsettled |=
        !walk->shown.witness || (walk->witness && walk->witness != walk->shown.witness);
    walk->witness = walk->shown.witness;
    if (answer == NACRE_NATIVE)
        return true;
    bool is_usable = is_sound(&step, walk->shown.frame_count - first, room);
    walk->has_root = answer == NACRE_ROOT;
    walk->is_partial = (answer != NACRE_PAIRED && !walk->has_root) || !is_usable;
    if (!is_usable)
        return false;

    *bichord =
        (struct nacre_bichord){id, step.physical_count, step.logical_count, bichord->physical, ips};
    uint64_t sum =
        digest_term(MOST_LOGICAL_FRAMES + first, step.physical_count, step.logical_count);
    for (uint32_t i = 0; i < step.logical_count; i++)
        sum += digest_term(walk->ip_count + i, ips[i].module, ips[i].offset);
    walk->digest += sum;
    walk->ip_count += step.logical_count;
    return true;
}

/* The first agent to blame something has its way. */
static inline void note_blame(struct logical_walk *walk)
{
    if (walk->shown.blame && !walk->blame)
        walk->blame = walk->shown.blame;
}

static void end_agents(struct logical_walk *walk, uint32_t begun)
{
    struct nacre_cursor cursor = nacre_cursor_over(walk->bichords, walk->bichord_count);
    for (nacre_agent_id id = 1; begun >> id && !walk->is_partial; id++) {
        if (!(begun >> id & 1) || !agent_pool.agents[id - 1]->end)
            continue;
        walk->is_partial = !bichords_turn_to(walk, id)->end(&walk->shown, cursor);
        note_blame(walk);
    }
}

void bichords_find(struct logical_walk *walk, struct stack_origin origin,
                   const struct nacre_physical_frame *frames, uint32_t count, bool is_complete)
{
    static const struct nacre_logical_ip no_ip;
    walk->shown = (struct nacre_walk){.host = &agent_host,
                                      .is_sample = origin.context != NULL,
                                      .is_complete = is_complete,
                                      .is_interrupted = origin.context || origin.has_handler,
                                      .frames = frames,
                                      .frame_count = count};
    walk->origin = origin;
    walk->is_partial = walk->has_root = false;
    walk->ip_count = 0;
    walk->blame = NULL;
    walk->witness = NULL;
    walk->is_unsettled = false;
    walk->digest = 0;
    walk->serial++;

    uint32_t begun = 0;
    struct nacre_bichord *bichord = walk->bichords;
    for (uint32_t first = 0; first < count && !walk->is_partial && !walk->has_root;) {
        *bichord = (struct nacre_bichord){NACRE_NO_AGENT, 1, 1, &frames[first], &no_ip};
        if (frames[first].agent) {
            if (!ask_for_step(walk, bichord, first, &begun))
                break;
            note_blame(walk);
        }
        first += bichord++->physical_count;
    }
    walk->bichord_count = bichord - walk->bichords;
    end_agents(walk, begun);
    walk->is_partial |= !is_complete && !walk->has_root;
    walk->digest += digest_term(MOST_LOGICAL_FRAMES + PATH_MOST_FRAMES, (uintptr_t)walk->blame,
                                (uint64_t)walk->bichord_count << 1 | walk->is_partial);
}

static bool is_page_readable(struct logical_walk *walk, uintptr_t page)
{
    __auto_type known = &walk->pages[page % REMEMBERED_PAGES];
    if (known->page == page && known->serial == walk->serial)
        return true;
    if (!memory_window_move(&(struct memory_window){0}, page * PAGE_BYTES, 1))
        return false;
    known->page = page;
    known->serial = walk->serial;
    return true;
}

bool bichords_is_readable(struct nacre_walk *shown, uintptr_t address, size_t size)
{
    struct logical_walk *walk = (struct logical_walk *)shown;
    const struct unwind_stack *stack = walk->origin.stack;
    uintptr_t end = address + size, sp = shown->frames[0].sp;
    if (end <= address)
        return size == 0;
    if (sp >= stack->low && address >= sp && end <= stack->high)
        return true;
    for (uintptr_t page = address / PAGE_BYTES; page <= (end - 1) / PAGE_BYTES; page++)
        if (!is_page_readable(walk, page))
            return false;
    return true;
}

bool bichords_registers(struct nacre_walk *shown, uint32_t frame, struct nacre_registers *found)
{
    struct logical_walk *walk = (struct logical_walk *)shown;
    struct unwind_walk again = {.addresses = walk->addresses, .capacity = frame};
    if (frame >= shown->frame_count)
        return false;
    found->known = unwind_registers(&again, walk->origin.stack, walk->origin.context,
                                    walk->origin.caller, found->values);
    return found->known && found->values[REGISTER_SP] == shown->frames[frame].sp;
}
