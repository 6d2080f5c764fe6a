#include "report/html/page.h"

#include "base/files.h"
#include "base/whole_file.h"
#include "report/html/parts.h"
#include "report/loops.h"
#include "report/overview.h"
#include "report/words.h"

#include <nettle/base64.h>
#include <stdlib.h>

/* The files of viewer/: a name and its text, each ending in a zero, up to an empty name. */
extern const char viewer_files[];

struct writing {
    const struct page *page;
    packet account;
};

struct page page_of_profile(const struct profile *profile)
{
    const struct trace *trace = profile->trace;
    struct page page = {"", &trace->tree, .source_run = trace->source, .profile = profile};
    EACH (process, trace->processes)
        page.title = *page.title ? page.title : process->program;
    for (size_t id = 0; id < metrics_end(trace); id++) {
        struct page_metric metric = {{"", UNIT_COUNT, METRIC_NONE, ""}, NULL};
        if (id != METRIC_NONE)
            metric.facts = metric_of_trace(trace, id);
        if (id >= METRIC_FIRST_COUNTER)
            metric.unit = trace->counters.at[id - METRIC_FIRST_COUNTER].unit;
        PUSH(page.metrics, metric);
    }
    EACH (at, profile->locations)
        PUSH(page.locations,
             (struct page_location){
                 at->process, at->thread, words_processes(trace, &at->process, 1),
                 trace->processes.at[at->process].host,
                 trace->is_sampled && thread_is_helper(trace, at->process, at->is_participant)});
    size_t location = 0;
    RESERVE(page.rows, profile->rows.count);
    EACH (row, profile->rows)
        if (row->metric != METRIC_TIME || !row_is_idle_helper(profile, row, &location))
            PUSH(page.rows, *row);
    return page;
}

struct capture {
    void (*print)(FILE *, const void *);
    const void *context;
    FILE *out;
};

static void print_captured(void *context)
{
    struct capture *capture = context;
    capture->print(capture->out, capture->context);
}

char *page_capture(void (*print)(FILE *out, const void *context), const void *context)
{
    char *printed = NULL;
    size_t size;
    struct capture capture = {print, context, open_memstream(&printed, &size)};
    struct error error = {OUT_OF_MEMORY};
    bool is_done = capture.out && heap_guard(heap_current(), print_captured, &capture, &error);
    is_done &= capture.out && fclose(capture.out) == 0;
    heap_adopt(printed, free);
    if (!is_done || !printed)
        fail("%s", error.text);
    return printed;
}

/* viewer/src/palette.js says how each looks. */
static const char *kind_of(const struct call_tree *tree, const struct path *path)
{
    enum role role = path->role;
    const char *module = call_tree_text(tree, path->frame.module);
    if (role_is_mpi(role))
        return "mpi";
    if (role_is_openmp(role))
        return "openmp";
    if (role == ROLE_IO)
        return "io";
    if (role == ROLE_IDLE || role >= ROLE_CONDITION_WAIT)
        return "idle";
    if (role_is_blocking(role))
        return "lock";
    if (strcmp(module, NAME_REGIONS) == 0)
        return "region";
    if (!*module && *call_tree_text(tree, path->frame.name) == '[')
        return "note";
    /* A logical frame has its agent's name for a module. */
    if (*module && *module != '[' && !strchr(module, '/'))
        return module;
    if (is_runtime_module(module))
        return "runtime";
    return path->frame.kind == FRAME_INLINED ? "inlined" : "code";
}

struct frame_list {
    json_t *frames;
    struct map plain; /* without regard to loops */
    struct map numbers;
};

