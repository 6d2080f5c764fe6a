/* The totals, distributions and courses of software-defined events, and the values of their groups.
 * An event belongs to a process, so the readings of its threads are taken together. */
#include "analysis/analysis.h"

#include <math.h>

/* The processes share this many points of each distribution. */
enum { ALL_POINTS = 1 << 20, LEAST_POINTS = 256 };

struct sde_reading {
    ticks time;
    uint32_t thread, event;
};

struct weighted {
    double value, weight;
};

/* Of one event, in one process or in all. */
struct account {
    bool is_seen, is_estimate;
    double total, least, most;
    struct weighted bins[SDE_BINS]; /* the sums of gains, or of values by their weights */
    ARRAY(struct weighted) points;
};

struct standing_value {
    bool is_known;
    double value; /* a level, or the gains so far */
    ticks since;
};

struct finding_sde {
    struct analysis *analysis;
    struct period period;
    packet *packets; /* by process */
};

struct sweep {
    const struct finding_sde *finding;
    const struct trace *trace;
    struct account *accounts;        /* by counter */
    struct standing_value *standing; /* likewise */
    struct timeline *timeline;       /* these four are of the reading in hand */
    uint32_t path;
    ticks time;
    bool is_shown;
};

static double bin_ticks(struct period period)
{
    return (double)larger(1, period.end - period.begin) / SDE_BINS;
}

static int bin_of(struct period period, ticks time)
{
    double bin = (double)(time - period.begin) / bin_ticks(period);
    return bin < 0 ? 0 : bin >= SDE_BINS ? SDE_BINS - 1 : (int)bin;
}

static void add_point(struct account *account, struct weighted point)
{
    account->least = account->is_seen ? fmin(account->least, point.value) : point.value;
    account->most = account->is_seen ? fmax(account->most, point.value) : point.value;
    account->is_seen = true;
    if (point.weight > 0)
        PUSH(account->points, point);
}

static void add_to_bin(struct account *account, int bin, double value, double weight)
{
    account->bins[bin].value += value * weight;
    account->bins[bin].weight += weight;
}

/* A level weighs as much as the time for which it stood, and one tick at least. */
static void end_level(struct sweep *sweep, uint32_t id, ticks time)
{
    const struct standing_value *level = &sweep->standing[id];
    struct period period = sweep->finding->period;
    if (!level->is_known || level->since > period.end || time < period.begin)
        return;
    ticks from = larger(level->since, period.begin) - period.begin;
    ticks to = larger(from + 1, smaller(time, period.end) - period.begin);
    struct account *account = &sweep->accounts[id];
    add_point(account, (struct weighted){level->value, (double)(to - from)});
    account->total = level->value;
    double width = bin_ticks(period);
    for (int bin = bin_of(period, period.begin + from); bin <= bin_of(period, period.begin + to);
         bin++)
        add_to_bin(account, bin, level->value,
                   fmax(0, fmin((double)to, (bin + 1) * width) - fmax((double)from, bin * width)));
}

/* A member that counts gains is 0 until its first. */
static double value_of_group(const struct sweep *sweep, const struct sde_traits *group)
{
    double result = NAN;
    EACH (member, group->members) {
        double value = sweep->standing[*member].value;
        if (!sweep->standing[*member].is_known &&
            sweep->trace->counters.at[*member].kind == COUNTER_GAUGE)
            continue;
        result = isnan(result)                  ? value
                 : group->operation == SDE_SUM  ? result + value
                 : group->operation == SDE_MOST ? fmax(result, value)
                                                : fmin(result, value);
    }
    return result;
}

static void set_value(struct sweep *sweep, uint32_t id, double value)
{
    const struct counter *counter = &sweep->trace->counters.at[id];
    double gain = value - sweep->standing[id].value;
    if (counter->kind == COUNTER_GAUGE) {
        end_level(sweep, id, sweep->time);
    } else if (sweep->is_shown) {
        struct account *account = &sweep->accounts[id];
        account->is_seen = true;
        account->total += gain;
        account->bins[bin_of(sweep->finding->period, sweep->time)].value += gain;
        /* The pattern of counters has charged the members. */
        if (counter->sde->form == SDE_GROUP && gain != 0)
            *ENTRY(sweep->timeline->values, METRIC_FIRST_COUNTER + id, sweep->path) += gain;
    }
    sweep->standing[id] = (struct standing_value){true, value, sweep->time};
    EACH (group, counter->sde->groups)
        set_value(sweep, *group, value_of_group(sweep, sweep->trace->counters.at[*group].sde));
}

