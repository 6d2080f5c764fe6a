/* The leader runs each runner until it waits. A gate's time is a maximum, so the order of all that
 * does not matter. A gate exists from its first visit to its last. */
#include "trace/script_feed.h"

/* One wait of one runner. */
struct ticket {
    uint32_t runner, serial;
};

struct gate {
    uint32_t brought, visited;
    uint32_t waiters; /* a list in retiming.waiters */
    ticks times[MOST_LANES];
};

/* Most gates live for a moment, and find their own shelf free. */
struct shelf {
    struct key name;
    bool is_taken;
    struct gate gate;
};

struct waiter {
    struct ticket ticket;
    uint32_t next; /* 0 ends the list */
};

struct progress {
    struct tap *tap;
    bool is_waiting; /* at its visit */
    struct ticket ticket;
};

struct retiming {
    unsigned lanes;
    struct progress *progress;           /* by runner */
    ARRAY(struct progress *) ready, low; /* the low ones wait for more of their scripts */
    size_t unfinished;
    struct shelf *shelves;
    size_t shelf_mask;
    TABLE(struct gate) overflow;
    ARRAY(struct waiter) waiters;
    uint32_t spare_waiters;
};

enum { FEWEST_SHELVES = 4096, SHELVES_A_PROCESS = 8 };

/* The runner's time in a lane, so much before its present visit. */
static inline ticks time_at(const struct tap *tap, unsigned lane, ticks lead)
{
    const struct fortune *fortune = &tap->runner->fortune;
    ticks position = tap->reader.visit.position - lead;
    return tap->runner->catches_up ? position + setback_left(&fortune->last_setback, position)
                                   : position - tap->reader.savings[lane] + fortune->lags[lane];
}

static inline void hold_until(const struct tap *tap, unsigned lanes, const ticks *times)
{
    struct runner *runner = tap->runner;
    const struct visit *visit = &tap->reader.visit;
    for (unsigned lane = 0; lane < lanes; lane++) {
        ticks late = times[lane] - time_at(tap, lane, 0);
        runner->fortune.last_gate[lane] = tap->reader.skips >> lane & 1 ? INT64_MIN : times[lane];
        if (!runner->catches_up) {
            late = visit->flags & VISIT_FOLLOWS ? late : larger(0, late);
            runner->fortune.lags[lane] += tap->reader.skips >> lane & 1 ? 0 : late;
        } else if (late > 0) {
            runner->fortune.last_setback = (struct setback){
                visit->thread, visit->event, visit->position, times[lane] - visit->position};
            PUSH(runner->setbacks, runner->fortune.last_setback);
        }
    }
}

static void resume(struct retiming *retiming, struct progress *progress)
{
    script_next_in_lanes(&progress->tap->reader, progress->tap->process, retiming->lanes);
    progress->is_waiting = false;
    progress->ticket.serial++;
    PUSH(retiming->ready, progress);
}

static void release(struct retiming *retiming, struct ticket ticket, const ticks *times)
{
    struct progress *progress = &retiming->progress[ticket.runner];
    if (progress->ticket.serial != ticket.serial)
        return;
    hold_until(progress->tap, retiming->lanes, times);
    resume(retiming, progress);
}

static void add_waiter(struct retiming *retiming, struct gate *gate, struct ticket ticket)
{
    uint32_t id = retiming->spare_waiters;
    if (id) {
        retiming->spare_waiters = retiming->waiters.at[id].next;
    } else {
        id = retiming->waiters.count;
        PUSH(retiming->waiters, (struct waiter){0});
    }
    retiming->waiters.at[id] = (struct waiter){ticket, gate->waiters};
    gate->waiters = id;
}

static void release_waiters(struct retiming *retiming, struct gate *gate)
{
    for (uint32_t id; (id = gate->waiters) != 0;) {
        struct waiter *waiter = &retiming->waiters.at[id];
        release(retiming, waiter->ticket, gate->times);
        gate->waiters = waiter->next;
        waiter->next = retiming->spare_waiters;
        retiming->spare_waiters = id;
    }
}

static inline struct gate *find_gate(struct retiming *retiming, struct shelf *shelf,
                                     struct key name)
{
    if (shelf->is_taken && shelf->name.a == name.a && shelf->name.b == name.b)
        return &shelf->gate;
    if (shelf->is_taken || (retiming->overflow.values.count &&
                            map_find(&retiming->overflow.map, name.a, name.b) != NONE))
        return ENTRY(retiming->overflow, name.a, name.b);
    shelf->name = name;
    shelf->is_taken = true;
    shelf->gate.brought = shelf->gate.visited = shelf->gate.waiters = 0;
    return &shelf->gate;
}

