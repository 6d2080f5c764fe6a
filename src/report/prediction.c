/* The first scenario has all the changes. If there are several, one for each follows. */
#include "report/prediction.h"

#include "report/json_text.h"
#include "report/summary.h"
#include "report/words.h"

#include <math.h>

/* Of all the threads' time: more than this is worth a warning. */
static const double much_guessing = 0.05, much_absence = 0.05;

/* Likewise, of the time of the code in question. */
static const double much_in_helpers = 0.1;

static size_t count_parts(const struct question *question)
{
    return question->count + question->has_ideal_network;
}

static struct scenario scenario_of(const struct trace *trace, struct question question)
{
    size_t paths = trace->tree.paths.count;
    struct scenario scenario = {NEW(float, paths), .has_ideal_network = question.has_ideal_network};
    for (size_t i = 0; i < question.count; i++) {
        float share = (float)question.changes[i].share;
        bool *is_inside = code_paths(trace, question.changes[i].code);
        for (uint32_t path = 1; path < paths; path++)
            if (is_inside[path])
                scenario.shares[path] = 1 - (1 - scenario.shares[path]) * (1 - share);
        scenario.removes |= share == 1;
        heap_free(is_inside);
    }
    return scenario;
}

scenario_array prediction_plan(const struct profile *profile, void *context)
{
    const struct question *question = context;
    if (profile->flaws[FLAW_PROFILED])
        fail("%s is a profile, with no trace to replay; record it again with one",
             profile->trace->source);
    scenario_array scenarios = {0};
    PUSH(scenarios, scenario_of(profile->trace, *question));
    for (size_t i = 0; count_parts(question) > 1 && i < count_parts(question); i++) {
        bool is_code = i < question->count;
        PUSH(scenarios, scenario_of(profile->trace,
                                    (struct question){question->changes + i, is_code, !is_code}));
    }
    return scenarios;
}

/* One change, or the ideal network, by itself. */
struct part {
    const struct change *change; /* or NULL */
    double seconds, critical_seconds, helpers_seconds, samples;
    double gain;
};

struct answer {
    struct overview overview;
    double measured, predicted;
    bool is_least; /* the replay lacks the waits for the changed code */
    ARRAY(struct part) parts;
};

static struct part part_of(const struct profile *profile, const struct change *change)
{
    struct part part = {.change = change};
    bool *is_inside = code_paths(profile->trace, change->code);
    EACH (row, profile->rows) {
        if (!is_inside[row->path])
            continue;
        part.seconds += row->metric == METRIC_TIME ? row->value : 0;
        if (row->metric == METRIC_TIME && profile->trace->processes.at[row->process].is_helper)
            part.helpers_seconds += row->value;
        part.critical_seconds += row->metric == METRIC_CRITICAL_PATH ? row->value : 0;
        part.samples += row->metric == METRIC_SAMPLES ? row->value : 0;
    }
    heap_free(is_inside);
    return part;
}

/* If all the changed code held up the run. */
static double most_gain(const struct answer *answer)
{
    double gain = 0;
    EACH (part, answer->parts)
        gain += part->seconds * (part->change ? part->change->share : 1);
    return fmin(gain, answer->measured);
}

static void add_caveats(struct answer *answer, const struct profile *profile)
{
    struct overview *overview = &answer->overview;
    const struct trace *trace = profile->trace;
    double guessed = 0, absent = 0;
    size_t location = 0;
    EACH (row, profile->rows) {
        enum role role = trace->tree.paths.at[row->path].role;
        bool is_idle = row_is_idle_helper(profile, row, &location);
        if (row->metric == METRIC_TIME && trace->is_sampled) {
            guessed += role == ROLE_CONDITION_WAIT || role == ROLE_OMP_WAIT ? row->value : 0;
            absent += role == ROLE_OFF_CPU && !is_idle ? row->value : 0;
        }
    }
    if (guessed > much_guessing * overview->total)
        PUSH(overview->notes,
             "Threads wait for conditions or tasks. Who ends each such wait is not "
             "recorded, and was guessed.");
    if (absent > much_absence * overview->total)
        PUSH(overview->notes,
             heap_printf("Threads were off the CPU for %s of the time. If other work took the "
                         "cores, the prediction is rough.",
                         words_share(absent, overview->total)));
    uint32_t apart = 0;
    EACH (process, trace->processes)
        apart += !process->is_helper && process->id >= trace->rank_count;
    bool is_in_helpers = false;
    EACH (part, answer->parts)
        is_in_helpers |= part->helpers_seconds > much_in_helpers * part->seconds;
    answer->is_least = is_in_helpers || (overview->has_pipeline && !trace->rank_count);
    if (answer->is_least)
        PUSH(
            overview->notes,
            heap_printf("This code runs in a script, a pipeline or processes that the program "
                        "started. What others wait for it is not recorded, so the real gain may be "
                        "larger: up to %s.",
                        words_seconds(most_gain(answer))));
    else if (trace->is_sampled && apart + (trace->rank_count > 0) > 1)
        PUSH(overview->notes, "Only MPI ties processes to each other. Each is taken to follow "
                              "those that had ended before it, and to wait as long for its input.");
}

