/* What fixing each finding would gain: it becomes a scenario, which the analysis replays. */
#include "report/overview.h"
#include "report/words.h"

#include <math.h>

/* If the totals show this much of a location's lateness, it is the same at every step. */
static const double least_steady_share = 0.7;

/* The gain from more cores is a lower bound. Far below the waiting, it would only mislead. */
static const double least_telling_bound = 0.25;

/* A line is already even if it causes this much less waiting, for its time, than the others. */
static const double least_share_of_blame = 0.25;

/* Ranks take turns at a function if none has much more of it than the mean, yet it causes waiting
 * of this much of its time, a good part of that for messages. */
static const double most_excess_in_turns = 1.25, least_waiting_in_turns = 0.4;
static const double least_for_senders = 1.0 / 3;

/* A rank that a stall has held up makes its peer wait in turn, often for the same function. */
static const double least_for_stalls = 0.25;

/* Calls of MPI are the smaller change, and so are advised if they gain this much of what sharing
 * would. A sleep that is left out gains at least as much, but is seldom there for nothing. */
static const double least_beside_other_remedy = 0.9, least_beside_no_sleep = 0.5;

struct planning {
    const struct profile *profile;
    const struct finding *finding;
    bool *is_inside; /* by path */
    struct scenario scenario;
};

/* What one process or thread has of the work that is to be shared. */
struct load {
    double seconds;
    double lateness; /* what it would have to pass on at each step, for nobody to wait for it */
    double waiting;  /* that it causes */
};

static const char *const remedies[] = {
    [REMEDY_SHARE] = "sharing this work evenly",
    [REMEDY_OVERLAP] = "doing this work on all ranks at once, and not in turn,",
    [REMEDY_PROGRESS] = "calling MPI_Test now and then during this work",
    [REMEDY_HIDE_IO] = "doing this I/O in the background, or not at all,",
    [REMEDY_NO_TEXT] = "using binary data in place of this formatted text, or doing without it,",
    [REMEDY_NO_SLEEP] = "not having to sleep there",
    [REMEDY_PARALLELISE] = "running it on all threads",
    [REMEDY_REMOVE] = "doing without it",
    [REMEDY_UNLOCK] = "not having to wait for the lock there",
    [REMEDY_STAY_ON_CPU] = "staying on the CPU",
    [REMEDY_OWN_CORE] = "a core for each thread",
    [REMEDY_EQUAL_HOSTS] = "sharing the work by the hosts' speed",
};

static bool is_done_in_turns(const struct profile *profile, const struct subject *subjects,
                             const struct finding *finding)
{
    uint32_t ranks = profile->trace->rank_count;
    if (finding->sender_seconds < least_for_senders * finding->seconds)
        return false;
    bool *is_inside = finding_paths(&profile->trace->tree, subjects, finding);
    double *loads = NEW(double, ranks), total = 0, most = 0;
    EACH (row, profile->rows)
        if (row->process < ranks && is_inside[row->path])
            loads[row->process] += row_busy_seconds(row);
    for (uint32_t rank = 0; rank < ranks; rank++) {
        total += loads[rank];
        most = fmax(most, loads[rank]);
    }
    heap_free(loads);
    heap_free(is_inside);
    return most * ranks < most_excess_in_turns * total &&
           finding->seconds > least_waiting_in_turns * total;
}

/* Chores are not mended by sharing them out. */
static const enum remedy chore_remedies[CHORE_COUNT] = {
    [CHORE_IO] = REMEDY_HIDE_IO, [CHORE_TEXT] = REMEDY_NO_TEXT, [CHORE_SLEEP] = REMEDY_NO_SLEEP};

static enum chore main_chore(const struct finding *finding)
{
    if (finding_sleeps(finding))
        return CHORE_SLEEP;
    double io = finding->chore_seconds[CHORE_IO], text = finding->chore_seconds[CHORE_TEXT];
    return io + text <= finding->seconds / 2 ? CHORE_NONE : text > io ? CHORE_TEXT : CHORE_IO;
}

