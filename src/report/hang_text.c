/* Where the ranks stand, in words. */
#include "report/hang.h"
#include "report/words.h"

enum { MOST_STANDS = 8, MOST_LINKS = 4 };
static const double least_shown_seconds = 0.001;

static char *words_ids(const struct trace *trace, id_array ids)
{
    return words_processes(trace, ids.at, ids.count);
}

static char *words_peers(const struct trace *trace, const struct stand *stand, id_array peers)
{
    bool is_mutual = peers.count > 1 && peers.count == stand->processes.count &&
                     memcmp(peers.at, stand->processes.at, peers.count * sizeof *peers.at) == 0;
    return is_mutual ? "one another" : words_ids(trace, peers);
}

/* If all were blocked when they died, nothing may say how long that had lasted. */
static char *words_duration(const struct stand *stand)
{
    if (stand->most_seconds < least_shown_seconds)
        return "";
    char *least = words_seconds(stand->least_seconds), *most = words_seconds(stand->most_seconds);
    return stand->least_seconds > 0.9 * stand->most_seconds
               ? heap_printf(" for %s", most)
               : heap_printf(" for %s to %s", least, most);
}

static char *words_place(const struct call_tree *tree, const struct subject *subjects,
                         const struct stand *stand)
{
    if (stand->stance == STANCE_ENDED)
        return "ended";
    if (stand->stance == STANCE_UNTRACED)
        return "unknown, since no trace was being kept";
    struct subject subject = subjects[stand->path];
    uint32_t source = subject.source != PATH_ROOT ? subject.source
                      : subject.path != stand->path || stand->stance == STANCE_OUTSIDE
                          ? subject.path
                          : tree->paths.at[stand->path].parent;
    char *where = source == PATH_ROOT ? NULL : words_function(tree, source);
    if (stand->stance == STANCE_OUTSIDE)
        return heap_printf("in no recorded call%s%s%s", words_duration(stand),
                           where ? ", last seen in " : "", where ? where : "");
    return heap_printf("%s %s%s%s%s", stand->stance == STANCE_POLLING ? "polling with" : "in",
                       words_plain(call_tree_name(tree, stand->path)), words_duration(stand),
                       where ? ", from " : "", where ? where : "");
}

static void print_awaited(FILE *out, const struct trace *trace, const struct stand *stand)
{
    char *tag = stand->has_many_tags ? "" : heap_printf(" (tag %u)", stand->tag);
    if (stand->senders.count)
        fprintf(out, "      waiting for %s to send%s\n", words_peers(trace, stand, stand->senders),
                tag);
    if (stand->takes_any_sender)
        fprintf(out, "      waiting for any rank to send%s\n", tag);
    if (stand->receivers.count)
        fprintf(out, "      waiting for %s to receive%s\n",
                words_peers(trace, stand, stand->receivers), tag);
    if (stand->missing.count)
        fprintf(out, "      waiting for %s to join\n", words_ids(trace, stand->missing));
}

static void print_cycle(FILE *out, const struct trace *trace, id_array cycle)
{
    if (!cycle.count)
        return;
    fprintf(out, "Deadlock: %s", words_processes(trace, cycle.at, 1));
    for (size_t i = 1; i <= cycle.count; i++) {
        if (i == MOST_LINKS && cycle.count > MOST_LINKS + 1) {
            fprintf(out, ", and so on round %s ranks", words_count((double)cycle.count));
            break;
        }
        fprintf(out, i == 1 ? " waits for rank %u" : ", which waits for %u",
                cycle.at[i % cycle.count]);
    }
    fputs(".\n", out);
}

void hang_print(FILE *out, const struct profile *profile)
{
    static const char *const titles[FATE_COUNT] = {
        [FATE_KILLED] = "The job was killed, or crashed. Where it stood",
        [FATE_UNKNOWN] =
            "The job was killed, or still runs on another host. Where it was last seen",
        [FATE_RUNNING] = "The job is still running. Where it stands"};
    static const char *const exceptions[FATE_COUNT] = {
        [FATE_KILLED] = "killed ", [FATE_UNKNOWN] = "last seen "};
    const struct trace *trace = profile->trace;
    struct hang hang = hang_of(profile);
    if (hang.fate == FATE_ENDED)
        return;
    struct subject *subjects = subjects_find(trace);
    fprintf(out, "\n%s\n", titles[hang.fate]);
    size_t others = 0;
    EACH (stand, hang.stands) {
        if (stand - hang.stands.at >= MOST_STANDS) {
            others += stand->processes.count;
            continue;
        }
        const char *exception = stand->fate == hang.fate ? NULL : exceptions[stand->fate];
        fprintf(out, "  %s%s: %s%s\n", words_ids(trace, stand->processes),
                stand->is_first_thread ? "" : ", another thread", exception ? exception : "",
                words_place(&trace->tree, subjects, stand));
        print_awaited(out, trace, stand);
    }
    if (others)
        fprintf(out, "  and %s more in %s; --json lists them\n", words_count((double)others),
                words_counted((double)(hang.stands.count - MOST_STANDS), "place", "places"));
    print_cycle(out, trace, hang.cycle);
    heap_free(subjects);
}
