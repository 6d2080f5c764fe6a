#include "analysis/pace.h"

#include "analysis/spans.h"
#include "trace/scripts.h"

#include <math.h>

/* The part of one activity that is changed code, by lane. */
struct rates {
    float of_work[MOST_LANES];
    bool is_network, has_work;
};

/* The steps of one lane by their length, eight classes to each doubling. */
enum { CLASSES_A_DOUBLING = 8, STEP_CLASSES = 64 * CLASSES_A_DOUBLING };

struct steps {
    double counts[STEP_CLASSES], sums[STEP_CLASSES];
};

/* Goes forward over a location. A step is what lies between two visits. */
struct odometer {
    uint32_t next; /* the first event that is still ahead */
    size_t hold;   /* likewise */
    ticks now, held_until, waited;
    uint32_t held_path;
    bool has_started;
    ticks network;           /* what an ideal network would have saved so far */
    double step[MOST_LANES]; /* the changed code's time in this step */
    double saved[MOST_LANES];
    bool step_has_work;
};

struct pacing {
    const struct analysis *analysis;
    const struct timeline *timeline;
    const struct lanes *lanes;
    struct period span;
    struct tally *known; /* its places are those of the rates */
    ARRAY(struct rates) rates;
    float preempted; /* of its time off the CPU */
    double doses[MOST_LANES];
    double levels[MOST_LANES];                    /* a step saves only what it has above this */
    unsigned ideal, progressing, removing, trims; /* sets of lanes */
    struct steps *steps;                          /* by lane, while the levels are looked for */
    struct odometer odometer;
};

static float share_of(const struct analysis *analysis, const float *shares, activity what)
{
    const struct pool *pool = pool_of(analysis, what);
    if (!pool)
        return shares[what];
    double sum = 0;
    EACH (share, pool->shares)
        sum += share->part * shares[share->path];
    return (float)sum;
}

static void learn_rates(struct pacing *pacing, activity what)
{
    struct rates rates = {.is_network =
                              !pool_of(pacing->analysis, what) && pacing->lanes->is_network[what]};
    for (unsigned lane = 1; lane < pacing->lanes->count; lane++) {
        const float *shares = pacing->lanes->scenarios[lane]->shares;
        if (shares && pacing->doses[lane] > 0 && !(rates.is_network && pacing->ideal >> lane & 1))
            rates.of_work[lane] = share_of(pacing->analysis, shares, what);
        rates.has_work |= rates.of_work[lane] > 0;
    }
    PUSH(pacing->rates, rates);
    tally_add(pacing->known, what, 0);
}

/* Valid until the next call. */
static inline const struct rates *rates_of(struct pacing *pacing, activity what)
{
    if (!pacing->known->places[what])
        learn_rates(pacing, what);
    return &pacing->rates.at[pacing->known->places[what] - 1];
}

static inline void spend(struct odometer *odometer, const struct rates *rates, ticks length)
{
    odometer->network += rates->is_network && odometer->has_started ? length : 0;
    if (!rates->has_work)
        return;
    odometer->step_has_work = true;
    for (unsigned lane = 0; lane < MOST_LANES; lane++)
        odometer->step[lane] += rates->of_work[lane] * (double)length;
}

/* A thread that has less to compute is preempted less. One that blocks does so just as long. */
static struct rates rates_off_cpu(struct pacing *pacing, const struct burst *burst, activity work)
{
    struct rates rates = *rates_of(pacing, burst->off_cpu_path);
    const struct rates *computing = rates_of(pacing, work);
    rates.has_work |= computing->has_work;
    for (unsigned lane = 0; lane < MOST_LANES; lane++)
        rates.of_work[lane] +=
            (1 - rates.of_work[lane]) * pacing->preempted * computing->of_work[lane];
    return rates;
}

static float share_preempted(const struct timeline *timeline)
{
    ticks off_cpu = 1;
    EACH (burst, timeline->bursts)
        off_cpu += burst->off_cpu;
    return fminf(1, (float)larger(0, timeline->location->placement.core_wait) / (float)off_cpu);
}

/* Where in a burst its time off the CPU lay is not known, so each part has its share. */
static void spend_burst(struct pacing *pacing, uint32_t event, ticks length)
{
    const struct location *location = pacing->timeline->location;
    const struct burst *burst = &pacing->timeline->bursts.at[event_reference(location, event)];
    activity work = pacing->analysis->trace->tree.paths.count + burst->pool;
    if (burst->off_cpu) {
        uint32_t first = event;
        while (first > 0 && !event_is_bound(event_kind(location, --first)))
            continue;
        ticks whole = larger(1, event_time(location, event) - event_time(location, first));
        ticks off_cpu =
            smaller(length, llround((double)burst->off_cpu * (double)length / (double)whole));
        struct rates rates = rates_off_cpu(pacing, burst, work);
        spend(&pacing->odometer, &rates, off_cpu);
        length -= off_cpu;
    }
    spend(&pacing->odometer, rates_of(pacing, work), length);
}

