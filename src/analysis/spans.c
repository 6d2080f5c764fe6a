#include "analysis/spans.h"

#include "base/parallel.h"

/* A rank with many partners looks back over the same events once for each of them. Running totals
 * at checkpoints spare that; they lie far enough apart to cost about a byte an event. */
enum { LONG_SPAN = 256, EVENTS_AN_ACTIVITY = 8 };

/* Even a rank with one partner is gone over as a waiter, and twice as a cause. */
enum { SCANS_BEFORE_CHECKPOINTS = 3 };

struct checkpoint {
    uint32_t event;
    uint32_t waits; /* how many come before it, and are taken off its totals */
    uint32_t activities;
    size_t totals;
};

struct checkpoints {
    size_t scanned; /* events of long spans, before it paid to make checkpoints */
    ARRAY(struct checkpoint) marks;
    ARRAY(activity) activities; /* in order of first appearance */
    ARRAY(ticks) totals;
};

void tallies_release(struct analysis *analysis)
{
    for (size_t i = 0; i < (size_t)analysis->trace->threads * TALLIES_A_THREAD; i++) {
        struct tally *tally = &analysis->tallies[i];
        heap_free(tally->at);
        heap_free(tally->places);
        *tally = (struct tally){0};
    }
}

void tally_clear(struct tally *tally)
{
    EACH (entry, *tally)
        tally->places[entry->what] = 0;
    tally->count = 0;
}

struct tally *tally_get(struct analysis *analysis, unsigned number)
{
    struct tally *tally = &analysis->tallies[parallel_thread() * TALLIES_A_THREAD + number];
    if (!tally->at) {
        size_t size = analysis->trace->tree.paths.count + analysis->pools.count;
        *tally = (struct tally){NEW(struct tallied, size), 0, NEW(uint32_t, size)};
    }
    tally_clear(tally);
    return tally;
}

/* This is the analysis's hottest loop. It works on copies of what it uses, which the compiler can
 * then keep in registers across the stores to the tally. */
static inline void add_stretches(const struct analysis *analysis, const struct timeline *timeline,
                                 uint32_t first, uint32_t last, ticks skipped, unsigned kinds,
                                 struct tally *result)
{
    if (first >= last)
        return;
    const struct location *from = timeline->location;
    const struct location location = {from->events, from->block_times, .wide = from->wide};
    const uint32_t *parents = analysis->trace->tree.parents.at;
    struct tally tally = *result;
    ticks before = event_time(&location, first) + skipped;
    for (uint32_t event = first + 1; event <= last; event++) {
        enum event_kind kind = event_kind(&location, event);
        if (!(kinds >> kind & 1))
            continue;
        ticks length = event_time(&location, event) - before;
        if (length <= 0)
            continue;
        before += length;
        activity what = event_reference(&location, event);
        if (kind == EVENT_ENTER) {
            what =
                parents[event_reference(&location, what ? event + what : event_leave(from, event))];
        } else if (kind == EVENT_BURST) {
            const struct burst *burst = &timeline->bursts.at[what];
            if (burst->off_cpu)
                tally_add(&tally, burst->off_cpu_path, smaller(length, burst->off_cpu));
            what = analysis->trace->tree.paths.count + burst->pool;
            length -= smaller(length, burst->off_cpu);
        }
        if (what != PATH_ROOT)
            tally_add(&tally, what, length);
    }
    result->count = tally.count;
}

void span_add(const struct analysis *analysis, const struct timeline *timeline, uint32_t first,
              uint32_t last, struct tally *tally)
{
    add_stretches(analysis, timeline, first, last, 0, BOUNDS, tally);
}

void span_add_after(const struct analysis *analysis, const struct timeline *timeline,
                    uint32_t first, uint32_t last, ticks skipped, struct tally *tally)
{
    add_stretches(analysis, timeline, first, last, skipped, BOUNDS, tally);
}

void span_add_profile(const struct analysis *analysis, const struct timeline *timeline,
                      struct tally *tally)
{
    add_stretches(analysis, timeline, 0, span_end(timeline), 0, BOUNDS | 1 << EVENT_PROFILE_BOUND,
                  tally);
}