static enum remedy remedy_of(const struct profile *profile, const struct subject *subjects,
                             const struct finding *finding)
{
    enum role role = profile->trace->tree.paths.at[finding->subject.path].role;
    enum remedy for_chore = chore_remedies[main_chore(finding)];
    switch (finding->kind) {
    case FINDING_SERIAL:
        if (role >= ROLE_MUTEX_LOCK && role <= ROLE_JOIN)
            return REMEDY_NONE;
        if (for_chore != REMEDY_NONE)
            return for_chore;
        return role == ROLE_NONE ? REMEDY_PARALLELISE : REMEDY_REMOVE;
    case FINDING_OFF_CPU:
        return REMEDY_STAY_ON_CPU;
    case FINDING_SHARED_CORE:
    case FINDING_BUSY_CORE:
        return REMEDY_OWN_CORE;
    case FINDING_SLOW_HOST:
        return REMEDY_EQUAL_HOSTS;
    default:
        /* The replay does not move tasks between threads, and time in a runtime is no work to
         * share. */
        if (finding->wait == WAIT_OMP_TEAM ||
            ((role_is_mpi(role) || role_is_openmp(role)) && !wait_is_for_lock(finding->wait)))
            return REMEDY_NONE;
        if (wait_is_for_lock(finding->wait))
            return REMEDY_UNLOCK;
        if (for_chore != REMEDY_NONE)
            return for_chore;
        return is_done_in_turns(profile, subjects, finding) ? REMEDY_OVERLAP : REMEDY_SHARE;
    }
}

static int by_location(const void *left, const void *right)
{
    const struct dose *a = left, *b = right;
    return COMPARE(pair(a->process, a->thread), pair(b->process, b->thread));
}

/* A function may have even work at one line or call, and uneven work at another. What came off the
 * former would save nothing. */
static void leave_even_lines(struct planning *planning, const struct subject *subjects)
{
    const struct profile *profile = planning->profile;
    size_t count = profile->trace->tree.paths.count;
    struct load *lines = NEW(struct load, count), all = {0};
    EACH (row, profile->rows)
        if (planning->is_inside[row->path]) {
            lines[subjects[row->path].path].seconds += row_busy_seconds(row);
            all.seconds += row_busy_seconds(row);
        }
    EACH (blame, profile->blames) {
        struct load *line = &lines[subjects[blame->path].path];
        if (planning->is_inside[blame->path] && line->seconds > 0) {
            line->waiting += blame->seconds;
            all.waiting += blame->seconds;
        }
    }
    for (uint32_t path = 1; path < count && all.waiting > planning->finding->seconds / 2; path++) {
        const struct load *line = &lines[subjects[path].path];
        if (line->waiting * all.seconds < least_share_of_blame * all.waiting * line->seconds)
            planning->is_inside[path] = false;
    }
    heap_free(lines);
}

/* Each that has more than the mean comes down to it. The others are taken to do the difference in
 * the time that they now spend waiting, so none passes on more than the mean of that. */
