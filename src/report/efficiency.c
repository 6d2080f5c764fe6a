/* Says how efficient a run is, and what its weakest factor means. */
#include "report/overview.h"
#include "report/words.h"

/* Above this, no factor is worth a remark. */
static const double good_factor = 0.95;

/* OpenMP's overhead has no factor, and passes for serialisation if it is this much of the loss. */
static const double much_of_loss = 0.5;

static const char *words_weakest(const struct profile *profile, const struct overview *overview)
{
    const struct efficiency *efficiency = &profile->efficiency;
    const char *who = efficiency->threads > profile->trace->rank_count ? "thread" : "rank";
    double balance = efficiency->load_balance, order = efficiency->serialisation;
    double overhead = overview->uses[USE_OPENMP];
    if (overhead > (1 - efficiency->parallel) * overview->working * much_of_loss &&
        efficiency->parallel < good_factor)
        return heap_printf("OpenMP itself takes %s of the time: its regions, tasks or locks each "
                           "hold too little work.\n",
                           words_share(overhead, overview->total));
    if (balance <= order && balance <= efficiency->transfer && balance < good_factor)
        return heap_printf("The work is uneven: the average %s computes %.0f%% as long as the "
                           "busiest.\n",
                           who, 100 * balance);
    if (order <= efficiency->transfer && order < good_factor)
        return heap_printf("The %ss take turns: %s held up for %s.\n", who,
                           profile->trace->rank_count
                               ? "even on an ideal network, the busiest would be"
                               : "even the busiest is",
                           words_seconds((1 - order) * efficiency->ideal_seconds));
    if (efficiency->transfer >= good_factor)
        return "";
    char *saving = words_seconds(efficiency->seconds - efficiency->ideal_seconds);
    if (overview->mpi_io > overview->uses[USE_COMMUNICATING])
        return heap_printf(
            "MPI's file I/O is costly: ideal disks and an ideal network would save %s.\n", saving);
    return heap_printf("Communication itself is costly: an ideal network would save %s.\n", saving);
}

const char *words_efficiency(const struct profile *profile, const struct overview *overview)
{
    const struct efficiency *efficiency = &profile->efficiency;
    if (!efficiency->threads)
        return "";
    /* Bad placement passes for any of the three. */
    bool is_misplaced =
        overview->findings.count && overview->findings.at->kind >= FINDING_SHARED_CORE;
    return heap_printf(
        "Efficiency %.0f%% = load balance %.0f%% x serialisation %.0f%% x transfer %.0f%%\n%s",
        100 * efficiency->parallel, 100 * efficiency->load_balance, 100 * efficiency->serialisation,
        100 * efficiency->transfer, is_misplaced ? "" : words_weakest(profile, overview));
}
