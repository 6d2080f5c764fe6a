/* The summary and every value, as one JSON object. The long arrays are written an item at a time.
 */
#include "report/hang.h"
#include "report/json_text.h"
#include "report/loops.h"
#include "report/placement.h"
#include "report/sde.h"
#include "report/view.h"

#include <math.h>

static void *allocate(size_t size)
{
    return heap_resize(NULL, size, 1);
}

void report_prepare_json(void)
{
    json_set_alloc_funcs(allocate, heap_free);
}

static json_t *optional_text(const char *bytes)
{
    return *bytes ? text(bytes) : json_null();
}

static void put(FILE *out, json_t *value)
{
    if (!value)
        fail("out of memory");
    json_dumpf(value, out, JSON_ENCODE_ANY | JSON_REAL_PRECISION(9));
    json_decref(value);
}

static void put_member(FILE *out, const char *name, json_t *value)
{
    fprintf(out, "\"%s\": ", name);
    put(out, value);
    fputs(",\n", out);
}

static void put_item(FILE *out, size_t index, json_t *value)
{
    fputs(index ? ",\n  " : "\n  ", out);
    put(out, value);
}

static json_t *frame_json(const struct call_tree *tree, struct frame frame)
{
    return json_pack("{so so so}", "function", optional_text(call_tree_text(tree, frame.name)),
                     "file", optional_text(call_tree_text(tree, frame.file)), "line",
                     frame.line ? json_integer(frame.line) : json_null());
}

static json_t *with(json_t *object, json_t *more)
{
    if (json_object_update_new(object, more) == 0)
        return object;
    json_decref(object);
    return NULL;
}

static json_t *path_json(const struct call_tree *tree, uint32_t path)
{
    json_t *frames = json_array();
    for (; path != PATH_ROOT; path = tree->paths.at[path].parent)
        json_array_insert_new(frames, 0, frame_json(tree, tree->paths.at[path].frame));
    return frames;
}

static json_t *ids_json(id_array ids)
{
    json_t *array = json_array();
    EACH (id, ids)
        json_array_append_new(array, json_integer(*id));
    return array;
}

static const char *const finding_kinds[] = {"code",        "everything", "off_cpu",  "serial",
                                            "shared_core", "busy_core",  "slow_host"};
static const char *const fates[FATE_COUNT] = {"ended", "killed", "unknown", "running"};

static json_t *loop_json(const struct call_tree *tree, uint32_t path)
{
    struct frame frame = tree->paths.at[path_in_loop(tree, path)].frame;
    frame.file = tree->loops.at[frame.loop].file;
    frame.line = tree->loops.at[frame.loop].line;
    return frame.line ? frame_json(tree, frame) : json_null();
}

static json_t *finding_json(const struct call_tree *tree, const struct finding *finding)
{
    struct wait_facts wait = wait_kinds[finding->wait];
    return with(frame_json(tree, tree->paths.at[finding->subject.path].frame),
                json_pack("{ss so sf sI so so so ss so}", "kind", finding_kinds[finding->kind],
                          "loop", loop_json(tree, finding->subject.path), "seconds",
                          finding->seconds, "samples", (json_int_t)finding->samples, "ranks",
                          ids_json(finding->processes), "threads", ids_json(finding->threads),
                          "path", path_json(tree, finding->subject.path), "wait",
                          metrics[wait.wait == METRIC_NONE ? wait.short_term : wait.wait].name,
                          "waiting_path", path_json(tree, finding->waiting_path)));
}

static json_t *gain_json(const struct overview *overview, const struct finding *finding)
{
    bool is_known = finding->remedy != REMEDY_NONE;
    return json_pack("{so so}", "gain_seconds", is_known ? json_real(finding->gain) : json_null(),
                     "gain_text", optional_text(words_gain(overview, finding)));
}

static json_t *efficiency_json(const struct efficiency *efficiency)
{
    if (!efficiency->threads)
        return json_null();
    return json_pack("{sf sf sf sf sf sf si}", "parallel", efficiency->parallel, "load_balance",
                     efficiency->load_balance, "serialisation", efficiency->serialisation,
                     "transfer", efficiency->transfer, "seconds", efficiency->seconds,
                     "ideal_seconds", efficiency->ideal_seconds, "threads",
                     (int)efficiency->threads);
}

static json_t *stand_json(const struct call_tree *tree, const struct stand *stand)
{
    static const char *const stances[] = {"ended", "in_call", "polling", "outside_calls",
                                          "untraced"};
    return json_pack(
        "{so ss ss so sf sf so sb so so so}", "ranks", ids_json(stand->processes), "state",
        fates[stand->fate], "stance", stances[stand->stance], "path", path_json(tree, stand->path),
        "least_seconds", stand->least_seconds, "most_seconds", stand->most_seconds, "senders",
        ids_json(stand->senders), "any_sender", stand->takes_any_sender, "receivers",
        ids_json(stand->receivers), "tag",
        stand->has_tag && !stand->has_many_tags ? json_integer(stand->tag) : json_null(), "missing",
        ids_json(stand->missing));
}