static void take_reading(struct sweep *sweep, const struct detail *detail)
{
    enum sde_form form = sweep->trace->counters.at[detail->id].sde->form;
    if (form != SDE_VALUES) {
        set_value(sweep, detail->id,
                  detail->reading + (form == SDE_GAINS ? sweep->standing[detail->id].value : 0));
    } else if (sweep->is_shown) {
        struct account *account = &sweep->accounts[detail->id];
        add_point(account, (struct weighted){detail->reading, detail->operation});
        add_to_bin(account, bin_of(sweep->finding->period, sweep->time), detail->reading,
                   detail->operation);
        account->is_estimate |= detail->operation != 1;
    }
}

static int by_time(const void *left, const void *right)
{
    const struct sde_reading *a = left, *b = right;
    return a->time != b->time ? COMPARE(a->time, b->time)
                              : COMPARE(pair(a->thread, a->event), pair(b->thread, b->event));
}

static int by_value(const void *left, const void *right)
{
    const struct weighted *a = left, *b = right;
    return a->value != b->value ? COMPARE(a->value, b->value) : COMPARE(a->weight, b->weight);
}

static double weight_of(const struct account *account)
{
    double weight = 0;
    EACH (point, account->points)
        weight += point->weight;
    return weight;
}

/* Merges equal values, and then if need be neighbours. */
static void thin_out(struct account *account, size_t most_points)
{
    SORT(account->points, by_value);
    double step =
        account->points.count > most_points ? weight_of(account) / (double)most_points : 0;
    size_t kept = 0;
    EACH (point, account->points) {
        struct weighted *last = kept ? &account->points.at[kept - 1] : NULL;
        if (last && (last->value == point->value || last->weight + point->weight <= step)) {
            account->is_estimate |= last->value != point->value;
            last->weight += point->weight;
        } else {
            account->points.at[kept++] = *point;
        }
    }
    account->points.count = kept;
}

static void pack_account(packet *out, uint32_t id, struct account *account)
{
    pack(out, id);
    pack(out, account->is_estimate);
    pack_real(out, account->total);
    pack_real(out, account->least);
    pack_real(out, account->most);
    pack_bytes(out, account->bins, sizeof account->bins);
    pack(out, account->points.count);
    pack_bytes(out, account->points.at, account->points.count * sizeof *account->points.at);
}

static void add_account(struct account *sum, struct unpacker *in)
{
    sum->is_estimate |= unpack(in);
    sum->total += unpack_real(in);
    add_point(sum, (struct weighted){unpack_real(in), 0});
    add_point(sum, (struct weighted){unpack_real(in), 0});
    for (struct weighted *bin = sum->bins; bin < sum->bins + SDE_BINS; bin++) {
        bin->value += unpack_real(in);
        bin->weight += unpack_real(in);
    }
    for (size_t count = unpack(in); count > 0; count--) {
        struct weighted point;
        unpack_bytes(in, &point, sizeof point);
        PUSH(sum->points, point);
    }
}

static void pack_samples(packet *out, const struct finding_sde *finding, struct process *process)
{
    const struct call_tree *tree = &finding->analysis->trace->tree;
    TABLE(uint64_t) counts = {0};
    EACH (location, process->threads)
        for (uint32_t event = 0; event < location->events.count; event++)
            if (event_kind(location, event) == EVENT_SAMPLE && event_is_shown(location, event)) {
                uint32_t path = location->samples.at[event_reference(location, event)].path;
                ++*ENTRY(counts, bin_of(finding->period, event_time(location, event)),
                         tree->paths.at[path].frame.name);
            }
    pack(out, counts.values.count);
    EACH (count, counts.values) {
        pack(out, KEY_OF(counts, count).a);
        pack(out, KEY_OF(counts, count).b);
        pack(out, *count);
    }
    TABLE_RELEASE(counts);
}

static void sweep_readings(struct sweep *sweep, struct process *process)
{
    const struct analysis *analysis = sweep->finding->analysis;
    ARRAY(struct sde_reading) readings = {0};
    EACH (location, process->threads)
        for (uint32_t event = 0; event < location->events.count; event++) {
            const struct detail *detail = event_detail(location, event, DETAIL_COUNTER);
            if (detail && sweep->trace->counters.at[detail->id].sde)
                PUSH(readings, (struct sde_reading){event_time(location, event),
                                                    location - process->threads.at, event});
        }
    SORT(readings, by_time);
    EACH (reading, readings) {
        sweep->timeline = &analysis->timelines[process->id][reading->thread];
        const struct location *location = sweep->timeline->location;
        const struct detail *detail = event_detail(location, reading->event, DETAIL_COUNTER);
        sweep->path = detail->peer != NONE ? detail->peer : analysis->outside_calls;
        sweep->time = reading->time;
        sweep->is_shown = event_is_shown(location, reading->event);
        take_reading(sweep, detail);
    }
    RELEASE(readings);
}

