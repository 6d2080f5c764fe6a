/* Notes the signs of losses that are no wait state, and so can be no finding. */
#include "report/overview.h"
#include "report/summary.h"
#include "report/words.h"

#include <math.h>

static const double large_message_bytes = 1 << 16, much_of_run = 0.1, lopsided = 4;

/* Where one rank only receives, it may do all the copying, which is at least this quick. */
static const double copied_bytes_a_second = 2e9;

/* Children start together if within this of the busiest one's life. One that computes less than
 * this of that one's time, or than the least, is no worker. */
static const double most_stagger = 0.2, least_of_busiest = 0.1, least_worker_seconds = 0.05;

static bool completes_requests(enum role role)
{
    return role == ROLE_WAIT_ONE || role == ROLE_WAIT_MANY || role == ROLE_TEST;
}

static bool moves_messages(const struct call_tree *tree, uint32_t path)
{
    enum role role = tree->roles.at[path];
    return completes_requests(role) || role == ROLE_SEND ||
           (role == ROLE_MPI && !is_mpi_io(tree, path));
}

static bool computes(const struct call_tree *tree, uint32_t path)
{
    return tree->roles.at[path] == ROLE_NONE;
}

/* "in solve mesh.c:12": where a process has most time of one kind. */
static const char *words_busiest(const struct profile *profile, const struct subject *subjects,
                                 uint32_t process,
                                 bool (*counts)(const struct call_tree *, uint32_t))
{
    const struct call_tree *tree = &profile->trace->tree;
    struct subject busiest = {.path = PATH_ROOT};
    double *seconds = NEW(double, tree->paths.count), most = 0;
    EACH (row, profile->rows)
        if (row->process == process && counts(tree, row->path))
            seconds[subjects[row->path].path] += row_busy_seconds(row);
    for (uint32_t path = 1; path < tree->paths.count; path++) {
        double weight = subject_weight(tree, subjects[path], seconds[path]);
        if (weight > most) {
            most = weight;
            busiest = subjects[path];
        }
    }
    heap_free(seconds);
    if (busiest.path == PATH_ROOT)
        return "in unknown code";
    char *where = words_whereabouts(tree, busiest);
    return heap_printf("in %s%s%s", call_tree_name(tree, busiest.path), *where ? " " : "", where);
}

/* A message that stands still until its peer calls MPI again passes for a slow transfer in OTF2
 * input, or if the stall is short. The sign is that one rank spends far longer on each byte than
 * another. */
static void note_progress(struct overview *overview, const struct profile *profile,
                          const struct subject *subjects)
{
    const struct trace *trace = profile->trace;
    if (trace->rank_count < 2 || profile->flaws[FLAW_PROFILED])
        return;
    EACH (finding, overview->findings)
        if (finding->wait == WAIT_STALLED)
            return;
    struct traffic {
        double seconds, bytes, messages, net_received;
        bool is_nonblocking;
    } *ranks = NEW(struct traffic, trace->rank_count), *slow = NULL, *quick = NULL;
    EACH (row, profile->rows) {
        if (row->process >= trace->rank_count)
            break;
        struct traffic *rank = &ranks[row->process];
        rank->is_nonblocking |= completes_requests(trace->tree.roles.at[row->path]);
        if (row->metric == METRIC_BYTES_SENT || row->metric == METRIC_BYTES_RCVD) {
            rank->bytes += row->value;
            rank->net_received += row->metric == METRIC_BYTES_RCVD ? row->value : -row->value;
        } else if (row->metric == METRIC_COMMS_SEND || row->metric == METRIC_COMMS_RECV) {
            rank->messages += row->value;
        } else if (row_busy_seconds(row) != 0 && moves_messages(&trace->tree, row->path)) {
            rank->seconds += row_busy_seconds(row);
        }
    }
    for (struct traffic *rank = ranks; rank < ranks + trace->rank_count; rank++) {
        if (rank->messages == 0 || rank->bytes <= large_message_bytes * rank->messages)
            continue;
        slow = !slow || rank->seconds > slow->seconds ? rank : slow;
        if (rank->is_nonblocking &&
            (!quick || rank->seconds * quick->bytes < quick->seconds * rank->bytes))
            quick = rank;
    }
    double stalled = slow ? slow->seconds - fmax(0, slow->net_received) / copied_bytes_a_second : 0;
    if (slow && quick && stalled > much_of_run * overview->seconds &&
        stalled * quick->bytes > lopsided * quick->seconds * slow->bytes)
        PUSH(overview->notes,
             heap_printf("Large messages take rank %td %s, chiefly %s, and rank %td %s. MPI may "
                         "move them only "
                         "while both sides are in its calls: if a rank computes between MPI_Isend "
                         "or MPI_Irecv and the wait, call MPI_Test now and then.",
                         slow - ranks, words_seconds(slow->seconds),
                         words_busiest(profile, subjects, slow - ranks, moves_messages),
                         quick - ranks, words_seconds(quick->seconds)));
    heap_free(ranks);
}