/* Goes on to a time within the stretch that an event ends. */
static inline void cover(struct pacing *pacing, uint32_t event, enum event_kind kind, ticks until)
{
    struct odometer *odometer = &pacing->odometer;
    const struct location *location = pacing->timeline->location;
    ticks length = until - odometer->now;
    if (length <= 0)
        return;
    if (kind == EVENT_BURST) {
        spend_burst(pacing, event, length);
    } else {
        const uint32_t *parents = pacing->analysis->trace->tree.parents.at;
        uint32_t path = kind == EVENT_ENTER ? parents[event_path(location, event)]
                                            : event_reference(location, event);
        /* The tasks that a thread runs inside a barrier are no waiting. */
        if (odometer->held_until > odometer->now && path == odometer->held_path) {
            ticks waited = smaller(length, odometer->held_until - odometer->now);
            odometer->waited += waited;
            length -= waited;
        }
        spend(odometer, rates_of(pacing, path), length);
    }
    odometer->now = until;
}

static inline void take_holds(struct pacing *pacing, uint32_t enter)
{
    struct odometer *odometer = &pacing->odometer;
    const struct course *course = pacing->timeline->course;
    for (; odometer->hold < course->holds.count && course->holds.at[odometer->hold].call <= enter;
         odometer->hold++) {
        const struct hold *hold = &course->holds.at[odometer->hold];
        if (hold->call < enter)
            continue;
        uint32_t path = event_path(pacing->timeline->location, enter);
        odometer->held_until =
            path == odometer->held_path ? larger(odometer->held_until, hold->end) : hold->end;
        odometer->held_path = path;
    }
}

static void walk_until(struct pacing *pacing, ticks time)
{
    struct odometer *odometer = &pacing->odometer;
    const struct location *location = pacing->timeline->location;
    uint32_t event = odometer->next;
    for (; event < location->events.count && odometer->now < time; event++) {
        enum event_kind kind = event_kind(location, event);
        if (!event_is_bound(kind))
            continue;
        ticks end = event_time(location, event);
        cover(pacing, event, kind, smaller(end, time));
        if (end > time)
            break;
        if (kind == EVENT_ENTER)
            take_holds(pacing, event);
    }
    odometer->next = event;
}

/* The ideal network begins where the efficiency's span does, and all ranks start on it together. */
static inline void go_until(struct pacing *pacing, ticks time)
{
    struct odometer *odometer = &pacing->odometer;
    if (!odometer->has_started && time >= pacing->span.begin) {
        const struct trace *trace = pacing->analysis->trace;
        walk_until(pacing, pacing->span.begin);
        odometer->has_started = true;
        if (course_is_measured(trace, &trace->processes.at[pacing->timeline->process]))
            odometer->network = pacing->span.begin - pacing->lanes->first_start;
    }
    walk_until(pacing, time);
}

static unsigned class_of(double length)
{
    int exponent;
    double mantissa = frexp(fmax(1, length), &exponent);
    return (exponent - 1) * CLASSES_A_DOUBLING + (int)((2 * mantissa - 1) * CLASSES_A_DOUBLING);
}

static inline void end_step(struct pacing *pacing)
{
    struct odometer *odometer = &pacing->odometer;
    if (!odometer->step_has_work)
        return;
    for (unsigned lane = 1; lane < pacing->lanes->count; lane++) {
        double length = odometer->step[lane];
        bool trims = pacing->trims >> lane & 1;
        if (pacing->steps && trims) {
            pacing->steps[lane].counts[class_of(length)]++;
            pacing->steps[lane].sums[class_of(length)] += length;
        }
        if (!trims)
            odometer->saved[lane] += length * pacing->doses[lane];
        else if (length > pacing->levels[lane])
            odometer->saved[lane] += length - pacing->levels[lane];
        odometer->step[lane] = 0;
    }
    odometer->step_has_work = false;
}

static inline void read_savings(const struct pacing *pacing, ticks *savings)
{
    for (unsigned lane = 1; lane < pacing->lanes->count; lane++)
        savings[lane] = (ticks)(pacing->odometer.saved[lane] + 0.5) +
                        (pacing->ideal >> lane & 1 ? pacing->odometer.network : 0);
}

