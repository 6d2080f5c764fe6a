/* Passes costs back along chains of waits. Each location takes its links from last to first, and
 * pauses at one whose waiter does not know its costs yet. A wait's costs are known once no link of
 * its location that is still to come has it as an inner wait. Workers exchange in rounds what
 * crosses between them. */
#include "analysis/propagation.h"

/* Most traces need no more rounds than the first of these. */
enum { ROUNDS_BEFORE_FORESIGHT = 64, ROUNDS_A_FORESIGHT = 3 };

static void open_link(struct progress *progress, struct open_link link)
{
    progress->rate[link.kind] += link.rate;
    PUSH(progress->open, link);
    struct open_link *heap = progress->open.at;
    size_t i = progress->open.count - 1;
    for (; i > 0 && heap[(i - 1) / 2].first_wait < link.first_wait; i = (i - 1) / 2)
        heap[i] = heap[(i - 1) / 2];
    heap[i] = link;
}

static void close_link(struct progress *progress)
{
    struct open_link *heap = progress->open.at, last = heap[--progress->open.count];
    double *rate = &progress->rate[heap->kind];
    *rate = *rate - heap->rate > 1e-12 * *rate ? *rate - heap->rate : 0;
    size_t i = 0, count = progress->open.count;
    for (size_t child; (child = 2 * i + 1) < count; i = child) {
        child += child + 1 < count && heap[child + 1].first_wait > heap[child].first_wait;
        if (heap[child].first_wait <= last.first_wait)
            break;
        heap[i] = heap[child];
    }
    heap[i] = last;
    if (count == 0)
        memset(progress->rate, 0, sizeof progress->rate);
}

static uint32_t add_cost(struct analysis *analysis, uint32_t list, enum wait_kind kind,
                         double amount)
{
    PUSH(analysis->costs, (struct cost){amount, list, kind});
    return analysis->costs.count - 1;
}

void propagation_wake(struct propagation *propagation, struct progress *progress)
{
    if (!progress->is_ready)
        PUSH(propagation->ready, progress);
    progress->is_ready = true;
}

static void give_costs(struct propagation *propagation, uint32_t process, uint32_t thread,
                       uint32_t number, uint32_t costs)
{
    struct progress *progress = &propagation->progress[process][thread];
    struct link *link = &progress->timeline->links.at[number];
    if (link->costs == NONE)
        propagation_wake(propagation, progress);
    link->costs = costs;
}

void costs_pack(const struct analysis *analysis, uint32_t list, packet *out)
{
    for (uint32_t cost = list; cost; cost = analysis->costs.at[cost].next) {
        pack(out, analysis->costs.at[cost].kind + 1);
        pack_real(out, analysis->costs.at[cost].amount);
    }
    pack(out, 0);
}

uint32_t costs_unpack(struct analysis *analysis, struct unpacker *in)
{
    struct cost items[WAIT_LINKED_KINDS];
    size_t count = 0;
    for (uint32_t kind; (kind = unpack(in)) != 0;)
        items[count++] = (struct cost){.amount = unpack_real(in), .kind = kind - 1};
    uint32_t list = 0;
    while (count-- > 0)
        list = add_cost(analysis, list, items[count].kind, items[count].amount);
    return list;
}

void propagation_send(struct propagation *propagation, const struct wait *wait)
{
    packet *out =
        &propagation->out[workers_owner(propagation->analysis->trace, wait->cause.process)];
    pack(out, wait->cause.process);
    pack(out, wait->cause.thread);
    pack(out, wait->link);
    costs_pack(propagation->analysis, wait->costs, out);
    propagation->has_sent = true;
}

static void deliver(struct propagation *propagation, uint32_t waiter, const struct wait *wait)
{
    (void)waiter;
    if (workers_owns(propagation->analysis->trace, wait->cause.process))
        give_costs(propagation, wait->cause.process, wait->cause.thread, wait->link, wait->costs);
    else
        propagation_send(propagation, wait);
}

static void settle_wait(struct propagation *propagation, struct progress *progress)
{
    struct analysis *analysis = propagation->analysis;
    struct wait *wait = &progress->timeline->waits.at[--progress->waits - progress->wait_base];
    while (progress->open.count && progress->open.at->first_wait > progress->waits)
        close_link(progress);
    bool has_costs = wait->length && (progress->open.count || wait->keeps_threads_idle);
    for (int kind = 0; has_costs && kind < WAIT_LINKED_KINDS; kind++) {
        double rate = progress->rate[kind];
        if (kind == WAIT_OMP_IDLE && wait->keeps_threads_idle)
            rate += progress->timeline->idlers;
        if (rate > 0)
            wait->costs = add_cost(analysis, wait->costs, kind, rate * (double)wait->length);
    }
    if (wait->link != NONE && (wait->costs || wait->is_awaited))
        propagation->deliver(propagation, progress->timeline->process, wait);
}

/* Returns false if a copy ends before that. */
static bool settle_waits_from(struct propagation *propagation, struct progress *progress,
                              uint32_t first)
{
    while (progress->waits > first && progress->waits > progress->wait_base)
        settle_wait(propagation, progress);
    return progress->waits <= first;
}