/* `around` is the number of the loop around it, or 0. `position` is for a loop. */
static uint32_t number_frame(struct frame_list *list, struct frame frame, const char *kind,
                             uint32_t around, const char *position)
{
    struct key key = frame_key(frame);
    uint32_t number = map_intern(&list->numbers, map_intern(&list->plain, key.a, key.b),
                                 pair(position ? frame.loop : NO_LOOP, around));
    if (number == json_array_size(list->frames))
        json_array_append_new(list->frames,
                              json_pack("[iiiIoio*]", (int)frame.name, (int)frame.file,
                                        (int)frame.module, (json_int_t)frame.line, text(kind),
                                        (int)around, position ? text(position) : NULL));
    return number;
}

/* A loop is listed like a frame of its function. Returns the innermost one's number, or 0. */
static uint32_t number_loops(struct frame_list *list, const struct call_tree *tree,
                             struct frame frame)
{
    id_array loops = {0};
    for (uint32_t loop = frame.loop; loop != NO_LOOP; loop = tree->loops.at[loop].parent)
        PUSH(loops, loop);
    uint32_t around = 0;
    while (loops.count) {
        frame.loop = loops.at[--loops.count];
        frame.file = tree->loops.at[frame.loop].file;
        frame.line = tree->loops.at[frame.loop].line;
        char *position = words_loop_position(tree, frame.loop);
        around = number_frame(list, frame, "loop", around, position);
        heap_free(position);
    }
    RELEASE(loops);
    return around;
}

/* Packs each path's parent and frame, and returns the frames. */
static json_t *frames_json(const struct call_tree *tree, packet *paths)
{
    struct frame_list list = {.frames = json_array()};
    pack(paths, tree->paths.count);
    EACH (path, tree->paths) {
        uint32_t around = number_loops(&list, tree, path->frame);
        pack(paths, path - tree->paths.at - path->parent);
        pack(paths, number_frame(&list, path->frame, kind_of(tree, path), around, NULL));
    }
    map_release(&list.plain);
    map_release(&list.numbers);
    return list.frames;
}

static json_t *metrics_json(const struct page *page, const packet *values)
{
    static const char *const units[] = {"seconds", "seconds", "bytes", "count", "reading"};
    const struct trace *trace = page->profile ? page->profile->trace : NULL;
    json_t *all = json_array();
    for (size_t id = 0; id < page->metrics.count; id++) {
        struct metric_facts facts = page->metrics.at[id].facts;
        const char *unit = page->metrics.at[id].unit;
        bool is_gauge = trace && id >= METRIC_FIRST_COUNTER && id < metrics_end(trace) &&
                        trace->counters.at[id - METRIC_FIRST_COUNTER].kind == COUNTER_GAUGE;
        json_array_append_new(all, json_pack("{so ss so si so sb sb}", "name", text(facts.name),
                                             "unit", units[facts.unit], "suffix",
                                             text(unit ? unit : ""), "parent",
                                             facts.parent == METRIC_NONE ? -1 : (int)facts.parent,
                                             "meaning", text(facts.meaning), "isGauge", is_gauge,
                                             "hasValues", values[id].count > 0));
    }
    return all;
}

static json_t *locations_json(const struct page *page)
{
    json_t *all = json_array();
    EACH (at, page->locations)
        json_array_append_new(all, json_pack("[iioob]", (int)at->process, (int)at->thread,
                                             text(at->process_name), text(at->host ? at->host : ""),
                                             at->is_helper));
    return all;
}

/* With no '<' in it, nothing can end the element or open a comment. */
static int put_json(const char *bytes, size_t size, void *out)
{
    for (size_t i = 0; i < size; i++)
        if (bytes[i] == '<')
            fputs("\\u003c", out);
        else
            putc_unlocked(bytes[i], out);
    return 0;
}

static void put_base64(FILE *out, const void *bytes, size_t size)
{
    enum { PIECE = 3 * 4096 };
    char digits[BASE64_ENCODE_RAW_LENGTH(PIECE)];
    for (size_t done = 0; done < size; done += PIECE) {
        size_t piece = smaller(PIECE, (int64_t)(size - done));
        base64_encode_raw(digits, piece, (const uint8_t *)bytes + done);
        fwrite(digits, 1, BASE64_ENCODE_RAW_LENGTH(piece), out);
    }
}

