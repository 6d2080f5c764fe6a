#include "analysis/batches.h"

/* Threads are started together if that takes at most this of the time until they have ended. */
static const double most_stagger = 0.2;

/* A thread is waited for if its creator is idle this long before its end, as a part of its life. */
static const double last_part = 0.1;

/* Of a thread's life: a worker computes for the first, and a waiting creator is off the CPU for the
 * second. */
static const double least_busy = 0.25, least_idle = 0.5;

const struct tally *stint_tally(struct analysis *analysis, const struct stint *stint)
{
    struct tally *tally = tally_get(analysis, 0);
    span_add(analysis, stint->timeline, stint->first, stint->last, tally);
    return tally;
}

static struct stint stint_of(struct analysis *analysis, const struct timeline *timeline,
                             uint32_t first, uint32_t last)
{
    struct stint stint = {timeline, first, last, .end = event_time(timeline->location, last)};
    const struct tally *tally = stint_tally(analysis, &stint);
    EACH (entry, *tally) {
        activity what = entry->what;
        enum role role = pool_of(analysis, what) ? ROLE_NONE : analysis->trace->tree.roles.at[what];
        ticks time = entry->amount;
        stint.work += role_is_work(role) ? time : 0;
        stint.computing += role == ROLE_NONE ? time : 0;
        stint.lock_waits += role >= ROLE_MUTEX_LOCK && role <= ROLE_RUNTIME_LOCK ? time : 0;
    }
    return stint;
}

typedef TABLE(struct life) life_table; /* by serial number */

static void note_detail(struct analysis *analysis, const struct timeline *timeline, uint32_t event,
                        life_table *lives)
{
    const struct location *location = timeline->location;
    const struct detail *detail = &location->details.at[event_reference(location, event)];
    if (detail->kind == DETAIL_THREAD_BEGIN && location->kind != LOCATION_WORKER) {
        struct stint stint = stint_of(analysis, timeline, 0, span_end(timeline));
        ENTRY(*lives, detail->value, 0)->stint = stint;
    } else if (detail->kind == DETAIL_THREAD_CREATE || detail->kind == DETAIL_THREAD_WAIT) {
        struct life *life = ENTRY(*lives, detail->value, 0);
        bool creates = detail->kind == DETAIL_THREAD_CREATE;
        *(creates ? &life->creator : &life->joiner) = timeline;
        *(creates ? &life->creation : &life->join) =
            call_at(analysis->trace, location, event_call(location, event));
    }
}

static int by_creation(const void *left, const void *right)
{
    const struct life *a = left, *b = right;
    return COMPARE(pair(a->creator->thread, a->creation.event),
                   pair(b->creator->thread, b->creation.event));
}

life_array lives_find(struct analysis *analysis, const struct process *process)
{
    life_table all = {0};
    EACH_TIMELINE (timeline, analysis, process) {
        const struct location *location = timeline->location;
        for (uint32_t event = 0; location->details.count && event < location->events.count; event++)
            if (event_kind(location, event) == EVENT_DETAIL)
                note_detail(analysis, timeline, event, &all);
    }
    life_array lives = {0};
    EACH (life, all.values)
        if (life->creator && life->stint.timeline && life->creation.path != PATH_ROOT)
            PUSH(lives, *life);
    TABLE_RELEASE(all);
    SORT(lives, by_creation);
    return lives;
}

/* A helper that is told to stop, and then joined, has held up nobody. A wait for a future is no
 * recorded call, and shows as time off the CPU. */
static bool is_awaited(const struct analysis *analysis, const struct life *life)
{
    const struct location *location = life->creator->location;
    ticks end = life->stint.end;
    uint32_t event = event_first_after(
        location, end - (ticks)(last_part * (double)(end - life->creation.enter)));
    while (event < location->events.count && !event_is_bound(event_kind(location, event)))
        event++;
    if (event == location->events.count)
        return false;
    uint32_t reference = event_reference(location, event);
    if (event_kind(location, event) == EVENT_LEAVE) {
        enum role role = analysis->trace->tree.roles.at[reference];
        return role == ROLE_JOIN || role == ROLE_CONDITION_WAIT;
    }
    return event_kind(location, event) == EVENT_BURST &&
           (double)life->creator->bursts.at[reference].off_cpu >
               least_idle * (double)(end - life->creation.enter);
}