static struct answer answer_of(const struct profile *profile, const struct question *question)
{
    struct answer answer = {.overview = overview_of(profile)};
    answer.measured = answer.overview.seconds;
    answer.predicted = fmax(0, answer.measured - fmax(0, profile->gains.at[0]));
    for (size_t i = 0; i < count_parts(question); i++) {
        struct part part = {.seconds =
                                answer.overview.uses[USE_COMMUNICATING] + answer.overview.mpi_io};
        if (i < question->count)
            part = part_of(profile, &question->changes[i]);
        part.gain = fmax(0, profile->gains.at[count_parts(question) > 1 ? i + 1 : 0]);
        PUSH(answer.parts, part);
    }
    answer.overview.notes.count = 0;
    notes_find_gaps(&answer.overview, profile);
    add_caveats(&answer, profile);
    return answer;
}

static void print_part(FILE *out, const struct answer *answer, const struct part *part,
                       bool has_others)
{
    const struct change *change = part->change;
    if (!change)
        fputs("With an ideal network\n", out);
    else if (change->share == 1)
        fprintf(out, "Without %s\n", words_plain(change->code));
    else
        fprintf(out, "With %s taking %g%% less time\n", words_plain(change->code),
                100 * change->share);
    fprintf(out, "  %s takes %s", change ? "it" : "communication", words_seconds(part->seconds));
    if (has_others)
        fputs(" over all ranks and threads", out);
    if (change && answer->overview.mpi_calls > 0)
        fprintf(out, ", and %s on the critical path",
                part->critical_seconds > 0 ? words_seconds(part->critical_seconds) : "none");
    if (part->samples > 0)
        fprintf(out, "  (%s)", words_counted(part->samples, "sample", "samples"));
    fputc('\n', out);
    if (answer->parts.count > 1)
        fprintf(out, "  this alone would save %s\n",
                part->gain > 0 ? words_seconds(part->gain) : "nothing");
}

void prediction_print(FILE *out, const struct profile *profile, const struct question *question)
{
    struct answer answer = answer_of(profile, question);
    print_headline(out, profile, &answer.overview);
    fputc('\n', out);
    EACH (part, answer.parts)
        print_part(out, &answer, part, profile->locations.count > 1);

    /* Both are in seconds whatever their size, for scripts to read. */
    int decimals = answer.measured >= 0.1 || answer.measured <= 0
                       ? 2
                       : (int)fmin(9, 2 - floor(log10(answer.measured)));
    fprintf(out, "\nmeasured %.*f s, predicted %.*f s: ", decimals, answer.measured, decimals,
            answer.predicted);
    double gain = answer.measured - answer.predicted;
    if (gain_is_nothing(gain, answer.measured))
        fputs(answer.is_least ? "the gain cannot be foreseen\n" : "no gain\n", out);
    else
        fprintf(out, "saves %s%s, %s of the run\n", answer.is_least ? "at least " : "",
                words_seconds(gain), words_share(gain, answer.measured));
    print_notes(out, &answer.overview);
}

static json_t *part_json(const struct part *part)
{
    if (!part->change)
        return json_pack("{ss sf sf}", "kind", "ideal_network", "seconds", part->seconds,
                         "gain_seconds", part->gain);
    return json_pack("{ss so sf sf sf sI sf}", "kind",
                     part->change->share == 1 ? "without" : "faster", "code",
                     text(part->change->code), "percent", 100 * part->change->share, "seconds",
                     part->seconds, "critical_seconds", part->critical_seconds, "samples",
                     (json_int_t)part->samples, "gain_seconds", part->gain);
}

void prediction_print_json(FILE *out, const struct profile *profile,
                           const struct question *question)
{
    struct answer answer = answer_of(profile, question);
    json_t *parts = json_array(), *notes = json_array();
    EACH (part, answer.parts)
        json_array_append_new(parts, part_json(part));
    EACH (note, answer.overview.notes)
        json_array_append_new(notes, text(*note));
    json_print(out, json_pack("{so sf sf sf so so}", "program", text(answer.overview.program),
                              "measured_seconds", answer.measured, "predicted_seconds",
                              answer.predicted, "gain_seconds", answer.measured - answer.predicted,
                              "changes", parts, "notes", notes));
}
