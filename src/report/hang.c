#include "report/hang.h"

#include <math.h>

/* The logs of a running job are read at different moments, so a shorter wait proves nothing. */
static const double least_deadlock_seconds = 0.25;

static void add_message(struct stand *stand, const struct awaited *message)
{
    stand->has_many_tags |= message->tag == NONE || (stand->has_tag && stand->tag != message->tag);
    stand->has_tag = true;
    stand->tag = message->tag;
    if (message->peer == ANY_PEER)
        stand->takes_any_sender = true;
    else if (message->direction == RECEIVING)
        PUSH(stand->senders, message->peer);
    else
        PUSH(stand->receivers, message->peer);
}

static void sort_distinct(id_array *ids)
{
    SORT(*ids, by_id);
    size_t kept = 0;
    EACH (id, *ids)
        if (kept == 0 || ids->at[kept - 1] != *id)
            ids->at[kept++] = *id;
    ids->count = kept;
}

static bool waits_for_nobody(const struct stand *stand)
{
    return !stand->has_tag && !stand->missing.count;
}

static int by_interest(const void *left, const void *right)
{
    const struct stand *a = left, *b = right;
    int order = COMPARE(b->is_awaited && waits_for_nobody(b), a->is_awaited && waits_for_nobody(a));
    if (!order)
        order = COMPARE(b->processes.count, a->processes.count);
    return order ? order
                 : COMPARE(pair(a->processes.at[0], a->path), pair(b->processes.at[0], b->path));
}

static void order_stands(struct hang *hang, size_t process_count)
{
    bool *is_awaited = NEW(bool, process_count);
    EACH (stand, hang->stands) {
        id_array *lists[] = {&stand->senders, &stand->receivers, &stand->missing};
        for (size_t i = 0; i < COUNT_OF(lists); i++) {
            sort_distinct(lists[i]);
            EACH (process, *lists[i])
                is_awaited[*process] = true;
        }
        sort_distinct(&stand->processes);
    }
    EACH (stand, hang->stands)
        EACH (process, stand->processes)
            stand->is_awaited |= is_awaited[*process];
    SORT(hang->stands, by_interest);
    heap_free(is_awaited);
}

static void group_standings(struct hang *hang, const struct profile *profile)
{
    const struct call_tree *tree = &profile->trace->tree;
    double last_seen = -INFINITY;
    EACH (standing, profile->standings)
        last_seen = fmax(last_seen, standing->last_seen);
    struct map places = {0}, lists = {0};
    EACH (standing, profile->standings) {
        /* Ranks in one loop are sampled on different lines of it. */
        uint32_t place = standing->stance == STANCE_OUTSIDE ? tree->paths.at[standing->path].plain
                                                            : standing->path;
        uint32_t id = map_intern(&places, pair(standing->fate, standing->stance),
                                 pair(place, standing->thread == 0));
        if (!hang->stands.at || id == hang->stands.count)
            PUSH(hang->stands, (struct stand){standing->fate, standing->stance, standing->path,
                                              standing->thread == 0, .least_seconds = INFINITY});
        struct stand *stand = &hang->stands.at[id];
        /* A rank that was blocked left no sign of its death, but a job dies all at once. */
        bool died_with_job = hang->fate != FATE_RUNNING && standing->stance != STANCE_ENDED;
        double seconds = (died_with_job ? last_seen : standing->last_seen) - standing->since;
        stand->least_seconds = fmin(stand->least_seconds, seconds);
        stand->most_seconds = fmax(stand->most_seconds, seconds);
        PUSH(stand->processes, standing->process);
        EACH (message, standing->messages)
            add_message(stand, message);
        size_t known = lists.keys.count;
        if (map_intern(&lists, id, (uintptr_t)standing->missing.at) == known)
            EACH (process, standing->missing)
                PUSH(stand->missing, *process);
    }
    map_release(&places);
    map_release(&lists);
    order_stands(hang, profile->trace->processes.count);
}

/* Whether the rank cannot go on until each of those that it waits for has acted. */
static bool needs_all(const struct call_tree *tree, const struct standing *standing)
{
    const char *call = call_tree_name(tree, standing->path);
    bool needs_one = strcmp(call, "MPI_Waitany") == 0 || strcmp(call, "MPI_Waitsome") == 0;
    return standing->stance == STANCE_IN_CALL && (!needs_one || standing->messages.count == 1) &&
           standing->last_seen - standing->since >= least_deadlock_seconds;
}

struct search {
    struct waiter {
        const struct standing *standing; /* NULL for a process that can be in no deadlock */
        size_t next;                     /* of those that it waits for */
        enum { UNSEEN, ON_TRAIL, DONE } state;
    } * waiters;
    size_t count;
    id_array trail;
};

/* The next process that this one is shown to wait for in vain, or NONE. */
static uint32_t next_awaited(const struct search *search, struct waiter *waiter)
{
    const struct standing *own = waiter->standing;
    while (waiter->next < own->messages.count + own->missing.count) {
        size_t i = waiter->next++;
        uint32_t process = i < own->messages.count ? own->messages.at[i].peer
                                                   : own->missing.at[i - own->messages.count];
        const struct standing *other =
            process < search->count ? search->waiters[process].standing : NULL;
        if (other && other->last_seen - own->since >= least_deadlock_seconds)
            return process;
    }
    return NONE;
}

/* Returns the process at which the trail has met itself, or NONE. */
static uint32_t follow_waits(struct search *search, uint32_t first)
{
    PUSH(search->trail, first);
    while (search->trail.count) {
        struct waiter *waiter = &search->waiters[LAST(search->trail)];
        waiter->state = ON_TRAIL;
        uint32_t next = next_awaited(search, waiter);
        if (next == NONE) {
            waiter->state = DONE;
            search->trail.count--;
        } else if (search->waiters[next].state == ON_TRAIL) {
            return next;
        } else if (search->waiters[next].state == UNSEEN) {
            PUSH(search->trail, next);
        }
    }
    return NONE;
}

static void find_cycle(struct hang *hang, const struct profile *profile)
{
    size_t count = profile->trace->processes.count;
    struct search search = {NEW(struct waiter, count), .count = count};
    /* Another thread that takes part may still do what the others wait for. */
    EACH (standing, profile->standings)
        search.waiters[standing->process].standing =
            standing->thread == 0 && needs_all(&profile->trace->tree, standing) ? standing : NULL;
    uint32_t start = NONE;
    for (uint32_t process = 0; process < count && start == NONE; process++)
        if (search.waiters[process].standing && search.waiters[process].state == UNSEEN)
            start = follow_waits(&search, process);
    EACH (process, search.trail)
        if (hang->cycle.count || *process == start)
            PUSH(hang->cycle, *process);
    RELEASE(search.trail);
    heap_free(search.waiters);
}

struct hang hang_of(const struct profile *profile)
{
    struct hang hang = {.fate = profile->job_fate};
    group_standings(&hang, profile);
    find_cycle(&hang, profile);
    return hang;
}
