/* Delay costs: charges each wait, and all the later waits that it caused, to the work that made its
 * cause late. What the cause's own waits explain has been passed on to them. */
#include "analysis/blame.h"
#include "analysis/links.h"
#include "analysis/sums.h"

/* The links of one cause whose waits were of one kind, and in one call path. */
struct bucket {
    uint32_t victim, victim_count;
    double own, passed_on[WAIT_LINKED_KINDS]; /* costs: of these waits, and of later ones by kind */
    sum_table excess;                         /* by activity, weighted by the links' costs */
};

struct charging {
    struct analysis *analysis;
    struct blame_guide *guide;
    struct mailbox *requests, *verdicts;
};

struct ledger {
    struct charging *charging;
    struct timeline *timeline;
    struct sums *costs; /* of paths that are known exactly */
    TABLE(struct bucket) buckets;
    struct map victims;
    struct comparison comparison;
    double *propagating; /* by wait: the largest share of it that one message's link accounts for */
};

static struct bucket *bucket_of(struct ledger *ledger, const struct request *request)
{
    struct bucket *bucket = ENTRY(ledger->buckets, request->path, request->kind);
    size_t known = ledger->victims.keys.count;
    if (map_intern(&ledger->victims, bucket - ledger->buckets.values.at,
                   pair(request->process,
                        request->kind == WAIT_OMP_BARRIER ? request->thread : 0)) == known)
        bucket->victim =
            bucket->victim_count++ ? smaller(bucket->victim, request->process) : request->process;
    return bucket;
}

/* Charges `rate` for each tick of excess, where that is known by path. */
static void charge_paths(struct ledger *ledger, enum metric metric, double rate)
{
    if (ledger->charging->guide)
        return;
    EACH (entry, ledger->comparison.difference) {
        double cost = rate * (double)entry->amount;
        if (cost > 0)
            *sums_at(ledger->costs, metric, entry->what) += cost;
    }
}

static void charge_excess(struct ledger *ledger, const struct link *link,
                          const struct request *request, double total)
{
    const struct analysis *analysis = ledger->charging->analysis;
    struct bucket *bucket = bucket_of(ledger, request);
    double rate = own_share(request, total), excess = (double)ledger->comparison.excess;
    bucket->own += rate * excess;
    charge_paths(ledger, wait_kinds[request->kind].short_term, rate);
    for (uint32_t id = link->costs; id; id = analysis->costs.at[id].next) {
        struct cost cost = analysis->costs.at[id];
        bucket->passed_on[cost.kind] += cost.amount / total * excess;
        charge_paths(ledger, wait_kinds[cost.kind].long_term, cost.amount / total);
        rate += cost.kind == WAIT_OMP_IDLE ? 0 : cost.amount / total;
    }
    EACH (entry, ledger->comparison.difference)
        *ENTRY(bucket->excess, entry->what, 0) += rate * (double)entry->amount;
}

/* Idle threads are no wait, so what they cost need not be explained. */
static double sum_of_costs(const struct analysis *analysis, uint32_t list)
{
    double sum = 0;
    for (; list; list = analysis->costs.at[list].next)
        if (analysis->costs.at[list].kind != WAIT_OMP_IDLE)
            sum += analysis->costs.at[list].amount;
    return sum;
}

static void tell_waiter(struct ledger *ledger, const struct request *request, enum metric metric,
                        double value)
{
    if (value <= 0)
        return;
    packet *out = mail_to(ledger->charging->verdicts, ledger->timeline->process, request->process);
    pack(out, request->thread);
    pack(out, request->path);
    pack(out, metric);
    pack_real(out, value);
}

static void charge_link(struct ledger *ledger, const struct link *link)
{
    struct request request = request_of(link);
    struct comparison *comparison = &ledger->comparison;
    compare_link(comparison, link, &request);
    double total = link->total ? link->total : (double)comparison->excess;
    if (comparison->excess > 0)
        charge_excess(ledger, link, &request, total);

    double unexplained = request.is_silent ? 0 : (double)request.length - total;
    if (total == 0)
        unexplained += sum_of_costs(ledger->charging->analysis, link->costs);
    tell_waiter(ledger, &request, METRIC_DELAY_UNEXPLAINED, unexplained);

    enum metric indirect = wait_kinds[request.kind].indirect;
    if (link->total == 0 || indirect == METRIC_NONE)
        return;
    double share = own_share(&request, total);
    tell_waiter(ledger, &request, indirect, share * (double)comparison->inner_waits);
    for (uint32_t i = link->first_wait; i < link->end_wait; i++)
        ledger->propagating[i] = share > ledger->propagating[i] ? share : ledger->propagating[i];
}