static void pass_on(const struct analysis *analysis, struct progress *progress,
                    const struct link *link)
{
    struct request request = request_of(link);
    double own = own_share(&request, link->total);
    for (uint32_t id = link->costs; id; id = analysis->costs.at[id].next) {
        struct cost cost = analysis->costs.at[id];
        double rate = cost.amount / link->total;
        if (cost.kind == request.kind) {
            rate += own;
            own = 0;
        }
        open_link(progress, (struct open_link){link->first_wait, cost.kind, rate});
    }
    if (own > 0)
        open_link(progress, (struct open_link){link->first_wait, request.kind, own});
}

static void advance(struct propagation *propagation, struct progress *progress)
{
    enum { AHEAD = 3 };
    for (; progress->links > progress->link_base; progress->links--) {
        const struct link *link =
            &progress->timeline->links.at[progress->links - 1 - progress->link_base];
        if (link->total == 0)
            continue;
        /* In a chain all other locations have their turn before this one goes on. */
        __builtin_prefetch(link->request);
        if (progress->links - progress->link_base > AHEAD)
            __builtin_prefetch(link - AHEAD);
        if (progress->waits - progress->wait_base > AHEAD)
            __builtin_prefetch(
                &progress->timeline->waits.at[progress->waits - progress->wait_base - AHEAD]);
        if (!settle_waits_from(propagation, progress, link->end_wait) || link->costs == NONE)
            return;
        pass_on(propagation->analysis, progress, link);
    }
    if (progress->links == 0 && settle_waits_from(propagation, progress, 0))
        RELEASE(progress->open);
}

void propagation_run(struct propagation *propagation)
{
    while (propagation->ready.count) {
        struct progress *progress = propagation->ready.at[--propagation->ready.count];
        progress->is_ready = false;
        propagation->unfinished -= progress->links > 0;
        advance(propagation, progress);
        propagation->unfinished += progress->links > 0;
    }
}

static void take_costs(struct propagation *propagation, struct unpacker in)
{
    struct analysis *analysis = propagation->analysis;
    while (unpack_more(&in)) {
        uint32_t process = unpack(&in), thread = unpack(&in), link = unpack(&in);
        uint32_t known = analysis->timelines[process][thread].links.at[link].costs;
        size_t count = analysis->costs.count;
        uint32_t costs = costs_unpack(analysis, &in);
        /* Costs that were foreseen come twice. */
        if (known != NONE && known != 0)
            analysis->costs.count = count;
        else
            give_costs(propagation, process, thread, link, costs);
    }
}

enum { SOME_SENT = 1, SOME_PAUSED = 2 };

/* Returns what is true of any worker. */
static unsigned exchange_costs(struct propagation *propagation, bool is_paused)
{
    const struct trace *trace = propagation->analysis->trace;
    uint32_t workers = workers_count(trace);
    for (uint32_t worker = 0; worker < workers; worker++)
        pack(&propagation->out[worker],
             (propagation->has_sent ? SOME_SENT : 0) | (is_paused ? SOME_PAUSED : 0));
    packet *in = workers_exchange(trace, propagation->out);
    propagation->out = NEW(packet, workers);
    propagation->has_sent = false;
    unsigned state = 0;
    for (uint32_t worker = 0; worker < workers; worker++) {
        state |= in[worker].at[--in[worker].count];
        take_costs(propagation, unpacker_of(&in[worker]));
    }
    packets_free(in, workers);
    return state;
}

/* Waits can cause each other in a circle only if clocks disagree. The links at which locations are
 * stuck then pass nothing on. */
static void break_circles(struct propagation *propagation)
{
    const struct trace *trace = propagation->analysis->trace;
    for (uint32_t process = trace->first_owned; process < trace->end_owned; process++)
        for (size_t thread = 0; thread < trace->processes.at[process].threads.count; thread++) {
            struct progress *progress = &propagation->progress[process][thread];
            if (progress->links == 0)
                continue;
            struct link *link = &progress->timeline->links.at[progress->links - 1];
            link->total = 0;
            link->costs = 0;
            propagation_wake(propagation, progress);
        }
}

void costs_propagate(struct analysis *analysis)
{
    struct trace *trace = analysis->trace;
    struct propagation propagation = {analysis, NEW(struct progress *, trace->processes.count),
                                      .out = NEW(packet, workers_count(trace)), .deliver = deliver};
    for (uint32_t id = trace->first_owned; id < trace->end_owned; id++) {
        propagation.progress[id] = NEW(struct progress, trace->processes.at[id].threads.count);
        EACH_TIMELINE (timeline, analysis, &trace->processes.at[id]) {
            struct progress *progress = &propagation.progress[id][timeline->thread];
            *progress =
                (struct progress){timeline, timeline->links.count, .waits = timeline->waits.count};
            propagation.unfinished += progress->links > 0;
            propagation_wake(&propagation, progress);
        }
    }
    add_cost(analysis, 0, 0, 0);

    for (unsigned state = SOME_SENT, round = 0; state; round++) {
        propagation_run(&propagation);
        state = exchange_costs(&propagation, propagation.unfinished > 0);
        if (state == SOME_PAUSED)
            break_circles(&propagation);
        else if (state && round >= ROUNDS_BEFORE_FORESIGHT && round % ROUNDS_A_FORESIGHT == 0)
            foresee_costs(&propagation);
    }
    for (uint32_t id = trace->first_owned; id < trace->end_owned; id++)
        heap_free(propagation.progress[id]);
    heap_free(propagation.progress);
    heap_free(propagation.out);
    RELEASE(propagation.ready);
}