static void count_process(void *context, struct process *process)
{
    const struct finding_sde *finding = context;
    const struct trace *trace = finding->analysis->trace;
    struct sweep sweep = {finding, trace, NEW(struct account, trace->counters.count),
                          .standing = NEW(struct standing_value, trace->counters.count)};
    sweep_readings(&sweep, process);
    packet *out = &finding->packets[process->id];
    pack_samples(out, finding, process);
    for (uint32_t id = 0; id < trace->counters.count; id++) {
        struct account *account = &sweep.accounts[id];
        if (trace->counters.at[id].kind == COUNTER_GAUGE)
            end_level(&sweep, id, process_period(process).end);
        thin_out(account, larger(LEAST_POINTS, ALL_POINTS / trace->processes.count));
        if (account->is_seen)
            pack_account(out, id, account);
        RELEASE(account->points);
    }
    heap_free(sweep.accounts);
    heap_free(sweep.standing);
}

/* Quantile p of n values that weigh the same is the one at n * p, rounded down. */
static void find_quartiles(struct account *account, double *quantiles)
{
    SORT(account->points, by_value);
    double whole = weight_of(account), before = 0;
    for (int i = 0; i < SDE_QUANTILES; i++)
        quantiles[i] = account->least;
    EACH (point, account->points) {
        for (int i = 1; i < SDE_QUANTILES - 1; i++)
            if (before <= whole * i / (SDE_QUANTILES - 1))
                quantiles[i] = point->value;
        before += point->weight;
    }
    quantiles[SDE_QUANTILES - 1] = account->most;
}

static struct sde_summary summarise(const struct trace *trace, uint32_t id, struct account *account)
{
    struct sde_summary summary = {id, account->is_seen, account->total,
                                  .is_estimate = account->is_estimate};
    bool is_gauge = trace->counters.at[id].kind == COUNTER_GAUGE;
    struct weighted all = {0};
    for (int bin = 0; bin < SDE_BINS; bin++) {
        struct weighted sum = account->bins[bin];
        summary.course[bin] = !is_gauge ? sum.value : sum.weight > 0 ? sum.value / sum.weight : NAN;
        all.value += sum.value;
        all.weight += sum.weight;
    }
    summary.mean = all.weight > 0 ? all.value / all.weight : account->least;
    if (is_gauge)
        find_quartiles(account, summary.quantiles);
    return summary;
}

static void choose_running(struct sde_results *results, const struct call_tree *tree,
                           const sum_table *samples)
{
    double most[SDE_BINS] = {0};
    for (int bin = 0; bin < SDE_BINS; bin++)
        results->running[bin] = NONE;
    EACH (count, samples->values) {
        struct key key = KEY_OF(*samples, count);
        if (*count > most[key.a] ||
            (*count == most[key.a] && strcmp(call_tree_text(tree, key.b),
                                             call_tree_text(tree, results->running[key.a])) < 0)) {
            most[key.a] = *count;
            results->running[key.a] = key.b;
        }
    }
}

static void gather(const struct finding_sde *finding, struct sde_results *results)
{
    const struct trace *trace = finding->analysis->trace;
    struct account *accounts = NEW(struct account, trace->counters.count);
    sum_table samples = {0};
    for (size_t process = 0; process < trace->processes.count; process++) {
        struct unpacker in = unpacker_of(&finding->packets[process]);
        for (size_t count = unpack(&in); count > 0; count--) {
            uint64_t bin = unpack(&in), name = unpack(&in);
            *ENTRY(samples, bin, name) += (double)unpack(&in);
        }
        while (unpack_more(&in))
            add_account(&accounts[unpack(&in)], &in);
    }
    for (uint32_t id = 0; id < trace->counters.count; id++) {
        if (trace->counters.at[id].sde)
            PUSH(results->events, summarise(trace, id, &accounts[id]));
        RELEASE(accounts[id].points);
    }
    results->bin_seconds = bin_ticks(finding->period) / trace->ticks_per_second;
    choose_running(results, &trace->tree, &samples);
    TABLE_RELEASE(samples);
    heap_free(accounts);
}

void sde_find(struct analysis *analysis)
{
    struct trace *trace = analysis->trace;
    bool has_any = false;
    EACH (counter, trace->counters)
        has_any |= counter->sde != NULL;
    if (!has_any)
        return;
    /* A window may be open at its end. */
    struct period period = trace->is_excerpt ? trace->excerpt : workers_period(trace);
    if (trace->is_excerpt)
        period.end = smaller(period.end, trace->whole.end);
    struct finding_sde finding = {analysis, period, NEW(packet, trace->processes.count)};
    workers_each(trace, count_process, &finding);
    workers_share(trace, finding.packets, TO_LEADER);
    if (workers_leads(trace))
        gather(&finding, &analysis->sde);
    packets_free(finding.packets, trace->processes.count);
}