static inline void bring_times(struct gate *gate, const struct tap *tap, unsigned lanes)
{
    const struct visit *visit = &tap->reader.visit;
    for (unsigned lane = 0; lane < lanes; lane++) {
        ticks time = time_at(tap, lane, visit->lead);
        if (visit->flags & VISIT_RELAYS)
            time = larger(time, tap->runner->fortune.last_gate[lane]);
        gate->times[lane] = gate->brought ? larger(gate->times[lane], time) : time;
    }
    gate->brought++;
}

/* Makes the runner's present visit. Returns whether it may go on; if not, it is queued. */
static inline bool knock(struct retiming *retiming, const struct progress *progress)
{
    const struct visit *visit = &progress->tap->reader.visit;
    struct key name = {pair(visit->gate.process, visit->gate.thread),
                       pair(visit->kind, visit->gate.event)};
    struct shelf *shelf = &retiming->shelves[map_hash(name.a, name.b) & retiming->shelf_mask];
    struct gate *gate = find_gate(retiming, shelf, name);
    if (visit->flags & VISIT_BRINGS)
        bring_times(gate, progress->tap, retiming->lanes);
    gate->visited += !(visit->flags & VISIT_PEEKS);
    if (gate->brought < visit->awaited) {
        if (visit->flags & VISIT_WAITS)
            add_waiter(retiming, gate, progress->ticket);
        return !(visit->flags & VISIT_WAITS);
    }
    release_waiters(retiming, gate);
    if (visit->flags & VISIT_WAITS)
        hold_until(progress->tap, retiming->lanes, gate->times);
    if (gate->visited < visit->visitors)
        return true;
    if (gate == &shelf->gate) {
        shelf->is_taken = false;
    } else {
        uint32_t number = gate - retiming->overflow.values.at;
        TABLE_REMOVE(retiming->overflow, number);
    }
    return true;
}

static void advance(struct retiming *retiming, struct progress *progress)
{
    struct tap *tap = progress->tap;
    for (;; script_next_in_lanes(&tap->reader, tap->process, retiming->lanes)) {
        if (tap_is_low(tap)) {
            PUSH(retiming->low, progress);
            return;
        }
        if (tap->reader.visit.event == NONE)
            break;
        if (tap->reader.visit.kind == GATE_MILESTONE) {
            for (unsigned lane = 0; lane < retiming->lanes; lane++)
                tap->runner->fortune.milestone[lane] = time_at(tap, lane, 0);
        } else if (!knock(retiming, progress)) {
            progress->is_waiting = true;
            return;
        }
    }
    retiming->unfinished--;
}

static void play(struct retiming *retiming, const struct trace *trace, tap_array taps)
{
    while (retiming->unfinished) {
        while (retiming->ready.count)
            advance(retiming, retiming->ready.at[--retiming->ready.count]);
        if (retiming->low.count) {
            feed_refill(trace, taps);
            while (retiming->low.count)
                PUSH(retiming->ready, retiming->low.at[--retiming->low.count]);
            continue;
        }
        for (size_t runner = 0; runner < taps.count; runner++)
            if (retiming->progress[runner].is_waiting)
                resume(retiming, &retiming->progress[runner]);
    }
}

void retiming_run(const struct trace *trace, runner_array *runners, unsigned lanes)
{
    tap_array taps = feed_open(trace, runners);
    if (!workers_leads(trace))
        return;
    struct retiming retiming = {lanes, NEW(struct progress, taps.count), .unfinished = taps.count};
    retiming.shelf_mask = FEWEST_SHELVES - 1;
    while (retiming.shelf_mask + 1 < SHELVES_A_PROCESS * trace->processes.count)
        retiming.shelf_mask = 2 * retiming.shelf_mask + 1;
    retiming.shelves = NEW(struct shelf, retiming.shelf_mask + 1);
    PUSH(retiming.waiters, (struct waiter){0});
    for (uint32_t runner = 0; runner < taps.count; runner++) {
        retiming.progress[runner] = (struct progress){&taps.at[runner], .ticket.runner = runner};
        resume(&retiming, &retiming.progress[runner]);
    }
    play(&retiming, trace, taps);
    feed_close(trace, taps);
    heap_free(retiming.progress);
    RELEASE(retiming.ready);
    RELEASE(retiming.low);
    RELEASE(retiming.waiters);
    TABLE_RELEASE(retiming.overflow);
    heap_free(retiming.shelves);
}
