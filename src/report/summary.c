/* The report for people: what happened, why ranks wait, and where the time goes. */
#include "report/summary.h"

#include "report/hang.h"
#include "report/loops.h"
#include "report/placement.h"
#include "report/report.h"
#include "report/sde.h"
#include "report/words.h"
#include "trace/workers.h"

enum { MOST_FINDINGS = 5, MOST_HOT_SPOTS = 10, WIDEST_NAME = 48, PAGE_WIDTH = 100 };
static const double least_shown = 0.005, little_waiting = 0.02, much_communication = 0.05,
                    much_passed_on = 0.2, much_beside_transfer = 0.1;

void print_headline(FILE *out, const struct profile *profile, const struct overview *overview)
{
    const struct trace *trace = profile->trace;
    fprintf(out, "%s: ", words_plain(overview->program));
    if (overview->recorded_ranks < trace->rank_count)
        fprintf(out, "only %s of ", words_count(overview->recorded_ranks));
    if (trace->rank_count)
        fprintf(out, "%s%s", words_counted(trace->rank_count, "rank", "ranks"),
                overview->recorded_ranks < trace->rank_count ? " recorded" : "");
    if (trace->rank_count && overview->other_processes)
        fprintf(out, " and %s",
                words_counted(overview->other_processes, "other process", "other processes"));
    if (!trace->rank_count)
        fputs(words_counted(overview->other_processes, "process", "processes"), out);
    if (!trace->rank_count && profile->locations.count > trace->processes.count)
        fprintf(out, ", %s threads", words_count((double)profile->locations.count));
    if (trace->is_excerpt)
        fprintf(out, ", the window from %g s to %g s of %s. ", overview->window.from,
                overview->window.to, words_seconds(overview->whole_seconds));
    else
        fprintf(out, ", %s. ", words_seconds(overview->seconds));
    if (!trace->is_sampled) {
        fputs(words_counted(overview->calls, "call", "calls"), out);
        if (overview->mpi_calls > 0)
            fprintf(out, ", %s of them to MPI", words_count(overview->mpi_calls));
        fputs(".\n", out);
        return;
    }
    fputs(words_counted(overview->samples, "sample", "samples"), out);
    if (overview->mpi_calls > 0)
        fprintf(out, " and %s", words_counted(overview->mpi_calls, "MPI call", "MPI calls"));

    double samples = (double)profile->flaws[FLAW_DROPPED_SAMPLES];
    double calls = (double)profile->flaws[FLAW_DROPPED_CALLS];
    if (samples + calls > 0)
        fprintf(out, "; %s and %s dropped.\n", words_counted(samples, "sample", "samples"),
                words_counted(calls, "call", "calls"));
    else
        fputs(", none dropped.\n", out);
}

const char *const use_names[USE_COUNT] = {
    "Computing", "Waiting",           "Communicating",   "Starting and ending MPI",
    "I/O",       "Asleep or off CPU", "OpenMP overhead", "Idle threads"};

static void print_uses(FILE *out, const struct profile *profile, const struct overview *overview)
{
    for (int use = 0; use < USE_COUNT; use++) {
        bool is_expected =
            use == USE_COMPUTING || (use <= USE_COMMUNICATING && overview->mpi_calls > 0);
        is_expected &= use != USE_WAITING || !profile->flaws[FLAW_PROFILED];
        if (is_expected || overview->uses[use] >= least_shown * overview->total)
            fprintf(out, "%s%s %s", use ? "   " : "", use_names[use],
                    words_share(overview->uses[use], overview->total));
    }
    fputc('\n', out);
}

char *words_whereabouts(const struct call_tree *tree, struct subject subject)
{
    struct frame frame = tree->paths.at[subject.path].frame;
    const char *module = basename(call_tree_text(tree, frame.module));
    if (subject.source == subject.path)
        return words_plain(frame.line ? words_position(tree, frame)
                                      : basename(call_tree_text(tree, frame.file)));
    if (subject.source != PATH_ROOT)
        return heap_printf("from %s", words_function(tree, subject.source));
    bool names_module = strncmp(call_tree_name(tree, subject.path), module, strlen(module)) == 0;
    return words_plain(names_module ? "" : heap_printf("in %s", module));
}

