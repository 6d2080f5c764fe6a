/* pprof's profile.proto, compressed: a sample for each call path and location, with a value for
 * each metric. */
#include "report/export/export.h"
#include "report/export/protobuf.h"

#include <math.h>
#include <stdlib.h>

#define ZLIB_CONST
#include <zlib.h>

/* The numbers of the fields, a message a line. */
/* clang-format off */
enum { SAMPLE_TYPE = 1, SAMPLE, MAPPING, LOCATION, FUNCTION, STRING, DURATION = 10, DEFAULT_TYPE = 14 };
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT };
enum { MAPPING_ID = 1, MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7, MAPPING_HAS_INLINED = 10 };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_FILE = 4 };
/* clang-format on */

enum { PIECE_BYTES = 1 << 16, GZIP_WINDOW = 16 + MAX_WBITS, MEMORY_LEVEL = 8 };

/* A path's innermost physical frame, with all that is inlined into it. */
struct stack_top {
    uint32_t location; /* from 1 */
    uint32_t caller;   /* a path */
};

struct pprof {
    const struct trace *trace;
    FILE *out;
    z_stream *stream;
    packet bytes;
    struct strings strings;
    struct map mappings, functions, locations;
    struct stack_top *tops; /* by path */
    bool *is_written;       /* by location */
    uint32_t *columns;      /* by metric: its place among a sample's values, plus 1 */
    size_t column_count;
};

static void end_stream(void *stream)
{
    deflateEnd(stream);
    free(stream);
}

static void compress_bytes(struct pprof *pprof, int flush)
{
    z_stream *stream = pprof->stream;
    uint8_t piece[PIECE_BYTES];
    stream->next_in = pprof->bytes.at;
    stream->avail_in = pprof->bytes.count;
    do {
        stream->next_out = piece;
        stream->avail_out = sizeof piece;
        deflate(stream, flush);
        fwrite(piece, 1, sizeof piece - stream->avail_out, pprof->out);
    } while (!stream->avail_out);
    pprof->bytes.count = 0;
}

static void add_string(struct pprof *pprof, unsigned field, const char *text)
{
    field_number(&pprof->bytes, field, strings_intern(&pprof->strings, text));
}

static void add_sample_types(struct pprof *pprof, const struct profile *profile, enum metric only)
{
    enum metric first = only == METRIC_NONE ? METRIC_TIME : only;
    pprof->columns[first] = 1;
    EACH (row, profile->rows)
        pprof->columns[row->metric] |= only == METRIC_NONE;
    for (size_t metric = 0; metric < metrics_end(pprof->trace); metric++) {
        if (!pprof->columns[metric])
            continue;
        pprof->columns[metric] = ++pprof->column_count;
        size_t type = field_open(&pprof->bytes, SAMPLE_TYPE);
        add_string(pprof, TYPE_NAME, metric_of_trace(pprof->trace, metric).name);
        add_string(pprof, TYPE_UNIT, export_unit(pprof->trace, metric, "nanoseconds", "count"));
        field_close(&pprof->bytes, type);
    }
    add_string(pprof, DEFAULT_TYPE, metric_of_trace(pprof->trace, first).name);
}

static void find_tops(struct pprof *pprof)
{
    const struct call_tree *tree = &pprof->trace->tree;
    struct map frames = {0};
    for (uint32_t id = 1; id < tree->paths.count; id++) {
        const struct path *path = &tree->paths.at[id];
        struct stack_top around = path->frame.kind == FRAME_INLINED
                                      ? pprof->tops[path->parent]
                                      : (struct stack_top){.caller = path->parent};
        struct key key = frame_key(path->frame);
        uint32_t frame = map_intern(&frames, key.a, key.b);
        around.location = map_intern(&pprof->locations, frame, around.location) + 1;
        pprof->tops[id] = around;
    }
    map_release(&frames);
    pprof->is_written = NEW(bool, pprof->locations.keys.count + 1);
}

static void add_location(struct pprof *pprof, uint32_t path)
{
    const struct path *paths = pprof->trace->tree.paths.at;
    packet *out = &pprof->bytes;
    struct stack_top top = pprof->tops[path];
    if (pprof->is_written[top.location])
        return;
    pprof->is_written[top.location] = true;
    size_t location = field_open(out, LOCATION);
    field_number(out, LOCATION_ID, top.location);
    field_number(out, LOCATION_MAPPING,
                 map_intern(&pprof->mappings, paths[path].frame.module, 0) + 1);
    for (; path != top.caller; path = paths[path].parent) {
        struct frame frame = paths[path].frame;
        size_t line = field_open(out, LOCATION_LINE);
        field_number(out, LINE_FUNCTION, map_intern(&pprof->functions, frame.name, frame.file) + 1);
        field_number(out, LINE_NUMBER, frame.line);
        field_close(out, line);
    }
    field_close(out, location);
}

/* As text, since pprof drops a numeric label of 0. */
static void add_label(struct pprof *pprof, const char *key, uint32_t number)
{
    char text[16];
    snprintf(text, sizeof text, "%u", number);
    size_t label = field_open(&pprof->bytes, SAMPLE_LABEL);
    add_string(pprof, LABEL_KEY, key);
    add_string(pprof, LABEL_TEXT, text);
    field_close(&pprof->bytes, label);
}