/* Returns the first life after those that start together with this one. */
static const struct life *end_of_batch(const struct life *first, const struct life *end,
                                       bool *is_whole)
{
    ticks begin = first->creation.enter, last_end = begin, first_join = INT64_MAX;
    const struct life *life = first;
    for (; life < end && life->creator == first->creator; life++) {
        ticks now = life->creation.enter;
        if (now >= first_join ||
            (double)(now - begin) >
                most_stagger * (double)(larger(last_end, life->stint.end) - begin)) {
            /* One that starts while others run may be taking over from those that have ended. */
            *is_whole = now >= last_end;
            return larger(life - first, 1) + first;
        }
        last_end = larger(last_end, life->stint.end);
        first_join = life->joiner ? smaller(first_join, life->join.enter) : first_join;
    }
    *is_whole = true;
    return life;
}

/* Adds the call paths of a stint, without their lines. Returns whether any was there before. */
static bool add_paths(struct analysis *analysis, const struct stint *stint, struct map *paths)
{
    const struct tally *tally = stint_tally(analysis, stint);
    size_t known = paths->keys.count;
    bool has_known = false;
    EACH (entry, *tally) {
        struct share only;
        struct shares shares = shares_of(analysis, entry->what, &only);
        EACH (share, shares) {
            const struct path *path = &analysis->trace->tree.paths.at[share->path];
            if (path->role != ROLE_OFF_CPU && path->parent != PATH_ROOT)
                has_known |= map_intern(paths, path->plain, 0) < known;
        }
    }
    return has_known;
}

/* A thread that mostly sleeps, and has nothing in common with the busiest, only serves the others.
 */
static bool only_serves(struct analysis *analysis, const struct life *life,
                        const struct life *busiest)
{
    if (life->creation.path == busiest->creation.path ||
        (double)life->stint.computing >=
            least_busy * (double)(life->stint.end - life->creation.enter))
        return false;
    struct map paths = {0};
    add_paths(analysis, &busiest->stint, &paths);
    bool is_alike = add_paths(analysis, &life->stint, &paths);
    map_release(&paths);
    return !is_alike;
}

static struct batch batch_of(struct analysis *analysis, const struct life *first,
                             const struct life *end)
{
    const struct life *busiest = first, *joined = NULL;
    ticks finish = INT64_MIN;
    for (const struct life *life = first; life < end; life++) {
        busiest = life->stint.computing > busiest->stint.computing ? life : busiest;
        if (life->joiner && life->joiner == life->creator &&
            life->join.event > end[-1].creation.event &&
            (!joined || life->join.event < joined->join.event))
            joined = life;
        if (life->stint.end > finish && is_awaited(analysis, life))
            finish = life->stint.end;
    }
    struct batch batch = {first->creator,
                          .path = joined ? joined->join.path : first->creation.path};
    if (joined) {
        batch.own = stint_of(analysis, joined->joiner, end[-1].creation.event, joined->join.event);
        finish = larger(finish, batch.own.end);
    }
    for (const struct life *life = first; life < end; life++)
        if (life->stint.end <= finish && !only_serves(analysis, life, busiest))
            PUSH(batch.threads, life->stint);
    return batch;
}

batch_array batches_find(struct analysis *analysis, const life_array *lives)
{
    batch_array batches = {0};
    for (size_t next = 0; next < lives->count;) {
        bool is_whole;
        const struct life *first = &lives->at[next];
        const struct life *end = end_of_batch(first, lives->at + lives->count, &is_whole);
        struct batch batch = is_whole ? batch_of(analysis, first, end) : (struct batch){0};
        if (batch.threads.count)
            PUSH(batches, batch);
        next = end - lives->at;
    }
    return batches;
}