static void plan_sharing(struct planning *planning, bool among_threads)
{
    const struct profile *profile = planning->profile;
    const struct path *paths = profile->trace->tree.paths.at;
    TABLE(struct load) loads = {0};
    EACH (row, profile->rows) {
        bool is_inside = planning->is_inside[row->path];
        bool takes_part = among_threads ? planning->finding->wait != WAIT_JOIN &&
                                              paths[row->path].plain ==
                                                  paths[planning->finding->waiting_path].plain
                                        : row->process < profile->trace->rank_count;
        if (row_busy_seconds(row) != 0 && (is_inside || takes_part))
            ENTRY(loads, row->process, among_threads ? row->thread : NONE)->seconds +=
                is_inside ? row_busy_seconds(row) : 0;
    }
    EACH (blame, profile->blames) {
        if (!planning->is_inside[blame->path] || wait_is_for_thread(blame->kind) != among_threads)
            continue;
        struct load *load = ENTRY(loads, blame->process, among_threads ? blame->thread : NONE);
        load->lateness += blame->seconds * blame->direct_share / (blame->victim_count + 1);
        load->waiting += blame->seconds;
    }
    struct peers {
        double count, seconds, waiting;
    };
    TABLE(struct peers) groups = {0};
    EACH (load, loads.values) {
        struct peers *peers = ENTRY(groups, among_threads ? KEY_OF(loads, load).a : 0, 0);
        peers->count++;
        peers->seconds += load->seconds;
        peers->waiting += load->waiting;
    }
    EACH (load, loads.values) {
        struct key key = KEY_OF(loads, load);
        const struct peers *peers = ENTRY(groups, among_threads ? key.a : 0, 0);
        double excess =
            fmin(load->seconds - peers->seconds / peers->count, peers->waiting / peers->count);
        bool trims = load->lateness > 0 && excess < least_steady_share * load->lateness;
        double share = (trims ? load->lateness : excess) / load->seconds;
        PUSH(planning->scenario.doses,
             (struct dose){key.a, key.b, load->seconds > 0 ? fmax(0, fmin(1, share)) : 0, trims});
    }
    TABLE_RELEASE(loads);
    TABLE_RELEASE(groups);
}

/* Only masters run serial code. */
static void plan_for_masters(struct planning *planning, bool removes)
{
    const struct profile *profile = planning->profile;
    double *workers = NEW(double, profile->trace->processes.count);
    EACH (location, profile->locations)
        workers[location->process] += location->kind == LOCATION_WORKER;
    struct map masters = {0};
    EACH (row, profile->rows)
        if (row->metric == METRIC_DELAY_OMP_IDLE && planning->is_inside[row->path])
            map_intern(&masters, row->process, row->thread);
    EACH (master, masters.keys) {
        double others = fmax(1, workers[master->a]);
        PUSH(planning->scenario.doses,
             (struct dose){master->a, master->b, removes ? 1 : others / (others + 1), false});
    }
    planning->scenario.removes = removes;
    map_release(&masters);
    heap_free(workers);
}

/* The calls that wait while this code holds a lock take its place. */
static void plan_unlocking(struct planning *planning)
{
    const struct profile *profile = planning->profile;
    bool *is_held_up = NEW(bool, profile->trace->tree.paths.count);
    EACH (blame, profile->blames)
        is_held_up[blame->waiting_path] |=
            planning->is_inside[blame->path] && wait_is_for_lock(blame->kind);
    heap_free(planning->is_inside);
    planning->is_inside = is_held_up;
    planning->scenario.removes = true;
}

static struct scenario scenario_of(const struct profile *profile, const struct subject *subjects,
                                   const struct finding *finding)
{
    const struct call_tree *tree = &profile->trace->tree;
    struct planning planning = {profile, finding,
                                .is_inside = finding_paths(tree, subjects, finding)};
    enum remedy remedy = remedy_of(profile, subjects, finding);
    for (uint32_t path = 1; remedy >= REMEDY_STAY_ON_CPU && path < tree->paths.count; path++)
        planning.is_inside[path] = remedy == REMEDY_EQUAL_HOSTS
                                       ? tree->paths.at[path].role == ROLE_NONE
                                       : role_is_absence(tree->paths.at[path].role);
    enum chore chore = main_chore(finding);
    bool is_for_chore = chore != CHORE_NONE && remedy == chore_remedies[chore];
    for (uint32_t path = 1; is_for_chore && path < tree->paths.count; path++)
        planning.is_inside[path] &= subjects[path].chore == chore;
    if (remedy == REMEDY_SHARE && finding->kind == FINDING_CODE)
        leave_even_lines(&planning, subjects);
    if (remedy == REMEDY_SHARE || remedy == REMEDY_OVERLAP || remedy == REMEDY_EQUAL_HOSTS)
        plan_sharing(&planning, remedy == REMEDY_SHARE && wait_is_for_thread(finding->wait));
    else if (remedy == REMEDY_PARALLELISE || remedy == REMEDY_REMOVE)
        plan_for_masters(&planning, remedy == REMEDY_REMOVE);
    else if (remedy == REMEDY_UNLOCK)
        plan_unlocking(&planning);
    else if (remedy == REMEDY_STAY_ON_CPU)
        EACH (process, finding->processes)
            PUSH(planning.scenario.doses, (struct dose){*process, NONE, 1, false});
    SORT(planning.scenario.doses, by_location);
    planning.scenario.shares = NEW(float, tree->paths.count);
    for (uint32_t path = 1; path < tree->paths.count; path++)
        planning.scenario.shares[path] = planning.is_inside[path];
    heap_free(planning.is_inside);
    return planning.scenario;
}

