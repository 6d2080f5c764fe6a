/* Goes through all the threads' stretches in order of time. Each team keeps a running sum of what a
 * busy thread owes, so a stretch's debt is the difference between two readings. */
#include "analysis/lulls.h"

#include "analysis/spans.h"
#include "analysis/stretches.h"

enum { AT_BARRIER, ELSEWHERE, LULL_KINDS };

/* A burst that spins for a turn now and then is idle for some of these parts, and busy for the
 * rest. */
enum { PARTS = 1024 };

static const enum metric delays[LULL_KINDS] = {METRIC_DELAY_OMP_BARRIER, METRIC_DELAY_OMP_TEAM};

/* The teams of one master. */
struct crew {
    ticks now;
    int64_t busy, idle[LULL_KINDS];    /* in parts of a thread */
    double owed[LULL_KINDS];           /* by a thread that had always been busy */
    uint32_t waiting_path[LULL_KINDS]; /* of the latest lull */
    ticks deserted;                    /* for how long no thread was busy */
};

/* A thread. */
struct hand {
    struct timeline *timeline;
    const struct lull *next_lull, *end_lull;
    struct stretch stretch;
    ticks until;       /* when its state next changes */
    id_array masters;  /* of the teams that it is in, or NONE */
    struct crew *crew; /* NULL unless it is busy or in a lull */
    const struct lull *lull;
    int64_t spinning;  /* parts of the present burst */
    struct crew start; /* the crew when this state began */
    sum_table debts;   /* by pair(kind, waiting path) and activity */
};

struct sweep {
    struct analysis *analysis;
    const struct process *process;
    struct crew *crews; /* by master */
    struct hand *hands; /* by thread */
    bool has_spins;
};

static void advance(struct crew *crew, ticks now)
{
    ticks step = larger(0, now - crew->now);
    crew->now += step;
    crew->deserted += crew->busy ? 0 : step;
    for (int kind = 0; crew->busy && kind < LULL_KINDS; kind++)
        crew->owed[kind] += (double)step * (double)crew->idle[kind] / (double)crew->busy;
}

static int kind_of(const struct lull *lull)
{
    return lull->kind == WAIT_OMP_BARRIER ? AT_BARRIER : ELSEWHERE;
}

static void count_in(const struct hand *hand, int64_t sign)
{
    struct crew *crew = hand->crew;
    if (hand->lull) {
        crew->idle[kind_of(hand->lull)] += sign * PARTS;
    } else {
        crew->idle[ELSEWHERE] += sign * hand->spinning;
        crew->busy += sign * (PARTS - hand->spinning);
    }
}

static bool is_spin(const struct analysis *analysis, uint32_t path)
{
    return analysis->trace->tree.paths.at[path].role == ROLE_OMP_SAMPLED_WAIT;
}

static bool has_spins(const struct analysis *analysis, const struct process *process)
{
    EACH_TIMELINE (timeline, analysis, process)
        EACH (key, timeline->values.map.keys)
            if (key->a == METRIC_SAMPLES && is_spin(analysis, key->b))
                return true;
    return false;
}

static int64_t spinning_parts(struct sweep *sweep, const struct hand *hand)
{
    struct tally *tally = tally_get(sweep->analysis, 0);
    span_add(sweep->analysis, hand->timeline, hand->stretch.first, hand->stretch.last, tally);
    double spun = 0;
    EACH (entry, *tally) {
        struct share only;
        struct shares shares = shares_of(sweep->analysis, entry->what, &only);
        EACH (share, shares) {
            if (!is_spin(sweep->analysis, share->path))
                continue;
            spun += (double)entry->amount * share->part;
            hand->crew->waiting_path[ELSEWHERE] = share->path;
        }
    }
    return smaller(
        PARTS,
        (int64_t)(0.5 + PARTS * spun / (double)larger(1, hand->stretch.end - hand->stretch.begin)));
}

static void add_debt(struct sweep *sweep, struct hand *hand, int kind, double debt)
{
    struct tally *tally = tally_get(sweep->analysis, 0);
    span_add(sweep->analysis, hand->timeline, hand->stretch.first, hand->stretch.last, tally);
    double rate = debt / (double)larger(1, hand->stretch.end - hand->stretch.begin);
    EACH (entry, *tally)
        *ENTRY(hand->debts, pair(kind, hand->crew->waiting_path[kind]), entry->what) +=
            rate * (double)entry->amount;
}

static void end_state(struct sweep *sweep, struct hand *hand)
{
    struct crew *crew = hand->crew;
    if (!crew)
        return;
    advance(crew, hand->until);
    count_in(hand, -1);
    if (hand->lull)
        timeline_add(hand->timeline, METRIC_DELAY_UNEXPLAINED,
                     event_path(hand->timeline->location, hand->lull->call),
                     (double)(crew->deserted - hand->start.deserted));
    for (int kind = 0; !hand->lull && kind < LULL_KINDS; kind++)
        if (crew->owed[kind] > hand->start.owed[kind])
            add_debt(sweep, hand, kind, crew->owed[kind] - hand->start.owed[kind]);
    hand->crew = NULL;
}

