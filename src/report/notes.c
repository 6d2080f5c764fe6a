/* Says what a run lacks, so that nobody takes a part for the whole. */
#include "report/overview.h"
#include "report/words.h"

enum { MOST_NOTES = 8 };
static const double tolerable_partial = 0.001, tolerable_blind = 0.1, shown_share = 0.02;

static const struct {
    const char *one, *many, *rest;
} flaw_words[FLAW_COUNT] = {
    [FLAW_SIZE_LIMIT] = {"process", "processes",
                         "reached the size limit: the profile goes on to the end, but later waits "
                         "are not analysed."},
    [FLAW_MISSED_WINDOWS] = {"process", "processes",
                             "used MPI windows while stopped, so later waits at fences and epochs "
                             "are not analysed."},
    [FLAW_RATE_REFUSED] = {"process was", "processes were",
                           "refused perf events, and sampled at the kernel's tick and not at the "
                           "rate asked for."},
    [FLAW_UNPAIRED_CALLS] = {"enter or leave has", "enters and leaves have",
                             "no partner: calls were ended where their callers or the trace end, "
                             "and stray leaves ignored."},
    [FLAW_INCOMPLETE_COLLECTIVES] = {"collective lacks", "collectives lack",
                                     "a member, so the waiting there may be too low."},
};

static void note_fates(struct overview *overview, const struct profile *profile)
{
    static const char *const words[FATE_COUNT] = {
        [FATE_KILLED] = "did not end normally (killed, or crashed)",
        [FATE_UNKNOWN] = "did not end normally (killed, or still running)",
        [FATE_RUNNING] = "had not ended yet"};
    for (int fate = FATE_KILLED; fate < FATE_COUNT; fate++) {
        id_array ids = profile->fates[fate];
        if (!ids.count)
            continue;
        const char *which =
            ids.count == profile->trace->processes.count
                ? ""
                : heap_printf(": %s", words_processes(profile->trace, ids.at, ids.count));
        PUSH(overview->notes,
             heap_printf("%s %s%s. The report goes up to the last moment recorded.",
                         words_counted((double)ids.count, "process", "processes"), words[fate],
                         which));
    }
}

static void note_stops(struct overview *overview, const struct profile *profile)
{
    double time = 0, stopped = 0;
    size_t location = 0;
    EACH (row, profile->rows) {
        if (row->metric != METRIC_TIME || row_is_idle_helper(profile, row, &location))
            continue;
        time += row->value;
        stopped += profile->trace->tree.roles.at[row->path] == ROLE_STOPPED ? row->value : 0;
    }
    if (stopped > 0)
        PUSH(overview->notes,
             heap_printf(
                 "Measurement was stopped for %s of the time (%s over all ranks and threads). "
                 "That is left out of the shares, and so is any wait with one side in it.",
                 words_share(stopped, time), words_seconds(stopped)));
}

static void note_rows(struct overview *overview, const struct profile *profile)
{
    const struct call_tree *tree = &profile->trace->tree;
    bool *is_partial = NEW(bool, tree->paths.count);
    for (uint32_t path = 1; path < tree->paths.count; path++) {
        uint32_t parent = tree->parents.at[path];
        is_partial[path] = parent == PATH_ROOT
                               ? strcmp(call_tree_name(tree, path), NAME_PARTIAL) == 0
                               : is_partial[parent];
    }
    double samples = 0, partial = 0, unmatched = 0;
    EACH (row, profile->rows) {
        samples += row->metric == METRIC_SAMPLES ? row->value : 0;
        partial += row->metric == METRIC_SAMPLES && is_partial[row->path] ? row->value : 0;
        unmatched += row->metric == METRIC_UNMATCHED ? row->value : 0;
    }
    heap_free(is_partial);
    if (unmatched > 0)
        PUSH(overview->notes,
             heap_printf("%s no other end in the run, so any waiting for %s is not counted.",
                         words_counted(unmatched, "message has", "messages have"),
                         unmatched > 1 ? "them" : "it"));
    if (partial > 1 && partial > tolerable_partial * samples)
        PUSH(overview->notes,
             heap_printf("%s of the samples could not be followed to the top of the stack; their "
                         "paths start with " NAME_PARTIAL ".",
                         words_share(partial, samples)));
}

