/* A run, all the way through the analysis to one of the outputs.
 *
 * Logs are mostly padding, so the input is a packed run, as pack_run.py makes them: a byte that
 * chooses the output, and then pieces. Each starts with PIECE and a letter:
 *   L  a log: its ending, rank + 1, world size + 1, flags, and 8 bytes of last ticks
 *   S  its next stream; the first has the definitions
 *   P  damage to its headers: a block, an offset and a byte, as often as there is room */
#include "fuzz.h"

#include "base/packing.h"
#include "format/encoding.h"
#include "report/diff.h"
#include "report/export/export.h"
#include "report/html/page.h"
#include "report/prediction.h"
#include "trace/clocks.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define PIECE "\xfe\xed"
#define MANIFEST "nacre run, format 1\n"

enum { MOST_LOGS = 8, HEADER_BYTES = 128 };

struct unpacking {
    packet log;
    unsigned log_count;
    uint32_t stream;
    uint64_t last_ticks;
};

static void add_blocks(packet *log, const void *head, size_t head_size, struct input rest)
{
    static const char zeros[LOG_BLOCK_BYTES];
    pack_bytes(log, head, head_size);
    pack_bytes(log, rest.at, rest.end - rest.at);
    pack_bytes(log, zeros, -log->count % LOG_BLOCK_BYTES);
}

static const char *log_name(unsigned number)
{
    return heap_printf("logs/%u" LOG_SUFFIX, number);
}

static void end_log(struct unpacking *run)
{
    if (run->log.count && run->log_count < MOST_LOGS)
        scratch_write(log_name(run->log_count++), run->log.at, run->log.count);
    run->log.count = 0;
}

static void begin_log(struct unpacking *run, struct input piece)
{
    end_log(run);
    struct log_header header = {.version = FORMAT_VERSION};
    memcpy(header.magic, LOG_MAGIC, sizeof header.magic);
    header.ending = input_take(&piece, 1);
    header.rank = (uint32_t)input_take(&piece, 1) - 1;
    header.world_size = (uint32_t)input_take(&piece, 1) - 1;
    unsigned flags = input_take(&piece, 1);
    header.uses_mpi = flags & 1;
    header.reached_limit = flags >> 1 & 1;
    header.is_gone = flags >> 2 & 1;
    run->last_ticks = input_take(&piece, sizeof run->last_ticks);
    run->stream = DEFINITIONS_STREAM;
    add_blocks(&run->log, &header, sizeof header, (struct input){piece.end, piece.end});
}

static void add_stream(struct unpacking *run, struct input piece)
{
    size_t used = sizeof(struct chunk_header) + (piece.end - piece.at);
    struct chunk_header header = {CHUNK_MAGIC, run->stream++,
                                  .size = used + -used % LOG_BLOCK_BYTES, used, run->last_ticks};
    add_blocks(&run->log, &header, sizeof header, piece);
}

static void damage(packet log, struct input piece)
{
    while (piece.at < piece.end) {
        size_t block = input_take(&piece, 1) % (log.count / LOG_BLOCK_BYTES);
        size_t offset = input_take(&piece, 1) % HEADER_BYTES;
        log.at[block * LOG_BLOCK_BYTES + offset] = input_take(&piece, 1);
    }
}

static void unpack_run(struct input *input)
{
    if (mkdir(scratch_path("logs"), 0777) == 0) {
        scratch_write("manifest", MANIFEST, strlen(MANIFEST));
        REQUIRE(symlink(RELEASED_RUN "/modules", scratch_path("modules")) == 0);
    }
    struct unpacking run = {0};
    while (input->at < input->end) {
        const uint8_t *next = memmem(input->at, input->end - input->at, PIECE, strlen(PIECE));
        struct input piece = {input->at, next ?: input->end};
        input->at = next ? next + strlen(PIECE) : input->end;
        uint64_t letter = input_take(&piece, 1);
        if (letter == 'L')
            begin_log(&run, piece);
        else if (letter == 'S' && run.log.count)
            add_stream(&run, piece);
        else if (letter == 'P' && run.log.count)
            damage(run.log, piece);
    }
    end_log(&run);
    while (unlink(scratch_path(log_name(run.log_count))) == 0)
        run.log_count++;
}