/* A process's threads, together. */
struct life {
    double begin, end, cpu;
    double idle; /* its first thread's time in which it had no use for a core */
    struct placement cpus;
};

static struct life *lives_of(const struct profile *profile)
{
    struct life *lives = NEW(struct life, profile->trace->processes.count);
    EACH (at, profile->locations) {
        struct life *life = &lives[at->process];
        if (at->thread == 0) {
            life->begin = at->begin;
            life->idle =
                at->end - at->begin - at->cpu_seconds - (double)at->placement.core_wait * 1e-9;
        }
        life->end = fmax(life->end, at->end);
        life->cpu += at->cpu_seconds;
        placement_add_cpus(&life->cpus, &at->placement);
    }
    return lives;
}

typedef ARRAY(double) seconds_array;

static int by_most(const void *a, const void *b)
{
    return COMPARE(*(const double *)b, *(const double *)a);
}

static double mean_of_first(seconds_array seconds, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += seconds.at[i];
    return sum / (double)count;
}

static void note_siblings_of(struct overview *overview, const struct profile *profile,
                             const struct subject *subjects, const struct life *lives,
                             uint32_t busiest)
{
    const struct trace *trace = profile->trace;
    const struct life *most = &lives[busiest];
    uint32_t forked_by = trace->processes.at[busiest].forked_by;
    seconds_array workers = {0};
    struct placement cpus = {0};
    double gone = 0;
    for (uint32_t id = 0; id < trace->processes.count; id++)
        if (trace->processes.at[id].forked_by == forked_by &&
            fabs(lives[id].begin - most->begin) <= most_stagger * (most->end - most->begin) &&
            lives[id].cpu >= fmax(least_worker_seconds, least_of_busiest * most->cpu)) {
            PUSH(workers, lives[id].cpu);
            gone += most->end - lives[id].end;
            placement_add_cpus(&cpus, &lives[id].cpus);
        }
    SORT(workers, by_most);
    /* Nothing is lost while there are more workers than cores, or the parent is busy itself, or
     * the others are still there. */
    size_t cores = placement_count_cpus(&cpus);
    size_t at_once = cores && cores < workers.count ? cores : workers.count;
    double gain = at_once < 2 ? 0
                              : fmin(most->cpu - mean_of_first(workers, at_once),
                                     fmin(lives[forked_by - 1].idle, gone / (double)workers.count));
    if (gain > much_of_run * overview->seconds)
        PUSH(overview->notes,
             heap_printf("Child processes that start together have uneven work: the average one "
                         "computes %s as long as process %u, which is chiefly %s. Sharing their "
                         "work evenly would save up to %s.",
                         words_share(mean_of_first(workers, workers.count), most->cpu), busiest,
                         words_busiest(profile, subjects, busiest, computes), words_seconds(gain)));
    RELEASE(workers);
}

/* Processes that a program forks for a piece of work never wait for each other. */
static void note_uneven_children(struct overview *overview, const struct profile *profile,
                                 const struct subject *subjects)
{
    struct life *lives = lives_of(profile);
    uint32_t busiest = NONE;
    EACH (process, profile->trace->processes)
        if (process->forked_by && (busiest == NONE || lives[process->id].cpu > lives[busiest].cpu))
            busiest = process->id;
    if (busiest != NONE)
        note_siblings_of(overview, profile, subjects, lives, busiest);
    heap_free(lives);
}

void hints_find(struct overview *overview, const struct profile *profile,
                const struct subject *subjects)
{
    /* Ranks that lack a core show the same sign. */
    if (!overview->troubles.count)
        note_progress(overview, profile, subjects);
    note_uneven_children(overview, profile, subjects);
}