static void print_cause(FILE *out, const struct trace *trace, const struct finding *finding)
{
    const struct call_tree *tree = &trace->tree;
    char *who = words_processes(trace, finding->processes.at, finding->processes.count);
    bool is_one = finding->processes.count == 1 && finding->threads.count <= 1;
    if (finding->threads.count) {
        char *threads = words_threads(finding->threads.at, finding->threads.count);
        who = trace->rank_count || trace->processes.count > 1
                  ? heap_printf("%s of %s", threads, who)
                  : threads;
    }
    char *name = words_plain(call_tree_name(tree, finding->subject.path));
    char *where = words_whereabouts(tree, finding->subject);
    fprintf(out, "%8s  ", words_seconds(finding->seconds));
    if (finding->kind == FINDING_OFF_CPU)
        fprintf(out, "%s %s off the CPU: blocked, or sharing a core", who, is_one ? "is" : "are");
    else if (finding->kind == FINDING_SERIAL && trace->processes.count == 1)
        fprintf(out, "%s%s%s", name, *where ? "  " : "", where);
    else if (finding->kind == FINDING_SHARED_CORE)
        fprintf(out, "%s %s a core with other threads of the run", who,
                is_one ? "shares" : "share");
    else if (finding->kind == FINDING_BUSY_CORE)
        fprintf(out, "%s %s a core with other work on the host", who, is_one ? "shares" : "share");
    else if (finding->kind == FINDING_SLOW_HOST)
        fprintf(out, "%s %s on a host that is slower throughout", who, is_one ? "is" : "are");
    else if (finding->kind == FINDING_EVERYTHING)
        fprintf(out, "%s %s more of everything under %s", who, is_one ? "does" : "do", name);
    else
        fprintf(out, "%s%s  %s%son %s",
                is_mpi_io(tree, finding->subject.path)                    ? "I/O in "
                : role_is_mpi(tree->paths.at[finding->subject.path].role) ? "communication in "
                                                                          : "",
                name, where, *where ? "  " : "", who);
    if (finding->samples > 0)
        fprintf(out, "  (%s)", words_counted(finding->samples, "sample", "samples"));
    fputc('\n', out);
}

static const char *words_victims(const struct trace *trace, const struct finding *finding)
{
    if (wait_is_for_thread(finding->wait))
        return "other threads";
    if (finding->processes.count > 1)
        return "other ranks";
    return finding->victim_count == 1 ? words_processes(trace, &finding->victim, 1)
                                      : heap_printf("%s ranks", words_count(finding->victim_count));
}

static const char *words_waiting(enum wait_kind kind)
{
    if (kind == WAIT_RUNTIME_LOCK || kind == WAIT_OMP_BARRIER || kind == WAIT_OMP_TEAM ||
        kind == WAIT_WINDOW)
        return "waiting";
    return metrics[wait_kinds[kind == WAIT_TARGET ? WAIT_STALLED : kind].wait].meaning;
}

/* An address would tell the reader nothing. */
static void print_loop_around(FILE *out, const struct call_tree *tree, uint32_t path)
{
    uint32_t loop = tree->paths.at[path_in_loop(tree, path)].frame.loop;
    if (tree->loops.at[loop].line)
        fprintf(out, "%10sin the loop at %s\n", "", words_plain(words_loop_position(tree, loop)));
}

