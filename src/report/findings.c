/* Groups the blame by cause, and keeps the causes that are worth a reader's time. */
#include "report/placement.h"

#include <math.h>
#include <stdlib.h>

/* A cause must cost this much of all the ranks' time, and make its function this much longer. Equal
 * work on two cores differs by less. */
static const double least_share_of_run = 0.01, least_share_of_function = 0.05;

/* Every program has some serial code. */
static const double least_share_if_serial = 0.05;

/* Ranks and threads are named if they have this much of the blame of the worst one. */
static const double least_share_of_worst = 0.25;

struct candidate {
    struct finding finding;
    double heaviest_line, heaviest_wait, heaviest_process, heaviest_thread, heaviest_blame;
    double seconds_each; /* the delay itself: the waiting for each rank that waited */
};

struct cause {
    enum finding_kind kind;
    struct subject subject;
    uint32_t family;
};

struct grouping {
    const struct profile *profile;
    const struct subject *subjects;
    struct placing *placing;
    TABLE(struct candidate) candidates;         /* by kind and family */
    sum_table lines, waits, processes, threads; /* by candidate, and each of these */
    sum_table samples;                          /* by candidate, process and path */
};

static bool outweighs(double *heaviest, double weight)
{
    if (weight <= *heaviest)
        return false;
    *heaviest = weight;
    return true;
}

/* Which finding a blame would be part of. */
static struct cause cause_of(const struct grouping *grouping, const struct blame *blame)
{
    struct subject subject = grouping->subjects[blame->path];
    const struct path *paths = grouping->profile->trace->tree.paths.at;
    enum finding_kind kind = blame->kind == WAIT_OMP_IDLE                      ? FINDING_SERIAL
                             : placing_is_absence(grouping->placing, blame)    ? FINDING_OFF_CPU
                             : blame->is_spread && subject.path == blame->path ? FINDING_EVERYTHING
                                                                               : FINDING_CODE;
    if (kind != FINDING_SERIAL && role_is_openmp(paths[blame->path].role))
        subject.path = blame->path;
    enum finding_kind placed = placing_judge(grouping->placing, blame);
    if (placed != FINDING_CODE && kind != FINDING_SERIAL) {
        kind = placed;
        subject = (struct subject){.path = PATH_ROOT};
    }
    return (struct cause){kind, subject,
                          kind == FINDING_OFF_CPU ? PATH_ROOT
                                                  : grouping->subjects[subject.path].family};
}

static double least_seconds(const struct overview *overview, enum finding_kind kind)
{
    return (kind == FINDING_SERIAL ? least_share_if_serial : least_share_of_run) *
           overview->working;
}

/* Returns its candidate. */
static uint32_t add_blame(struct grouping *grouping, const struct blame *blame)
{
    struct cause cause = cause_of(grouping, blame);
    struct subject subject = cause.subject;
    struct candidate *candidate = ENTRY(grouping->candidates, cause.kind, cause.family);
    uint32_t id = candidate - grouping->candidates.values.at;
    struct finding *finding = &candidate->finding;
    finding->kind = cause.kind;
    finding->seconds += blame->seconds;
    finding->direct_seconds += blame->seconds * blame->direct_share;
    finding->chore_seconds[subject.chore] += blame->seconds;
    if (blame->kind == WAIT_LATE_SENDER)
        finding->sender_seconds += blame->seconds;
    if (blame->kind == WAIT_STALLED || blame->kind == WAIT_TARGET)
        finding->stall_seconds += blame->seconds;
    candidate->seconds_each += blame->seconds / blame->victim_count;

    double line = *ENTRY(grouping->lines, id, subject.path) += blame->seconds;
    if (outweighs(&candidate->heaviest_line,
                  subject_weight(&grouping->profile->trace->tree, subject, line)))
        finding->subject = subject;
    outweighs(&candidate->heaviest_process,
              *ENTRY(grouping->processes, id, blame->process) += blame->seconds);
    if (wait_is_for_thread(blame->kind))
        outweighs(&candidate->heaviest_thread,
                  *ENTRY(grouping->threads, id, blame->thread) += blame->seconds);
    double *wait = ENTRY(grouping->waits, id, pair(blame->waiting_path, blame->kind));
    if (outweighs(&candidate->heaviest_wait, *wait += blame->seconds)) {
        finding->waiting_path = blame->waiting_path;
        finding->wait = blame->kind;
    }
    /* Waits in different calls may rest on the same samples. */
    if (subject.path != PATH_ROOT)
        outweighs(ENTRY(grouping->samples, id, pair(blame->process, blame->path)), blame->samples);
    return id;
}