/* A call that is not made waits for nobody. A team still begins and ends together. */
static unsigned lanes_skipping(const struct pacing *pacing, const struct visit *visit)
{
    unsigned skips = visit->flags & VISIT_OF_PROTOCOL ? pacing->ideal | pacing->progressing : 0;
    if (!pacing->removing || (visit->flags & (VISIT_WAITS | VISIT_FOLLOWS)) != VISIT_WAITS)
        return skips;
    const struct trace *trace = pacing->analysis->trace;
    const struct location *location = pacing->timeline->location;
    uint32_t event = smaller(visit->event, span_end(pacing->timeline));
    struct call call =
        call_at(trace, location,
                event_kind(location, event) == EVENT_ENTER ? event : event_call(location, event));
    for (unsigned lane = 1; lane < pacing->lanes->count; lane++)
        if (pacing->removing >> lane & 1 && call.role != ROLE_OMP_IMPLICIT_BARRIER &&
            pacing->lanes->scenarios[lane]->shares[call.path] == 1)
            skips |= 1U << lane;
    return skips;
}

/* Makes all the visits, in the order of their events. `script` may be NULL. */
static void run_course(struct pacing *pacing, struct script *script)
{
    const struct timeline *timeline = pacing->timeline;
    const struct course *course = timeline->course;
    struct script_reader readers[] = {{.in = unpacker_of(&course->tie_script.bytes)},
                                      {.in = unpacker_of(&course->script.bytes)},
                                      {.in = unpacker_of(&course->window_script.bytes)}};
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        script_next(&readers[i], timeline->process);
    struct odometer *odometer = &pacing->odometer;
    *odometer = (struct odometer){.now = timeline->location->begin};
    ticks savings[MOST_LANES] = {0};
    for (;;) {
        struct script_reader *reader = readers;
        for (size_t i = 1; i < COUNT_OF(readers); i++)
            if (readers[i].visit.event < reader->visit.event)
                reader = &readers[i];
        struct visit visit = reader->visit;
        if (visit.event == NONE)
            break;
        go_until(pacing, visit.position);
        end_step(pacing);
        if (script) {
            visit.position = larger(visit.position, odometer->now) - odometer->waited;
            read_savings(pacing, savings);
            script_add(script, &visit);
            script_add_lanes(script, pacing->lanes->count, savings, lanes_skipping(pacing, &visit));
        }
        script_next(reader, timeline->process);
    }
    go_until(pacing, timeline->location->end);
    end_step(pacing);
}

/* The level above which the steps have a share of their time. */
static double level_of(const struct steps *steps, double share)
{
    double amount = 0, count = 0, sum = 0, level = INFINITY;
    for (int class = 0; class < STEP_CLASSES; class ++)
        amount += share * steps->sums[class];
    for (int class = STEP_CLASSES; class -- > 0;) {
        if (!steps->counts[class])
            continue;
        if (count && steps->sums[class] / steps->counts[class] <= level)
            break;
        count += steps->counts[class];
        sum += steps->sums[class];
        level = (sum - amount) / count;
    }
    return level;
}

static void find_levels(struct pacing *pacing)
{
    pacing->steps = NEW(struct steps, pacing->lanes->count);
    run_course(pacing, NULL);
    for (unsigned lane = 1; lane < pacing->lanes->count; lane++)
        if (pacing->trims >> lane & 1)
            pacing->levels[lane] = level_of(&pacing->steps[lane], pacing->doses[lane]);
    heap_free(pacing->steps);
    pacing->steps = NULL;
}

static struct dose dose_of(const struct scenario *scenario, const struct timeline *timeline)
{
    size_t low = 0, high = scenario->doses.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        const struct dose *dose = &scenario->doses.at[middle];
        if (dose->process == timeline->process &&
            (dose->thread == NONE || dose->thread == timeline->thread))
            return *dose;
        if (pair(dose->process, dose->thread) < pair(timeline->process, timeline->thread))
            low = middle + 1;
        else
            high = middle;
    }
    return (struct dose){.share = !scenario->doses.count};
}

void pace_write(struct analysis *analysis, const struct timeline *timeline, struct period span,
                const struct lanes *lanes, struct script *script, ticks *ends)
{
    struct pacing pacing = {analysis,
                            timeline,
                            lanes,
                            span,
                            .known = tally_get(analysis, 0),
                            .preempted = share_preempted(timeline)};
    for (unsigned lane = 1; lane < lanes->count; lane++) {
        const struct scenario *scenario = lanes->scenarios[lane];
        struct dose dose = dose_of(scenario, timeline);
        pacing.doses[lane] = dose.share;
        pacing.trims |= (unsigned)dose.trims << lane;
        pacing.ideal |= (unsigned)scenario->has_ideal_network << lane;
        pacing.progressing |= (unsigned)scenario->has_progress << lane;
        pacing.removing |= (unsigned)(scenario->removes && dose.share == 1) << lane;
    }
    if (pacing.trims)
        find_levels(&pacing);
    run_course(&pacing, script);
    ticks savings[MOST_LANES] = {0};
    read_savings(&pacing, savings);
    for (unsigned lane = 0; lane < lanes->count; lane++)
        ends[lane] = timeline->location->end - pacing.odometer.waited - savings[lane];
    RELEASE(pacing.rates);
}