static bool is_stall(const struct finding *finding)
{
    return finding->stall_seconds > least_for_stalls * finding->seconds &&
           finding->kind <= FINDING_EVERYTHING;
}

/* A peer that has more work than the others would be waited for all the same. */
static void weigh_progress(struct finding *finding, double gain_of_all_stalls)
{
    double gain = fmin(gain_of_all_stalls, finding->seconds);
    double least =
        finding->remedy == REMEDY_NO_SLEEP ? least_beside_no_sleep : least_beside_other_remedy;
    if (gain > least * finding->gain) {
        finding->remedy = REMEDY_PROGRESS;
        finding->gain = gain;
    }
}

/* One for each finding, and then one that any stalls share. */
static scenario_array plan_remedies(const struct profile *profile, void *context)
{
    (void)context;
    struct subject *subjects = subjects_find(profile->trace);
    struct overview overview = overview_of_findings(profile, subjects);
    scenario_array scenarios = {0};
    bool has_stalls = false;
    EACH (finding, overview.findings) {
        has_stalls |= is_stall(finding);
        struct scenario scenario = scenario_of(profile, subjects, finding);
        PUSH(scenarios, scenario);
    }
    if (has_stalls)
        PUSH(scenarios, (struct scenario){.has_progress = true});
    heap_free(subjects);
    return scenarios;
}

const struct planner gains_planner = {plan_remedies, NULL};

/* Where calls are missing, so are dependencies. */
void gains_attach(struct overview *overview, const struct profile *profile,
                  const struct subject *subjects)
{
    if (profile->planner != &gains_planner || profile->flaws[FLAW_PROFILED] ||
        profile->flaws[FLAW_DROPPED_CALLS])
        return;
    for (size_t i = 0; i < overview->findings.count && i < profile->gains.count; i++) {
        struct finding *finding = &overview->findings.at[i];
        finding->remedy = remedy_of(profile, subjects, finding);
        finding->gain = fmax(0, profile->gains.at[i]);
        if (is_stall(finding))
            weigh_progress(finding, LAST(profile->gains));
        /* These replays change more than the finding: all such waits, or all absences. */
        if (finding->remedy == REMEDY_UNLOCK || finding->remedy == REMEDY_STAY_ON_CPU)
            finding->gain = fmin(finding->gain, finding->seconds);
        /* The replay would shorten a joined thread's time in line for a core along with its work.
         */
        if (finding->remedy == REMEDY_SHARE && finding->wait == WAIT_JOIN)
            finding->gain = fmin(finding->gain, finding->seconds / (finding->victim_count + 1));
        double lost_each = finding->seconds / (double)larger(1, finding->processes.count);
        if (finding->remedy == REMEDY_OWN_CORE && finding->gain < least_telling_bound * lost_each)
            finding->remedy = REMEDY_NONE;
    }
}

const char *words_gain(const struct overview *overview, const struct finding *finding)
{
    if (finding->remedy == REMEDY_NONE)
        return "";
    /* What a thread loses inside MPI for want of a core cannot be told from communication. */
    bool is_least = finding->remedy == REMEDY_OWN_CORE;
    const char *remedy = remedies[finding->remedy];
    if (gain_is_nothing(finding->gain, overview->seconds))
        return heap_printf("%s would not by itself shorten the run", remedy);
    return heap_printf("%s would save %s%s, %s of the run", remedy, is_least ? "at least " : "",
                       words_seconds(finding->gain), words_share(finding->gain, overview->seconds));
}