static void put_hang(FILE *out, const struct profile *profile)
{
    struct hang hang = hang_of(profile);
    put_member(out, "state", json_string(fates[hang.fate]));
    put_member(out, "deadlock", ids_json(hang.cycle));
    fputs("\"standings\": [", out);
    EACH (stand, hang.stands)
        put_item(out, stand - hang.stands.at, stand_json(&profile->trace->tree, stand));
    fputs("],\n", out);
}

static void put_placement(FILE *out, const struct profile *profile, const struct overview *overview)
{
    const struct trace *trace = profile->trace;
    fputs("\"placement\": [", out);
    EACH (trouble, overview->troubles)
        put_item(out, trouble - overview->troubles.at,
                 json_pack("{ss so so sf so}", "kind", finding_kinds[trouble->kind], "ranks",
                           ids_json(trouble->processes), "host", text(trouble->host),
                           trouble->kind == FINDING_SLOW_HOST ? "factor" : "share", trouble->amount,
                           "text", text(words_trouble(trace, trouble))));
    fputs("],\n\"threads\": [", out);
    EACH (location, profile->locations) {
        const struct placement *placement = &location->placement;
        const char *host = trace->processes.at[location->process].host;
        json_t *thread = json_pack("{sI sI so}", "rank", (json_int_t)location->process, "thread",
                                   (json_int_t)location->thread, "host", optional_text(host));
        if (trace->is_sampled)
            thread = with(thread,
                          json_pack("{so sI sf sf}", "cpus", optional_text(words_cpus(placement)),
                                    "involuntary_switches", (json_int_t)placement->switches,
                                    "cpu_seconds", location->cpu_seconds, "core_wait_seconds",
                                    (double)placement->core_wait / trace->ticks_per_second));
        put_item(out, location - profile->locations.at, thread);
    }
    fputs("],\n", out);
}

/* JSON has no NaN. */
static json_t *optional_real(double value)
{
    return json_real(value) ?: json_null();
}

static json_t *sde_json(const struct call_tree *tree, const struct sde_view *view)
{
    static const char *const kinds[] = {"counter", "level", "recorder", "group"};
    static const char *const quantiles[] = {"min", "q1", "median", "q3", "max"};
    const struct sde_summary *summary = view->summary, *total = view->count ?: summary;
    json_t *course = json_array(), *distribution = json_null();
    for (int bin = 0; bin < SDE_BINS; bin++)
        json_array_append_new(course, optional_real(summary->course[bin]));
    if (view->counter->kind == COUNTER_GAUGE && summary->is_seen) {
        distribution = json_pack("{so so sb}", "mean", optional_real(summary->mean), "sum",
                                 view->sum ? optional_real(view->sum->total) : json_null(), "exact",
                                 !summary->is_estimate);
        for (int i = 0; i < SDE_QUANTILES; i++)
            json_object_set_new(distribution, quantiles[i], optional_real(summary->quantiles[i]));
    }
    return json_pack("{so ss so so so so so sf}", "name", text(view->counter->name), "kind",
                     kinds[view->counter->sde->form], "description",
                     optional_text(view->counter->description), "total",
                     fabs(total->total) < 0x1p63 && total->total == floor(total->total)
                         ? json_integer((json_int_t)total->total)
                         : optional_real(total->total),
                     "distribution", distribution, "course", course, "path",
                     path_json(tree, view->path), "share", isfinite(view->share) ? view->share : 0);
}

static void put_sde(FILE *out, const struct profile *profile)
{
    const struct call_tree *tree = &profile->trace->tree;
    sde_view_array views = sde_views(profile);
    json_t *running = json_array();
    for (int bin = 0; views.count && bin < SDE_BINS; bin++) {
        uint32_t name = profile->sde.running[bin];
        json_array_append_new(running,
                              optional_text(name == NONE ? "" : call_tree_text(tree, name)));
    }
    fprintf(out, "\"sde\": {\"step_seconds\": %.9g, \"running\": ", profile->sde.bin_seconds);
    put(out, running);
    fputs(", \"events\": [", out);
    EACH (view, views)
        put_item(out, view - views.at, sde_json(tree, view));
    fputs("]},\n", out);
}

static void put_ratios(FILE *out, const struct profile *profile)
{
    const struct trace *trace = profile->trace;
    run_ratio_array allowed = run_ratios(trace);
    fputs("\"ratios\": [", out);
    EACH (found, allowed) {
        double above = 0, below = 0;
        EACH (row, profile->rows) {
            above += row->metric == found->above ? row->value : 0;
            below += row->metric == found->below ? row->value : 0;
        }
        const struct ratio *ratio = found->ratio;
        put_item(out, found - allowed.at,
                 json_pack("{ss ss so so sf so}", "name", ratio->name, "meaning", ratio->meaning,
                           "dividend", text(metric_of_trace(trace, found->above).name), "divisor",
                           text(metric_of_trace(trace, found->below).name), "factor",
                           (double)ratio->factor, "value",
                           below > 0 ? optional_real(ratio->factor * above / below) : json_null()));
    }
    fputs("],\n", out);
}

