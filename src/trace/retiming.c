/* The leader runs each runner until it waits. A gate's time is a maximum, so the order of all that
 * does not matter. A gate exists from its first visit to its last. */
#include "trace/script_feed.h"

/* One wait of one runner. */
struct ticket {
    uint32_t runner, serial;
};

/* A visit, as the gate sees it. */
struct knock {
    struct key gate;
    ticks time;
    unsigned flags;
    uint32_t awaited, visitors;
    struct ticket ticket;
};

struct gate {
    ticks time;
    uint32_t brought, visited;
    uint32_t waiters; /* a list in retiming.waiters */
};

/* Most gates live for a moment, and find their own shelf free. */
struct shelf {
    struct key name;
    struct gate gate;
    bool is_taken;
};

struct waiter {
    struct ticket ticket;
    uint32_t next; /* 0 ends the list */
};

struct progress {
    struct tap *tap;
    struct script_reader *waiting; /* at its visit, or NULL */
    struct ticket ticket;
};

struct retiming {
    struct progress *progress;           /* by runner */
    ARRAY(struct progress *) ready, low; /* the low ones wait for more of their scripts */
    size_t unfinished;
    struct shelf *shelves;
    size_t shelf_mask;
    TABLE(struct gate) overflow;
    ARRAY(struct waiter) waiters;
    uint32_t spare_waiters;
};

enum { FEWEST_SHELVES = 512, SHELVES_A_PROCESS = 32 };

static ticks time_at(const struct runner *runner, ticks position)
{
    return position + (runner->catches_up ? setback_left(&runner->now, position) : runner->now.lag);
}

static inline void hold_until(struct runner *runner, const struct visit *visit, ticks time)
{
    runner->last_gate = time;
    if (time <= time_at(runner, visit->position) && !(visit->flags & VISIT_FOLLOWS))
        return;
    runner->now =
        (struct setback){visit->thread, visit->event, visit->position, time - visit->position};
    if (runner->catches_up)
        PUSH(runner->setbacks, runner->now);
}

static void resume(struct retiming *retiming, struct progress *progress)
{
    script_next(progress->waiting, progress->tap->process);
    progress->waiting = NULL;
    progress->ticket.serial++;
    PUSH(retiming->ready, progress);
}

static void release(struct retiming *retiming, struct ticket ticket, ticks time)
{
    struct progress *progress = &retiming->progress[ticket.runner];
    if (progress->ticket.serial != ticket.serial)
        return;
    hold_until(progress->tap->runner, &progress->waiting->visit, time);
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
        release(retiming, waiter->ticket, gate->time);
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
    *shelf = (struct shelf){name, .is_taken = true};
    return &shelf->gate;
}

/* Returns whether the gate is open, and then its time. If not, a visitor that waits is queued. */
__attribute__((always_inline)) static inline bool knock_at(struct retiming *retiming,
                                                           const struct knock *knock, ticks *time)
{
    struct shelf *shelf =
        &retiming->shelves[map_hash(knock->gate.a, knock->gate.b) & retiming->shelf_mask];
    struct gate *gate = find_gate(retiming, shelf, knock->gate);
    if (knock->flags & VISIT_BRINGS)
        gate->time = gate->brought++ ? larger(gate->time, knock->time) : knock->time;
    gate->visited += !(knock->flags & VISIT_PEEKS);
    if (gate->brought < knock->awaited) {
        if (knock->flags & VISIT_WAITS)
            add_waiter(retiming, gate, knock->ticket);
        return false;
    }
    *time = gate->time;
    release_waiters(retiming, gate);
    if (gate->visited < knock->visitors)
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
    for (;;) {
        if (tap_is_low(progress->tap)) {
            PUSH(retiming->low, progress);
            return;
        }
        struct script_reader *reader = progress->tap->readers;
        for (int i = 1; i < RUNNER_SCRIPTS; i++)
            if (progress->tap->readers[i].visit.event < reader->visit.event)
                reader = &progress->tap->readers[i];
        const struct visit *visit = &reader->visit;
        if (visit->event == NONE)
            break;
        struct knock knock = {
            {pair(visit->gate.process, visit->gate.thread), pair(visit->kind, visit->gate.event)},
            time_at(progress->tap->runner, visit->position - visit->lead),
            visit->flags,
            visit->awaited,
            visit->visitors,
            progress->ticket};
        if (visit->flags & VISIT_RELAYS)
            knock.time = larger(knock.time, progress->tap->runner->last_gate);
        ticks time = 0;
        bool is_open = knock_at(retiming, &knock, &time);
        if (visit->flags & VISIT_WAITS) {
            if (!is_open) {
                progress->waiting = reader;
                return;
            }
            hold_until(progress->tap->runner, visit, time);
        }
        script_next(reader, progress->tap->process);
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
            if (retiming->progress[runner].waiting)
                resume(retiming, &retiming->progress[runner]);
    }
}

void retiming_run(const struct trace *trace, runner_array *runners)
{
    tap_array taps = feed_open(trace, runners);
    if (!workers_leads(trace))
        return;
    struct retiming retiming = {NEW(struct progress, taps.count), .unfinished = taps.count};
    retiming.shelf_mask = FEWEST_SHELVES - 1;
    while (retiming.shelf_mask < SHELVES_A_PROCESS * trace->processes.count)
        retiming.shelf_mask = 2 * retiming.shelf_mask + 1;
    retiming.shelves = NEW(struct shelf, retiming.shelf_mask + 1);
    PUSH(retiming.waiters, (struct waiter){0});
    for (uint32_t runner = 0; runner < taps.count; runner++) {
        retiming.progress[runner] = (struct progress){&taps.at[runner], .ticket.runner = runner};
        PUSH(retiming.ready, &retiming.progress[runner]);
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