static struct trace *read_run(enum path_view view)
{
    return trace_read(scratch_path(""), &(struct trace_options){.threads = 1, .path_view = view});
}

static const struct profile *profile_of(enum path_view view, const struct excerpt *excerpt)
{
    return analyse(read_run(view), excerpt, &gains_planner);
}

static const struct report_options all_metrics = {.metric = METRIC_NONE, .lines = true};

static void summary(FILE *out)
{
    report_summary(out, profile_of(PATHS_LOGICAL, NULL));
}

static void summary_of_window(FILE *out)
{
    report_summary(out, profile_of(PATHS_PHYSICAL, &(struct excerpt){1e-4, 0.05}));
}

static void trees(FILE *out)
{
    const struct profile *profile = profile_of(PATHS_LOGICAL, NULL);
    for (enum view_kind view = VIEW_TOP_DOWN; view <= VIEW_FLAT; view++)
        report_tree(out, profile, &(struct report_options){view, METRIC_NONE, .loops = true});
}

static void json(FILE *out)
{
    report_json(out, profile_of(PATHS_LOGICAL, NULL), &all_metrics);
}

static void events(FILE *out)
{
    struct trace *trace = read_run(PATHS_NOTES);
    clocks_align(trace);
    report_events(out, trace, true);
}

static void page(FILE *out)
{
    struct trace *trace = read_run(PATHS_LOGICAL);
    trace->wants_chronicle = true;
    struct page whole = page_of_profile(analyse(trace, NULL, &gains_planner));
    page_write("/dev/null", &whole, out);
}

static void profile_exports(FILE *out)
{
    const struct profile *profile = profile_of(PATHS_LOGICAL, NULL);
    report_tsv(out, profile, &all_metrics);
    for (const struct export_format *format = export_formats; format->name; format++) {
        enum metric metric = format->metrics == EXPORTS_ONE_METRIC ? METRIC_TIME : METRIC_NONE;
        if (format->print_profile)
            format->print_profile(out, profile, &(struct report_options){.metric = metric});
    }
}

static void trace_exports(FILE *out)
{
    (void)out;
    perfetto_write("/dev/null", clocks_align(read_run(PATHS_LOGICAL)), true);
    scratch_remove("export");
    otf2_write(scratch_path("export"), clocks_align(read_run(PATHS_LOGICAL)), true);
}

static void prediction(FILE *out)
{
    struct question question = {.has_ideal_network = true};
    struct planner planner = {prediction_plan, &question};
    prediction_print_json(out, analyse(read_run(PATHS_LOGICAL), NULL, &planner), &question);
}

static void difference(FILE *out)
{
    const struct profile *sides[] = {profile_of(PATHS_LOGICAL, &(struct excerpt){0, 0.01}),
                                     profile_of(PATHS_LOGICAL, NULL)};
    diff_print(out, diff_find(sides, (struct diff_options){.metrics = {METRIC_TIME, METRIC_TIME}}));
}

static const struct output {
    void (*print)(FILE *out);
    enum { ANY_BYTES, TEXT, JSON } form;
} outputs[] = {
    {summary, TEXT},
    {summary_of_window, TEXT},
    {trees, TEXT},
    {json, JSON},
    {events, ANY_BYTES},
    {page, TEXT},
    {profile_exports, ANY_BYTES},
    {trace_exports, ANY_BYTES},
    {prediction, JSON},
    {difference, TEXT},
};

static void close_stream(void *stream)
{
    fclose(stream);
}

static void show_run(void *input)
{
    static char *text;
    static size_t size;
    const struct output *output = &outputs[input_take(input, 1) % COUNT_OF(outputs)];
    unpack_run(input);
    free(text);
    FILE *out = open_memstream(&text, &size);
    heap_adopt(out, close_stream);
    output->print(out);
    fflush(out);
    if (output->form == JSON) {
        json_t *parsed = json_loadb(text, size, JSON_DECODE_INT_AS_REAL, NULL);
        REQUIRE(parsed);
        json_decref(parsed);
    }
    /* Nothing in a run may steer a terminal. */
    REQUIRE(output->form == ANY_BYTES || !memchr(text, '\033', size));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    report_prepare_json();
    fuzz_guarded(show_run, data, size);
    return 0;
}