static void want_lines(struct strings *modules, const struct call_tree *tree,
                       struct subject subject)
{
    const struct path *path = &tree->paths.at[subject.path];
    if (role_is_mpi(path->role) || path->role == ROLE_SLEEP || path->role == ROLE_IO)
        path = &tree->paths.at[path->parent];
    const char *module = call_tree_text(tree, path->frame.module);
    if (tree->paths.at[subject.source].frame.file == NO_TEXT && path->frame.file == NO_TEXT &&
        *module && *module != '[' && !is_runtime_module(module))
        strings_intern(modules, basename(module));
}

static void note_missing_lines(struct overview *overview, const struct call_tree *tree)
{
    struct strings modules = {0};
    EACH (finding, overview->findings)
        want_lines(&modules, tree, finding->subject);
    EACH (spot, overview->hot_spots)
        if (spot->seconds >= shown_share * overview->total)
            want_lines(&modules, tree, spot->subject);
    if (!modules.texts.count)
        return;
    char *list = modules.texts.at[0];
    for (size_t i = 1; i < modules.texts.count; i++)
        list = heap_printf("%s, %s", list, modules.texts.at[i]);
    PUSH(overview->notes,
         heap_printf("No line tables in %s: to see source lines, compile with -g (optimisation can "
                     "stay on) and do not strip.",
                     list));
}

void notes_find_unread(struct overview *overview, const struct trace *trace)
{
    size_t notes = trace->notes.texts.count;
    for (size_t i = 0; i < notes && i < MOST_NOTES; i++)
        PUSH(overview->notes, trace->notes.texts.at[i]);
    if (notes > MOST_NOTES)
        PUSH(overview->notes,
             heap_printf("And %s more like these.", words_count((double)(notes - MOST_NOTES))));
}

void notes_find_gaps(struct overview *overview, const struct profile *profile)
{
    const struct trace *trace = profile->trace;
    note_fates(overview, profile);
    for (int flaw = 0; flaw < FLAW_COUNT; flaw++)
        if (profile->flaws[flaw] && flaw_words[flaw].one)
            PUSH(overview->notes,
                 heap_printf("%s %s",
                             words_counted((double)profile->flaws[flaw], flaw_words[flaw].one,
                                           flaw_words[flaw].many),
                             flaw_words[flaw].rest));
    if (profile->flaws[FLAW_PROFILED] && !profile->flaws[FLAW_SIZE_LIMIT])
        PUSH(overview->notes, "This is a profile without a trace, so waits are not analysed: they "
                              "count as the time of the calls that hold them.");
    notes_find_unread(overview, trace);
    if (profile->blind_share > tolerable_blind)
        PUSH(overview->notes,
             heap_printf("No sample reached %s of the computing, as when steps keep time with the "
                         "sampling clock, so its split among functions is a guess. Record again "
                         "with another rate, such as --rate 997.",
                         words_share(profile->blind_share, 1)));
    note_stops(overview, profile);
    note_rows(overview, profile);
}

void notes_find(struct overview *overview, const struct profile *profile,
                const struct subject *subjects)
{
    const struct trace *trace = profile->trace;
    notes_find_gaps(overview, profile);
    if (trace->is_sampled && overview->samples < FEW_SAMPLES)
        PUSH(overview->notes,
             heap_printf("This is too short to have %s: there is one for every few milliseconds "
                         "of CPU time, so it takes longer to see where the computing goes.",
                         overview->samples > 0 ? "enough samples" : "samples"));
    hints_find(overview, profile, subjects);
    note_missing_lines(overview, &trace->tree);
}