static void put_overview(FILE *out, const struct profile *profile)
{
    struct overview overview = overview_of(profile);
    const double *uses = overview.uses;
    put_member(out, "program", text(overview.program));
    put_member(out, "ranks", json_integer(profile->trace->rank_count));
    put_member(out, "recorded_ranks", json_integer(overview.recorded_ranks));
    put_member(out, "seconds", json_real(overview.seconds));
    put_member(out, "window",
               profile->trace->is_excerpt
                   ? json_pack("{sf sf}", "from", overview.window.from, "to", overview.window.to)
                   : json_null());
    put_member(out, "efficiency", efficiency_json(&profile->efficiency));
    put_member(out, "samples", json_integer((json_int_t)overview.samples));
    put_member(out, "mpi_calls", json_integer((json_int_t)overview.mpi_calls));
    put_member(out, "dropped",
               json_pack("{sI sI}", "samples", (json_int_t)profile->flaws[FLAW_DROPPED_SAMPLES],
                         "calls", (json_int_t)profile->flaws[FLAW_DROPPED_CALLS]));
    put_member(out, "time",
               json_pack("{sf sf sf sf sf sf sf sf}", "computing", uses[USE_COMPUTING], "waiting",
                         uses[USE_WAITING], "communicating", uses[USE_COMMUNICATING],
                         "mpi_start_and_end", uses[USE_MPI_START], "off_cpu", uses[USE_OFF_CPU],
                         "io", uses[USE_IO], "openmp", uses[USE_OPENMP], "idle", uses[USE_IDLE]));
    put_hang(out, profile);
    put_placement(out, profile, &overview);
    put_sde(out, profile);
    put_ratios(out, profile);
    fputs("\"notes\": [", out);
    EACH (note, overview.notes)
        put_item(out, note - overview.notes.at, text(*note));
    fputs("],\n\"files\": [", out);
    EACH (file, profile->files)
        put_item(out, file - profile->files.at,
                 json_pack("{so sf sI sI}", "name", text(file->name), "seconds", file->seconds,
                           "bytes_read", (json_int_t)file->bytes_read, "bytes_written",
                           (json_int_t)file->bytes_written));
    fputs("],\n\"findings\": [", out);
    EACH (finding, overview.findings)
        put_item(out, finding - overview.findings.at,
                 with(finding_json(&profile->trace->tree, finding), gain_json(&overview, finding)));
    fputs("],\n", out);
}

void report_json(FILE *out, const struct profile *profile, const struct report_options *options)
{
    static const char *const units[] = {"seconds", "seconds", "bytes", "count"};
    struct view view;
    view_start(&view, &profile->trace->tree, options->view, options->lines);
    view.loops = options->loops;
    row_array rows = view_table_rows(&view, profile, options);

    fputs("{\n", out);
    put_overview(out, profile);
    fputs("\"metrics\": [", out);
    const struct trace *trace = profile->trace;
    char **names = NEW(char *, metrics_end(trace));
    for (size_t id = 0; id < metrics_end(trace); id++) {
        if (id == METRIC_NONE)
            continue;
        struct metric_facts metric = metric_of_trace(trace, id);
        json_t *name = text(metric.name);
        size_t size = json_dumpb(name, NULL, 0, JSON_ENCODE_ANY);
        names[id] = NEW(char, size + 1);
        json_dumpb(name, names[id], size, JSON_ENCODE_ANY);
        const char *unit = id < METRIC_COUNT ? units[metric.unit]
                                             : trace->counters.at[id - METRIC_FIRST_COUNTER].unit;
        put_item(out, id,
                 json_pack("{so so ss? so}", "name", name, "unit", text(unit), "parent",
                           metric.parent == METRIC_NONE ? NULL : metrics[metric.parent].name,
                           "meaning", text(metric.meaning)));
    }
    if (options->ratio.ratio)
        names[options->ratio.below] = heap_printf("\"%s\"", options->ratio.ratio->name);
    fputs("],\n\"paths\": [", out);
    for (size_t id = 1; id < view.nodes.values.count; id++) {
        struct view_node node = view.nodes.values.at[id];
        put_item(
            out, id - 1,
            with(frame_json(view.tree, view.labels.at[node.label].frame),
                 json_pack("{so so*}", "parent",
                           node.parent ? json_integer(node.parent - 1) : json_null(), "is_loop",
                           view.loops ? json_boolean(view.labels.at[node.label].is_loop) : NULL)));
    }
    fputs("],\n\"values\": [", out);
    EACH (row, rows) {
        enum unit unit = unit_of(row->metric);
        fprintf(out,
                "%s\n  {\"metric\": %s, \"path\": %u, \"rank\": %u, \"thread\": %u, \"value\": "
                "%.*g}",
                row == rows.at ? "" : ",", names[row->metric], row->path - 1, row->process,
                row->thread, digits_of(unit), row->value);
    }
    fputs("]\n}\n", out);
}