static void follow_teams(const struct process *process, struct hand *hand)
{
    const struct location *location = hand->timeline->location;
    for (uint32_t event = hand->stretch.first + 1; event < hand->stretch.last; event++) {
        const struct detail *begin = event_detail(location, event, DETAIL_TEAM_BEGIN);
        if (begin)
            PUSH(hand->masters, begin->id == NONE ? NONE : process->teams.at[begin->id].master);
        else if (hand->masters.count && event_detail(location, event, DETAIL_TEAM_END))
            hand->masters.count--;
    }
}

static void begin_state(struct sweep *sweep, struct hand *hand)
{
    struct stretch *stretch = &hand->stretch;
    const struct location *location = hand->timeline->location;
    if (hand->until < stretch->end) { /* the rest of a call, after its lull */
        hand->until = stretch->end;
        return;
    }
    follow_teams(sweep->process, hand);
    if (!stretch_next(&sweep->analysis->trace->tree, location, stretch)) {
        hand->until = INT64_MAX;
        return;
    }
    bool lulls = hand->next_lull != hand->end_lull && hand->next_lull->call < stretch->last;
    hand->lull = lulls ? hand->next_lull++ : NULL;
    hand->until = lulls ? stretch->begin + hand->lull->length : stretch->end;
    if (!hand->masters.count || LAST(hand->masters) == NONE ||
        (!lulls && (role_is_openmp(stretch->role) || stretch->role == ROLE_IDLE)))
        return;
    struct crew *crew = hand->crew = &sweep->crews[LAST(hand->masters)];
    advance(crew, stretch->begin);
    hand->spinning = sweep->has_spins && !stretch->is_call ? spinning_parts(sweep, hand) : 0;
    count_in(hand, 1);
    if (lulls)
        crew->waiting_path[kind_of(hand->lull)] = event_reference(location, stretch->last);
    hand->start = *crew;
}

static void pay_debts(const struct analysis *analysis, struct hand *hand)
{
    struct timeline *timeline = hand->timeline;
    sum_table by_path = {0};
    EACH (debt, hand->debts.values) {
        struct share only;
        struct shares shares = shares_of(analysis, KEY_OF(hand->debts, debt).b, &only);
        EACH (share, shares)
            *ENTRY(by_path, KEY_OF(hand->debts, debt).a, share->path) += *debt * share->part;
    }
    EACH (debt, by_path.values) {
        struct key key = KEY_OF(by_path, debt);
        if (is_spin(analysis, key.b))
            continue; /* that part of the thread was not busy */
        uint32_t samples = map_find(&timeline->values.map, METRIC_SAMPLES, key.b);
        struct blame blame = {
            .path = key.b,
            .process = timeline->process,
            .thread = timeline->thread,
            .waiting_path = (uint32_t)key.a,
            .kind = WAIT_OMP_TEAM,
            .victim = timeline->process,
            .victim_count = 1,
            .samples = samples == NONE ? 0 : (uint32_t)timeline->values.values.at[samples],
            .seconds = *debt,
            .direct_share = 1};
        PUSH(timeline->blames, blame);
        timeline_add(timeline, delays[key.a >> 32], blame.path, *debt);
    }
    TABLE_RELEASE(by_path);
    TABLE_RELEASE(hand->debts);
}

/* A tournament among the threads: node 1 holds the one whose state changes first. */
static void play(const struct sweep *sweep, uint32_t *winners, size_t node)
{
    uint32_t left = winners[2 * node], right = winners[2 * node + 1];
    winners[node] = sweep->hands[left].until <= sweep->hands[right].until ? left : right;
}

void lulls_blame(struct analysis *analysis, const struct process *process, const lull_array *lulls)
{
    size_t count = process->threads.count;
    bool spins = has_spins(analysis, process), has_lulls = spins;
    for (size_t i = 0; i < count; i++)
        has_lulls |= lulls[i].count > 0;
    if (!has_lulls)
        return;
    struct sweep sweep = {analysis, process, NEW(struct crew, count), NEW(struct hand, count),
                          spins};
    uint32_t *winners = NEW(uint32_t, 2 * count);
    for (size_t i = 0; i < count; i++) {
        struct hand *hand = &sweep.hands[i];
        *hand = (struct hand){&analysis->timelines[process->id][i], lulls[i].at,
                              .end_lull = lulls[i].count ? &LAST(lulls[i]) + 1 : NULL};
        begin_state(&sweep, hand);
        winners[count + i] = i;
    }
    for (size_t node = count; node-- > 1;)
        play(&sweep, winners, node);
    while (sweep.hands[winners[1]].until != INT64_MAX) {
        struct hand *hand = &sweep.hands[winners[1]];
        end_state(&sweep, hand);
        begin_state(&sweep, hand);
        for (size_t node = (count + winners[1]) / 2; node > 0; node /= 2)
            play(&sweep, winners, node);
    }
    for (size_t i = 0; i < count; i++) {
        pay_debts(analysis, &sweep.hands[i]);
        RELEASE(sweep.hands[i].masters);
    }
    heap_free(winners);
    heap_free(sweep.hands);
    heap_free(sweep.crews);
}