/* Returns each blame's candidate, or NONE. Most causes are far too small to be findings, and their
 * totals alone show that. */
static uint32_t *add_large_causes(struct grouping *grouping, const struct overview *overview)
{
    const struct profile *profile = grouping->profile;
    double *totals = NEW(double, profile->trace->tree.plain_paths.count);
    uint32_t *ids = NEW(uint32_t, profile->blames.count);
    for (size_t i = 0; i < profile->blames.count; i++) {
        const struct blame *blame = &profile->blames.at[i];
        struct cause cause = cause_of(grouping, blame);
        /* Serial code has more to come, from the rows. */
        totals[ids[i] = cause.family] +=
            cause.kind == FINDING_SERIAL ? INFINITY : fabs(blame->seconds);
    }
    double least = least_seconds(overview, FINDING_CODE);
    for (size_t i = 0; i < profile->blames.count; i++)
        ids[i] = totals[ids[i]] < least ? NONE : add_blame(grouping, &profile->blames.at[i]);
    heap_free(totals);
    return ids;
}

/* The cost of idle threads is known exactly, so the analysis has not looked for blame. */
static void add_serial_code(struct grouping *grouping)
{
    const struct trace *trace = grouping->profile->trace;
    EACH (row, grouping->profile->rows) {
        enum role role = trace->tree.roles.at[row->path];
        if (row->metric != METRIC_DELAY_OMP_IDLE || role == ROLE_INIT || role == ROLE_FINALIZE)
            continue;
        struct blame blame = {
            row->path,         row->process,          row->thread,      .kind = WAIT_OMP_IDLE,
            .victim_count = 1, .seconds = row->value, .direct_share = 1};
        if (role != ROLE_OFF_CPU || placing_judge(grouping->placing, &blame) == FINDING_CODE)
            add_blame(grouping, &blame);
    }
}

/* The victims of the largest single blame for the finding's main wait. */
static void name_victims(struct grouping *grouping, const uint32_t *candidate_of)
{
    EACH (blame, grouping->profile->blames) {
        uint32_t id = candidate_of[blame - grouping->profile->blames.at];
        if (id == NONE)
            continue;
        struct candidate *candidate = &grouping->candidates.values.at[id];
        struct finding *finding = &candidate->finding;
        if (blame->waiting_path == finding->waiting_path && blame->kind == finding->wait &&
            outweighs(&candidate->heaviest_blame, blame->seconds)) {
            finding->victim = blame->victim;
            finding->victim_count = blame->victim_count;
        }
    }
}

static void name_processes(struct grouping *grouping)
{
    EACH (seconds, grouping->processes.values) {
        struct key key = KEY_OF(grouping->processes, seconds);
        struct candidate *candidate = &grouping->candidates.values.at[key.a];
        if (*seconds >= least_share_of_worst * candidate->heaviest_process)
            PUSH(candidate->finding.processes, key.b);
    }
    EACH (seconds, grouping->threads.values) {
        struct key key = KEY_OF(grouping->threads, seconds);
        struct candidate *candidate = &grouping->candidates.values.at[key.a];
        if (wait_is_for_thread(candidate->finding.wait) &&
            *seconds >= least_share_of_worst * candidate->heaviest_thread)
            PUSH(candidate->finding.threads, key.b);
    }
    EACH (candidate, grouping->candidates.values) {
        SORT(candidate->finding.processes, by_id);
        SORT(candidate->finding.threads, by_id);
    }
    EACH (samples, grouping->samples.values)
        grouping->candidates.values.at[KEY_OF(grouping->samples, samples).a].finding.samples +=
            *samples;
}