void print_finding(FILE *out, const struct trace *trace, const struct finding *finding)
{
    const struct call_tree *tree = &trace->tree;
    print_cause(out, trace, finding);
    uint32_t caller = caller_with_line(tree, finding->subject.path);
    bool shows_caller =
        finding->subject.source != PATH_ROOT && finding->subject.source != finding->subject.path;
    bool is_serial = finding->kind == FINDING_SERIAL;
    if (is_serial || finding->kind == FINDING_CODE)
        print_loop_around(out, tree, finding->subject.path);
    if ((is_serial || finding->kind == FINDING_CODE) && caller != PATH_ROOT && !shows_caller)
        fprintf(out, "%10scalled from %s\n", "", words_function(tree, caller));
    if (finding_sleeps(finding))
        fprintf(out, "%10sdoes not compute there, but sleeps or polls\n", "");
    if (is_serial) {
        fprintf(out, "%10sruns outside parallel regions, and keeps the other threads idle\n", "");
        return;
    }

    if (finding->wait == WAIT_JOIN) {
        fprintf(out, "%10sgoes on after other threads have ended, which are %s at %s\n", "",
                tree->roles.at[finding->waiting_path] == ROLE_JOIN ? "joined" : "started",
                words_function(tree, caller_with_line(tree, finding->waiting_path)));
        return;
    }

    /* The call says nothing of a runtime's lock, but the frame above it is its name. */
    bool is_named = finding->wait == WAIT_RUNTIME_LOCK;
    uint32_t place =
        is_named ? tree->paths.at[finding->waiting_path].parent : finding->waiting_path;
    fprintf(out, "%10skeeps %s %s %s %s", "", words_victims(trace, finding),
            words_waiting(finding->wait), is_named ? "for" : "in",
            words_plain(call_tree_name(tree, place)));
    caller = caller_with_line(tree, place);
    if (caller != PATH_ROOT)
        fprintf(out, ", from %s", words_function(tree, caller));
    fputc('\n', out);
    double passed_on = finding->seconds - finding->direct_seconds;
    if (passed_on >= much_passed_on * finding->seconds)
        fprintf(out, "%10sand %s of this is waiting that spreads from there\n", "",
                words_seconds(passed_on));
}

static void print_with_gain(FILE *out, const struct trace *trace, const struct overview *overview,
                            const struct finding *finding)
{
    print_finding(out, trace, finding);
    if (finding->remedy != REMEDY_NONE)
        fprintf(out, "%10s%s\n", "", words_gain(overview, finding));
}

void print_findings(FILE *out, const struct trace *trace, const struct overview *overview)
{
    bool has_ranks = trace->rank_count > 1 && overview->mpi_calls > 0;
    if (overview->findings.count)
        fprintf(out, "\nWhy %s wait\n",
                has_ranks || overview->findings.at->wait < WAIT_OMP_BARRIER ? "ranks" : "threads");
    else if (has_ranks && overview->uses[USE_WAITING] >= little_waiting * overview->working &&
             overview->uses[USE_WAITING] >=
                 much_beside_transfer * overview->uses[USE_COMMUNICATING])
        fputs("\nNo one cause of the waiting stands out.\n", out);
    else if (has_ranks &&
             overview->uses[USE_COMMUNICATING] >= much_communication * overview->working)
        fputs("\nLittle waiting was found. The rest of the time in MPI is the transfer of data, or "
              "waiting\n"
              "that cannot be told from it.\n",
              out);
    else if (has_ranks && overview->recorded_ranks == trace->rank_count)
        fputs("\nThe ranks hardly wait for each other.\n", out);
    for (size_t i = 0; i < overview->findings.count && i < MOST_FINDINGS; i++)
        print_with_gain(out, trace, overview, &overview->findings.at[i]);
}