static void put_packet(FILE *out, const char *name, packet bytes)
{
    fprintf(out, "<script type=\"application/octet-stream\" id=\"data-%s\">", name);
    put_base64(out, bytes.at, bytes.count);
    fputs("</script>\n", out);
}

static const char *after_text(const char *at)
{
    return at + strlen(at) + 1;
}

/* An import map lets the modules stay as they are written, with no bundler. */
static void put_viewer(FILE *out)
{
    for (const char *name = viewer_files; *name; name = after_text(after_text(name)))
        if (strcmp(name, "head.html") == 0)
            fputs(after_text(name), out);
        else if (strstr(name, ".css"))
            fprintf(out, "<style>\n%s</style>\n", after_text(name));
    const char *separator = "<script type=\"importmap\">{\"imports\": {\n";
    for (const char *name = viewer_files; *name; name = after_text(after_text(name))) {
        const char *ending = strstr(name, ".js");
        if (!ending)
            continue;
        fprintf(out, "%s\"#%.*s\": \"data:text/javascript;base64,", separator, (int)(ending - name),
                name);
        put_base64(out, after_text(name), strlen(after_text(name)));
        separator = "\",\n";
    }
    fputs("\"}}</script>\n", out);
}

static void put_page(FILE *out, void *context)
{
    struct writing *writing = context;
    const struct page *page = writing->page;
    const struct profile *profile = page->profile;
    bool *is_used = NEW(bool, page->tree->paths.count);
    packet *values = values_pack(page, is_used), paths = {0};
    json_t *strings = json_array();
    EACH (string, page->tree->strings.texts)
        json_array_append_new(strings, text(*string));
    json_t *data =
        json_pack("{so ss so so so so si so so so sf si sb}", "title", text(page->title),
                  "firstView", page->first_view ? page->first_view : "", "comparison",
                  page->comparison ? comparison_json(page->comparison) : json_null(), "verdict",
                  profile ? verdict_json(profile) : json_null(), "strings", strings, "frames",
                  frames_json(page->tree, &paths), "firstMetric", (int)page->first_metric,
                  "metrics", metrics_json(page, values), "locations", locations_json(page),
                  "sources", source_json(page, is_used, &writing->account), "ticksPerSecond",
                  profile ? profile->trace->ticks_per_second : 1, "firstCounter",
                  METRIC_FIRST_COUNTER, "hasTimeline", profile && profile->chronicle);
    if (!data)
        fail(OUT_OF_MEMORY);

    put_viewer(out);
    fputs("<script type=\"application/json\" id=\"data\">", out);
    json_dump_callback(data, put_json, out, JSON_COMPACT | JSON_REAL_PRECISION(12));
    json_decref(data);
    fputs("</script>\n", out);
    put_packet(out, "paths", paths);
    /* The verdict shows while the browser still reads the bulk. */
    fputs("<body><script type=\"module\" async>import \"#main\";</script>\n", out);
    for (size_t metric = 0; metric < page->metrics.count; metric++)
        if (values[metric].count)
            put_packet(out, heap_printf("%zu", metric), values[metric]);
    if (profile && profile->chronicle) {
        put_packet(out, "matrix", matrix_pack(profile));
        put_packet(out, "lanes", profile->chronicle->lanes);
    }
}

void page_write(const char *path, const struct page *page, FILE *log)
{
    struct writing writing = {.page = page};
    whole_file_write(path, put_page, &writing);
    pack_text(&writing.account, "");
    fprintf(log, "nacre: wrote %s", words_plain(path));
    if (file_bytes(path))
        fprintf(log, " (%.1f MB)", (double)file_bytes(path) / 1e6);
    fprintf(log, ".%s%s", writing.account.count > 1 ? " " : "\n", (char *)writing.account.at);
}