static void close_bucket(struct ledger *ledger, struct bucket *bucket)
{
    struct timeline *timeline = ledger->timeline;
    culprit_array culprits = {0};
    double total = 0;
    EACH (excess, bucket->excess.values)
        total += *excess;
    if (ledger->charging->guide && total > 0)
        culprits = blame_find(ledger->charging->guide, &bucket->excess, total);
    else if (total > 0)
        EACH (excess, bucket->excess.values)
            PUSH(culprits, (struct culprit){KEY_OF(bucket->excess, excess).a, .amount = *excess});

    struct key key = KEY_OF(ledger->buckets, bucket);
    EACH (culprit, culprits) {
        double share = culprit->amount / total;
        PUSH(timeline->blames,
             (struct blame){culprit->path, timeline->process, timeline->thread, key.a, key.b,
                            bucket->victim, bucket->victim_count, culprit->samples,
                            culprit->is_spread, culprit->amount, bucket->own / total});
        if (!ledger->charging->guide)
            continue;
        timeline_add(timeline, wait_kinds[key.b].short_term, culprit->path, share * bucket->own);
        for (int kind = 0; kind < WAIT_LINKED_KINDS; kind++)
            timeline_add(timeline, wait_kinds[kind].long_term, culprit->path,
                         share * bucket->passed_on[kind]);
    }
    RELEASE(culprits);
    TABLE_RELEASE(bucket->excess);
}

static void charge_timeline(struct charging *charging, struct timeline *timeline)
{
    struct ledger ledger = {charging, timeline, sums_get(charging->analysis, 0),
                            .propagating = NEW(double, timeline->waits.count)};
    comparison_start(&ledger.comparison, charging->analysis, timeline);
    EACH (link, timeline->links) {
        links_look_ahead(timeline, link);
        charge_link(&ledger, link);
    }
    sums_settle(ledger.costs, timeline);
    EACH (bucket, ledger.buckets.values)
        close_bucket(&ledger, bucket);
    EACH (wait, timeline->waits) {
        if (wait->link == NONE)
            timeline_add(timeline, METRIC_DELAY_UNEXPLAINED, wait->path,
                         sum_of_costs(charging->analysis, wait->costs));
        else if (wait_kinds[wait->kind].propagating != METRIC_NONE)
            timeline_add(timeline, wait_kinds[wait->kind].propagating, wait->path,
                         ledger.propagating[wait - timeline->waits.at] * (double)wait->length);
    }
    comparison_end(&ledger.comparison);
    heap_free(ledger.propagating);
    map_release(&ledger.victims);
    TABLE_RELEASE(ledger.buckets);
}

static void charge_process(void *context, struct process *process)
{
    struct charging *charging = context;
    EACH_TIMELINE (timeline, charging->analysis, process) {
        charge_timeline(charging, timeline);
        span_release_checkpoints(timeline);
        RELEASE(timeline->links);
    }
    mail_discard(&charging->requests[process->id]);
}

static void add_verdicts(void *context, struct process *process)
{
    struct charging *charging = context;
    struct mailbox *box = &charging->verdicts[process->id];
    EACH (letter, box->in)
        for (struct unpacker in = unpacker_of(&letter->bytes); unpack_more(&in);) {
            struct timeline *timeline = &charging->analysis->timelines[process->id][unpack(&in)];
            uint32_t path = unpack(&in);
            enum metric metric = unpack(&in);
            timeline_add(timeline, metric, path, unpack_real(&in));
        }
    mail_discard(box);
}

void delays_find(struct analysis *analysis)
{
    struct trace *trace = analysis->trace;
    workers_each(trace, idle_threads_charge, analysis);
    struct charging charging = {analysis, NULL, links_make(analysis), mail_new(trace)};
    costs_propagate(analysis);
    if (trace->is_sampled)
        charging.guide = blame_guide_new(analysis);
    workers_each(trace, charge_process, &charging);
    mail_deliver(trace, charging.verdicts);
    workers_each(trace, add_verdicts, &charging);
    RELEASE(analysis->costs);
    heap_free(charging.requests);
    heap_free(charging.verdicts);
}