/* Takes off the waits from `from` up to `to`; or adds them back, if those are the other way round.
 */
static void take_waits(const struct timeline *timeline, uint32_t from, uint32_t to,
                       struct tally *tally)
{
    for (uint32_t i = smaller(from, to); i < larger(from, to); i++)
        tally_add(tally, timeline->waits.at[i].path,
                  from < to ? -timeline->waits.at[i].length : timeline->waits.at[i].length);
}

static void make_checkpoints(struct analysis *analysis, struct timeline *timeline)
{
    struct checkpoints *all = timeline->checkpoints;
    struct tally *running = tally_get(analysis, TALLIES_A_THREAD - 1);
    struct checkpoint mark = {0};
    for (;;) {
        uint32_t event = mark.event + larger(LONG_SPAN / 4, EVENTS_AN_ACTIVITY * running->count);
        while (event < span_end(timeline) && !(BOUNDS >> event_kind(timeline->location, event) & 1))
            event++;
        PUSH(all->marks, mark);
        if (event >= span_end(timeline))
            break;
        uint32_t waits = mark.waits;
        while (waits < timeline->waits.count && timeline->waits.at[waits].event < event)
            waits++;
        span_add(analysis, timeline, mark.event, event, running);
        take_waits(timeline, mark.waits, waits, running);
        mark = (struct checkpoint){event, waits, running->count, all->totals.count};
        EACH (entry, *running)
            PUSH(all->totals, entry->amount);
    }
    EACH (entry, *running)
        PUSH(all->activities, entry->what);
}

static size_t marks_before(const struct checkpoints *all, uint32_t event)
{
    size_t low = 0, high = all->marks.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (all->marks.at[middle].event < event)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Finds the outermost checkpoints within a span. */
static bool find_checkpoints(struct analysis *analysis, struct timeline *timeline, uint32_t first,
                             uint32_t last, const struct checkpoint *found[2])
{
    if (last < first + LONG_SPAN)
        return false;
    if (!timeline->checkpoints)
        timeline->checkpoints = NEW(struct checkpoints, 1);
    struct checkpoints *all = timeline->checkpoints;
    if (!all->marks.count &&
        (all->scanned += last - first) > SCANS_BEFORE_CHECKPOINTS * (size_t)span_end(timeline))
        make_checkpoints(analysis, timeline);
    size_t low = marks_before(all, first), high = marks_before(all, last + 1);
    if (low + 1 >= high)
        return false;
    found[0] = &all->marks.at[low];
    found[1] = &all->marks.at[high - 1];
    return true;
}

void span_less_waits(struct analysis *analysis, struct timeline *timeline, uint32_t first,
                     uint32_t last, uint32_t first_wait, uint32_t end_wait, struct tally *tally)
{
    const struct checkpoint *marks[2];
    if (find_checkpoints(analysis, timeline, first, last, marks)) {
        const struct checkpoints *all = timeline->checkpoints;
        for (uint32_t i = 0; i < marks[1]->activities; i++) {
            ticks earlier = i < marks[0]->activities ? all->totals.at[marks[0]->totals + i] : 0;
            if (all->totals.at[marks[1]->totals + i] != earlier)
                tally_add(tally, all->activities.at[i],
                          all->totals.at[marks[1]->totals + i] - earlier);
        }
        span_add(analysis, timeline, first, marks[0]->event, tally);
        span_add(analysis, timeline, marks[1]->event, last, tally);
        take_waits(timeline, first_wait, marks[0]->waits, tally);
        take_waits(timeline, marks[1]->waits, end_wait, tally);
    } else {
        span_add(analysis, timeline, first, last, tally);
        take_waits(timeline, first_wait, end_wait, tally);
    }
    EACH (entry, *tally)
        entry->amount = larger(0, entry->amount);
}

void span_release_checkpoints(struct timeline *timeline)
{
    if (!timeline->checkpoints)
        return;
    heap_free(timeline->checkpoints->marks.at);
    heap_free(timeline->checkpoints->activities.at);
    heap_free(timeline->checkpoints->totals.at);
    heap_free(timeline->checkpoints);
    timeline->checkpoints = NULL;
}