static void print_hot_spots(FILE *out, const struct profile *profile,
                            const struct overview *overview)
{
    const struct trace *trace = profile->trace;
    static const char title[] = "Where the time goes";
    const struct call_tree *tree = &trace->tree;
    char *names[MOST_HOT_SPOTS], *places[MOST_HOT_SPOTS];
    int count = 0, name_width = 0, place_width = 0;
    EACH (spot, overview->hot_spots) {
        if (count == MOST_HOT_SPOTS || spot->seconds < 2 * least_shown * overview->working)
            break;
        names[count] = words_plain(call_tree_name(tree, spot->subject.path));
        places[count] = words_whereabouts(tree, spot->subject);
        name_width = larger(name_width, smaller(WIDEST_NAME, strlen(names[count])));
        place_width = larger(place_width, smaller(WIDEST_NAME, strlen(places[count])));
        count++;
    }
    if (count == 0)
        return;
    place_width = larger(place_width, (int)sizeof title - 5 - name_width);
    bool has_ranks =
        trace->rank_count > 1 && overview->mpi_calls > 0 && !profile->flaws[FLAW_PROFILED];
    fprintf(out, "\n%-*s   %s\n", name_width + place_width + 4, title,
            has_ranks ? "all ranks   critical path" : "    share");
    for (int i = 0; i < count; i++) {
        const struct hot_spot *spot = &overview->hot_spots.at[i];
        if (strlen(names[i]) > WIDEST_NAME) {
            fprintf(out, "  %s\n", names[i]);
            names[i] = "";
        }
        fprintf(out, "  %-*s  %-*s   %9s", name_width, names[i], place_width, places[i],
                words_share(spot->seconds, overview->total));
        if (has_ranks)
            fprintf(out, "   %13s",
                    words_share(spot->critical_seconds, overview->critical_seconds));
        fputc('\n', out);
    }
}

static void print_wrapped(FILE *out, const char *text)
{
    while (strlen(text) > PAGE_WIDTH) {
        const char *space = memrchr(text, ' ', PAGE_WIDTH);
        if (!space)
            break;
        fprintf(out, "%.*s\n", (int)(space - text), text);
        text = space + 1;
    }
    fprintf(out, "%s\n", text);
}

void print_notes(FILE *out, const struct overview *overview)
{
    if (overview->notes.count)
        fputc('\n', out);
    EACH (note, overview->notes)
        print_wrapped(out, words_plain(*note));
}

static void print_troubles(FILE *out, const struct trace *trace, const struct overview *overview)
{
    if (overview->troubles.count)
        fputc('\n', out);
    EACH (trouble, overview->troubles)
        print_wrapped(out, words_plain(words_trouble(trace, trouble)));
}

void report_summary(FILE *out, const struct profile *profile)
{
    struct overview overview = overview_of(profile);
    print_headline(out, profile, &overview);
    fputc('\n', out);
    fputs(words_efficiency(profile, &overview), out);
    print_uses(out, profile, &overview);
    hang_print(out, profile);
    print_troubles(out, profile->trace, &overview);
    if (overview.findings.count || !(profile->standings.count || profile->flaws[FLAW_PROFILED]))
        print_findings(out, profile->trace, &overview);
    print_hot_spots(out, profile, &overview);
    print_files(out, profile, &overview);
    print_counters(out, profile);
    sde_print(out, profile);
    print_notes(out, &overview);
}

static void tell_notes(FILE *out, const struct overview *overview)
{
    EACH (note, overview->notes)
        fprintf(out, "nacre: %s\n", words_plain(*note));
}

void report_gaps(FILE *out, const struct profile *profile)
{
    struct overview overview = {0};
    notes_find_gaps(&overview, profile);
    tell_notes(out, &overview);
}

void report_unread(FILE *out, const struct trace *trace)
{
    struct overview overview = {0};
    if (workers_leads(trace))
        notes_find_unread(&overview, trace);
    tell_notes(out, &overview);
}

void report_verdict(FILE *out, const struct profile *profile)
{
    struct overview overview = overview_of(profile);
    print_headline(out, profile, &overview);
    fputs(words_efficiency(profile, &overview), out);
    print_uses(out, profile, &overview);
    if (profile->standings.count && profile->trace->rank_count) {
        hang_print(out, profile);
    } else if (overview.findings.count) {
        print_with_gain(out, profile->trace, &overview, overview.findings.at);
    } else if (overview.hot_spots.count && overview.samples >= FEW_SAMPLES) {
        const struct hot_spot *spot = overview.hot_spots.at;
        const struct call_tree *tree = &profile->trace->tree;
        char *where = words_whereabouts(tree, spot->subject);
        fprintf(out, "Most time: %s in %s%s%s\n", words_share(spot->seconds, overview.total),
                words_plain(call_tree_name(tree, spot->subject.path)), *where ? "  " : "", where);
    }
    EACH (note, overview.notes)
        print_wrapped(out, words_plain(*note));
}