static bool names_thread(const struct finding *finding, uint32_t thread)
{
    return !finding->threads.count ||
           bsearch(&thread, finding->threads.at, finding->threads.count, sizeof thread, by_id);
}

bool *finding_paths(const struct call_tree *tree, const struct subject *subjects,
                    const struct finding *finding)
{
    uint32_t family = subjects[finding->subject.path].family;
    bool *is_inside = NEW(bool, tree->paths.count);
    for (uint32_t path = 1; path < tree->paths.count; path++)
        is_inside[path] =
            subjects[subjects[path].path].family == family || subjects[path].family == family ||
            (finding->kind == FINDING_EVERYTHING && is_inside[tree->paths.at[path].parent] &&
             !role_is_mpi(tree->paths.at[path].role));
    return is_inside;
}

/* The time in the finding's function, on the ranks and threads that it names. */
static double own_time(const struct profile *profile, const struct subject *subjects,
                       const struct finding *finding)
{
    bool *is_inside = finding_paths(&profile->trace->tree, subjects, finding);
    double time = 0;
    const uint32_t *process = finding->processes.at, *end = process + finding->processes.count;
    EACH (row, profile->rows) {
        while (process < end && *process < row->process)
            process++;
        if (process < end && *process == row->process && is_inside[row->path] &&
            names_thread(finding, row->thread))
            time += row_busy_seconds(row);
    }
    heap_free(is_inside);
    return time;
}

/* Blames on a library's function and on its callees rest on the same samples. */
static void cap_samples(const struct profile *profile, const struct subject *subjects,
                        struct finding *finding)
{
    bool *is_inside = finding_paths(&profile->trace->tree, subjects, finding);
    double samples = 0;
    EACH (row, profile->rows)
        if (row->metric == METRIC_SAMPLES && is_inside[row->path])
            samples += row->value;
    finding->samples = fmin(finding->samples, samples);
    heap_free(is_inside);
}

static int by_seconds(const void *a, const void *b)
{
    return COMPARE(((const struct finding *)b)->seconds, ((const struct finding *)a)->seconds);
}

void findings_find(struct overview *overview, const struct profile *profile,
                   const struct subject *subjects)
{
    struct grouping grouping = {profile, subjects,
                                .placing = placing_new(overview, profile, subjects)};
    uint32_t *candidate_of = add_large_causes(&grouping, overview);
    add_serial_code(&grouping);
    name_victims(&grouping, candidate_of);
    name_processes(&grouping);
    EACH (candidate, grouping.candidates.values) {
        const struct finding *finding = &candidate->finding;
        bool is_serial = finding->kind == FINDING_SERIAL;
        if (finding->seconds > 0 && finding->seconds >= least_seconds(overview, finding->kind) &&
            (is_serial || finding->kind == FINDING_OFF_CPU || finding->subject.path == PATH_ROOT ||
             candidate->seconds_each >=
                 least_share_of_function * own_time(profile, subjects, finding)))
            PUSH(overview->findings, *finding);
    }
    EACH (finding, overview->findings)
        if (finding->samples > 0)
            cap_samples(profile, subjects, finding);
    SORT(overview->findings, by_seconds);
    gains_attach(overview, profile, subjects);
    placing_free(grouping.placing);
    heap_free(candidate_of);
    TABLE_RELEASE(grouping.candidates);
    TABLE_RELEASE(grouping.lines);
    TABLE_RELEASE(grouping.waits);
    TABLE_RELEASE(grouping.processes);
    TABLE_RELEASE(grouping.threads);
    TABLE_RELEASE(grouping.samples);
}
