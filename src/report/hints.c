/* Notes the signs of losses that are no wait state, and so can be no finding. */
#include "report/overview.h"
#include "report/words.h"

#include <math.h>

static const double large_message_bytes = 1 << 16, much_of_run = 0.1, lopsided = 4;
static const double least_busy = 0.25, most_stagger = 0.2;

/* A message that stands still until its peer calls MPI again passes for a slow transfer. The sign
 * is that one rank spends far longer on each byte than another. */
static void note_progress(struct overview *overview, const struct profile *profile)
{
    const struct trace *trace = profile->trace;
    if (trace->rank_count < 2 || profile->flaws[FLAW_PROFILED])
        return;
    struct traffic {
        double seconds, bytes, messages;
    } *ranks = NEW(struct traffic, trace->rank_count), *slow = NULL, *quick = NULL;
    bool is_nonblocking = false;
    EACH (row, profile->rows) {
        if (row->process >= trace->rank_count)
            break;
        struct traffic *rank = &ranks[row->process];
        enum role role = trace->tree.roles.at[row->path];
        bool completes = role == ROLE_WAIT_ONE || role == ROLE_WAIT_MANY || role == ROLE_TEST;
        is_nonblocking |= completes;
        if (row->metric == METRIC_BYTES_SENT || row->metric == METRIC_BYTES_RCVD)
            rank->bytes += row->value;
        else if (row->metric == METRIC_COMMS_SEND || row->metric == METRIC_COMMS_RECV)
            rank->messages += row->value;
        else if (completes || role == ROLE_SEND || role == ROLE_MPI)
            rank->seconds += is_mpi_io(&trace->tree, row->path) ? 0 : row_busy_seconds(row);
    }
    for (struct traffic *rank = ranks; rank < ranks + trace->rank_count; rank++) {
        if (rank->messages == 0 || rank->bytes <= large_message_bytes * rank->messages)
            continue;
        slow = !slow || rank->seconds > slow->seconds ? rank : slow;
        quick =
            !quick || rank->seconds * quick->bytes < quick->seconds * rank->bytes ? rank : quick;
    }
    if (is_nonblocking && slow && quick && slow->seconds > much_of_run * overview->seconds &&
        slow->seconds * quick->bytes > lopsided * quick->seconds * slow->bytes)
        PUSH(overview->notes,
             heap_printf("Large messages take rank %td %s, and rank %td %s. MPI may move them only "
                         "while both sides are in its calls: if a rank computes between MPI_Isend "
                         "or MPI_Irecv and the wait, call MPI_Test now and then.",
                         slow - ranks, words_seconds(slow->seconds), quick - ranks,
                         words_seconds(quick->seconds)));
    heap_free(ranks);
}

/* Threads that compute, and were started together. */
struct batch {
    uint32_t process;
    double begin, end, lives, count;
};

static void close_batch(struct batch batch, double *longest, double *mean)
{
    if (batch.count < 2)
        return;
    longest[batch.process] += batch.end - batch.begin;
    mean[batch.process] += batch.lives / batch.count;
}

/* Threads that are started for a piece of work and then joined never wait for each other: the
 * quicker ones are just gone. */
static void note_uneven_threads(struct overview *overview, const struct profile *profile)
{
    size_t count = profile->trace->processes.count, worst = 0;
    double *longest = NEW(double, count), *mean = NEW(double, count);
    struct batch batch = {0};
    EACH (at, profile->locations) {
        double life = at->end - at->begin;
        if (at->thread == 0 || at->is_participant || at->cpu_seconds < least_busy * life)
            continue;
        if (at->process != batch.process || at->begin >= batch.end ||
            at->begin - batch.begin > most_stagger * (fmax(batch.end, at->end) - batch.begin)) {
            /* One that starts while others run may be taking over from those that have ended. */
            batch.count *= at->process != batch.process || at->begin >= batch.end;
            close_batch(batch, longest, mean);
            batch = (struct batch){at->process, .begin = at->begin};
        }
        batch.end = fmax(batch.end, at->end);
        batch.lives += life;
        batch.count++;
    }
    close_batch(batch, longest, mean);
    for (size_t id = 0; id < count; id++)
        worst = longest[id] - mean[id] > longest[worst] - mean[worst] ? id : worst;
    if (count && longest[worst] - mean[worst] > much_of_run * overview->seconds)
        PUSH(overview->notes,
             heap_printf("Threads that start together end far apart: the average one lasts %s as "
                         "long as the last. Sharing their work evenly would save up to %s.",
                         words_share(mean[worst], longest[worst]),
                         words_seconds(longest[worst] - mean[worst])));
    heap_free(longest);
    heap_free(mean);
}

void hints_find(struct overview *overview, const struct profile *profile)
{
    /* Threads that lack a core show the same signs. */
    if (overview->troubles.count)
        return;
    note_progress(overview, profile);
    if (profile->trace->is_sampled)
        note_uneven_threads(overview, profile);
}