/* The rows are of one path and location. */
static void add_sample(struct pprof *pprof, const struct row *rows, size_t count, int64_t *values)
{
    const double most = 9e18;
    packet *out = &pprof->bytes;
    memset(values, 0, pprof->column_count * sizeof *values);
    for (size_t i = 0; i < count; i++) {
        double value = rows[i].value * (unit_is_time(unit_of(rows[i].metric)) ? 1e9 : 1);
        values[pprof->columns[rows[i].metric] - 1] = llrint(fmax(-most, fmin(most, value)));
    }
    for (uint32_t path = rows->path; path != PATH_ROOT; path = pprof->tops[path].caller)
        add_location(pprof, path);
    size_t sample = field_open(out, SAMPLE), list = field_open(out, SAMPLE_LOCATIONS);
    for (uint32_t path = rows->path; path != PATH_ROOT; path = pprof->tops[path].caller)
        pack(out, pprof->tops[path].location);
    field_close(out, list);
    list = field_open(out, SAMPLE_VALUES);
    for (size_t column = 0; column < pprof->column_count; column++)
        pack(out, values[column]);
    field_close(out, list);
    add_label(pprof, "rank", rows->process);
    add_label(pprof, "thread", rows->thread);
    field_close(out, sample);
    if (out->count >= PIECE_BYTES)
        compress_bytes(pprof, Z_NO_FLUSH);
}

static void add_samples(struct pprof *pprof, const struct profile *profile)
{
    ARRAY(struct row) own = {0};
    int64_t *values = NEW(int64_t, pprof->column_count);
    EACH (row, profile->rows) {
        if (pprof->columns[row->metric])
            PUSH(own, *row);
        if (row < &LAST(profile->rows) && row[1].process == row->process &&
            row[1].thread == row->thread)
            continue;
        SORT_BY(own, path);
        for (size_t first = 0, end = 0; first < own.count; first = end) {
            while (end < own.count && own.at[end].path == own.at[first].path)
                end++;
            add_sample(pprof, &own.at[first], end - first, values);
        }
        own.count = 0;
    }
}

/* A mapping says that its names are complete, and a function has no mangled name, so that pprof
 * neither looks for the binaries nor shortens what it is given. */
static void add_tables(struct pprof *pprof)
{
    const struct call_tree *tree = &pprof->trace->tree;
    packet *out = &pprof->bytes;
    EACH (key, pprof->mappings.keys) {
        size_t mapping = field_open(out, MAPPING);
        field_number(out, MAPPING_ID, key - pprof->mappings.keys.at + 1);
        add_string(pprof, MAPPING_FILE, call_tree_text(tree, key->a));
        for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINED; field++)
            field_number(out, field, true);
        field_close(out, mapping);
    }
    EACH (key, pprof->functions.keys) {
        size_t function = field_open(out, FUNCTION);
        field_number(out, FUNCTION_ID, key - pprof->functions.keys.at + 1);
        add_string(pprof, FUNCTION_NAME, call_tree_text(tree, key->a));
        add_string(pprof, FUNCTION_FILE, call_tree_text(tree, key->b));
        field_close(out, function);
    }
    EACH (text, pprof->strings.texts)
        field_text(out, STRING, export_text(*text));
}

static void add_duration(struct pprof *pprof, const struct profile *profile)
{
    double begin = INFINITY, end = -INFINITY;
    EACH (location, profile->locations) {
        begin = fmin(begin, location->begin);
        end = fmax(end, location->end);
    }
    if (begin < end)
        field_number(&pprof->bytes, DURATION, llrint((end - begin) * 1e9));
}

/* pprof takes the first mapping for the program's. */
static void put_program_first(struct pprof *pprof)
{
    const struct call_tree *tree = &pprof->trace->tree;
    uint32_t module = NO_TEXT;
    EACH (path, tree->paths)
        if (strcmp(basename(call_tree_text(tree, path->frame.module)),
                   pprof->trace->processes.at->program) == 0)
            module = path->frame.module;
    map_insert(&pprof->mappings, module, 0);
}

void pprof_print(FILE *out, const struct profile *profile, const struct report_options *options)
{
    const struct trace *trace = profile->trace;
    struct pprof pprof = {trace, out, calloc(1, sizeof(z_stream)),
                          .tops = NEW(struct stack_top, trace->tree.paths.count),
                          .columns = NEW(uint32_t, metrics_end(trace))};
    if (pprof.stream)
        heap_adopt(pprof.stream, end_stream);
    if (!pprof.stream || deflateInit2(pprof.stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW,
                                      MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        fail(OUT_OF_MEMORY);
    strings_intern(&pprof.strings, "");
    add_sample_types(&pprof, profile, options->metric);
    add_duration(&pprof, profile);
    put_program_first(&pprof);
    find_tops(&pprof);
    add_samples(&pprof, profile);
    add_tables(&pprof);
    compress_bytes(&pprof, Z_FINISH);
}
