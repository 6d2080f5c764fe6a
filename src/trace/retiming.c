/* Each worker runs its runners until all of them wait, and then exchanges visits and releases with
 * the others. A gate's time is a maximum, so the order of all that does not matter. A gate exists
 * from its first visit to its last. */
#include "trace/scripts.h"

/* One wait of one runner. */
struct ticket {
    uint32_t process, runner, serial;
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
    struct runner *runner;
    struct script_reader readers[RUNNER_SCRIPTS];
    struct script_reader *waiting; /* at its visit, or NULL */
    struct ticket ticket;
};

struct retiming {
    const struct trace *trace;
    struct progress **progress; /* by process and runner */
    ARRAY(struct progress *) ready;
    size_t unfinished;
    struct shelf *shelves;
    size_t shelf_mask;
    TABLE(struct gate) overflow;
    ARRAY(struct waiter) waiters;
    uint32_t spare_waiters;
    packet *out; /* by worker */
    bool has_sent;
};

enum { FEWEST_SHELVES = 512, SHELVES_A_PROCESS = 32 };
enum { MAIL_KNOCK, MAIL_RELEASE };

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

static packet *mail_for(struct retiming *retiming, uint32_t process, unsigned kind)
{
    packet *out = &retiming->out[workers_owner(retiming->trace, process)];
    retiming->has_sent = true;
    pack(out, kind);
    return out;
}

static void resume(struct retiming *retiming, struct progress *progress)
{
    script_next(progress->waiting, progress->ticket.process);
    progress->waiting = NULL;
    progress->ticket.serial++;
    PUSH(retiming->ready, progress);
}

static void release(struct retiming *retiming, struct ticket ticket, ticks time)
{
    if (!workers_owns(retiming->trace, ticket.process)) {
        packet *out = mail_for(retiming, ticket.process, MAIL_RELEASE);
        pack_bytes(out, &ticket, sizeof ticket);
        pack_signed(out, time);
        return;
    }
    struct progress *progress = &retiming->progress[ticket.process][ticket.runner];
    if (progress->ticket.serial != ticket.serial)
        return;
    hold_until(progress->runner, &progress->waiting->visit, time);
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
        struct script_reader *reader = progress->readers;
        for (int i = 1; i < RUNNER_SCRIPTS; i++)
            if (progress->readers[i].visit.event < reader->visit.event)
                reader = &progress->readers[i];
        const struct visit *visit = &reader->visit;
        if (visit->event == NONE)
            break;
        struct knock knock = {
            {pair(visit->gate.process, visit->gate.thread), pair(visit->kind, visit->gate.event)},
            time_at(progress->runner, visit->position - visit->lead),
            visit->flags,
            visit->awaited,
            visit->visitors,
            progress->ticket};
        if (visit->flags & VISIT_RELAYS)
            knock.time = larger(knock.time, progress->runner->last_gate);
        ticks time = 0;
        bool is_open = false;
        if (workers_owns(retiming->trace, visit->host))
            is_open = knock_at(retiming, &knock, &time);
        else
            pack_bytes(mail_for(retiming, visit->host, MAIL_KNOCK), &knock, sizeof knock);
        if (visit->flags & VISIT_WAITS) {
            if (!is_open) {
                progress->waiting = reader;
                return;
            }
            hold_until(progress->runner, visit, time);
        }
        script_next(reader, progress->ticket.process);
    }
    for (int i = 0; i < RUNNER_SCRIPTS; i++)
        RELEASE(progress->runner->scripts[i].bytes);
    retiming->unfinished--;
}

static void take_mail(struct retiming *retiming, struct unpacker in)
{
    while (unpack_more(&in)) {
        struct knock knock;
        ticks time;
        if (unpack(&in) == MAIL_RELEASE) {
            unpack_bytes(&in, &knock.ticket, sizeof knock.ticket);
            release(retiming, knock.ticket, unpack_signed(&in));
            continue;
        }
        unpack_bytes(&in, &knock, sizeof knock);
        if (knock_at(retiming, &knock, &time) && (knock.flags & VISIT_WAITS))
            release(retiming, knock.ticket, time);
    }
}

enum { SOME_SENT = 1, SOME_UNFINISHED = 2 };

/* Returns what is true of any worker. */
static unsigned exchange(struct retiming *retiming)
{
    uint32_t workers = workers_count(retiming->trace);
    for (uint32_t worker = 0; worker < workers; worker++)
        pack(&retiming->out[worker],
             (retiming->has_sent ? SOME_SENT : 0) | (retiming->unfinished ? SOME_UNFINISHED : 0));
    packet *in = workers_exchange(retiming->trace, retiming->out);
    retiming->out = NEW(packet, workers);
    retiming->has_sent = false;
    unsigned state = 0;
    for (uint32_t worker = 0; worker < workers; worker++) {
        state |= in[worker].at[--in[worker].count];
        take_mail(retiming, unpacker_of(&in[worker]));
    }
    packets_free(in, workers);
    return state;
}

static void start(struct retiming *retiming, uint32_t process, const runner_array *runners)
{
    retiming->progress[process] = NEW(struct progress, runners->count);
    for (uint32_t number = 0; number < runners->count; number++) {
        struct progress *progress = &retiming->progress[process][number];
        progress->runner = &runners->at[number];
        progress->ticket = (struct ticket){process, number, 0};
        for (int i = 0; i < RUNNER_SCRIPTS; i++) {
            progress->readers[i].in = unpacker_of(&progress->runner->scripts[i].bytes);
            script_next(&progress->readers[i], process);
        }
        PUSH(retiming->ready, progress);
        retiming->unfinished++;
    }
}

void retiming_run(const struct trace *trace, runner_array *runners)
{
    struct retiming retiming = {trace, NEW(struct progress *, trace->processes.count),
                                .out = NEW(packet, workers_count(trace))};
    retiming.shelf_mask = FEWEST_SHELVES - 1;
    while (retiming.shelf_mask <
           SHELVES_A_PROCESS * (size_t)(trace->end_owned - trace->first_owned))
        retiming.shelf_mask = 2 * retiming.shelf_mask + 1;
    retiming.shelves = NEW(struct shelf, retiming.shelf_mask + 1);
    PUSH(retiming.waiters, (struct waiter){0});
    for (uint32_t id = trace->first_owned; id < trace->end_owned; id++)
        start(&retiming, id, &runners[id]);
    for (unsigned state = SOME_SENT; state;) {
        while (retiming.ready.count)
            advance(&retiming, retiming.ready.at[--retiming.ready.count]);
        state = exchange(&retiming);
        for (uint32_t id = trace->first_owned; state == SOME_UNFINISHED && id < trace->end_owned;
             id++)
            for (size_t number = 0; number < runners[id].count; number++)
                if (retiming.progress[id][number].waiting)
                    resume(&retiming, &retiming.progress[id][number]);
    }
    for (uint32_t id = trace->first_owned; id < trace->end_owned; id++)
        heap_free(retiming.progress[id]);
    heap_free(retiming.progress);
    heap_free(retiming.out);
    RELEASE(retiming.ready);
    RELEASE(retiming.waiters);
    TABLE_RELEASE(retiming.overflow);
    heap_free(retiming.shelves);
}
