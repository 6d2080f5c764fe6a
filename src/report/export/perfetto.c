/* Perfetto's protobuf trace. Each location is a sequence of packets with a track for its calls and
 * messages, and under that one for its sampled stacks and one for each counter. */
#include "base/whole_file.h"
#include "report/export/export.h"
#include "report/export/protobuf.h"
#include "report/export/roster.h"
#include "report/relay.h"
#include "report/view.h"

#include <math.h>

/* The numbers of the fields, a message a line. */
/* clang-format off */
enum { TRACE_PACKET = 1 };
enum { PACKET_TIME = 8, PACKET_SEQUENCE = 10, PACKET_EVENT, PACKET_INTERNED, PACKET_FLAGS,
       PACKET_DEFAULTS = 59, PACKET_TRACK, PACKET_SAMPLE = 66 };
enum { DEFAULTS_OF_EVENTS = 11 };
enum { TRACK_ID = 1, TRACK_NAME, TRACK_PROCESS, TRACK_THREAD, TRACK_PARENT, TRACK_COUNTER = 8 };
enum { OWNER_PID = 1, THREAD_TID, THREAD_NAME = 5, PROCESS_NAME, PROCESS_LABEL = 8 };
enum { COUNTER_UNIT_NAME = 6 };
enum { ITEM_ANNOTATION = 4, ITEM_TYPE = 9, ITEM_NAME, ITEM_TRACK, ITEM_READING = 44,
       ITEM_FLOW = 47, ITEM_FLOW_END };
enum { ANNOTATION_NAME = 1, ANNOTATION_NUMBER = 3, ANNOTATION_TEXT = 17 };
enum { INTERNED_NAME = 2, INTERNED_KEY, INTERNED_FUNCTION = 5, INTERNED_FRAME, INTERNED_STACK,
       INTERNED_MODULE = 17, INTERNED_MAPPING = 19, INTERNED_TEXT = 29 };
enum { INTERNED_ID = 1, INTERNED_VALUE, FRAME_MAPPING, FRAME_OFFSET, MAPPING_PATH = 7 };
enum { SAMPLE_PID = 2, SAMPLE_TID, SAMPLE_STACK };
/* clang-format on */

enum item_type { SLICE_BEGIN = 1, SLICE_END, INSTANT, READING };
enum { STATE_CLEARED = 1, NEEDS_STATE = 2 };
enum { PIECE_BYTES = 1 << 18 };

/* Interned on every sequence, both as names of events and as keys. Labels follow them. */
enum word { SEND = 1, RECEIVE, PEER, TAG, BYTES, CALLED_FROM, VISITS, FIRST_LABEL };
static const char *const words[FIRST_LABEL] = {NULL,  "send",  "receive",     "peer",
                                               "tag", "bytes", "called from", "visits"};

enum track_kind { OF_CALLS = 1, OF_PROCESS, OF_STACKS, OF_FIRST_COUNTER };

struct perfetto {
    const struct matching *matching;
    struct trace *trace;
    struct roster roster;
    struct view view;
    FILE *out;
    packet bytes;
    double tick_ns;
    uint32_t *names; /* by path: the id of its name, on the sequence that named_on has */
    uint32_t *named_on;

    /* Of the location that is being written. */
    const struct process *process;
    const struct location *location;
    uint32_t sequence; /* its number plus 1, which is also its thread's id */
    struct map interned;
    sum_table totals; /* by counter */
    bool has_stacks;
    uint32_t stack; /* the node whose frames are open on the track of stacks */
    ticks stack_end, stack_cpu;
    id_array chain;
};

static uint64_t track_id(const struct perfetto *writer, uint32_t kind)
{
    return pair(kind, writer->sequence);
}

static uint32_t process_id(const struct perfetto *writer)
{
    return writer->roster.processes[writer->process->id].first + 1;
}

static inline uint64_t nanoseconds(const struct perfetto *writer, ticks time)
{
    return llrint((double)(time - writer->roster.period.begin) * writer->tick_ns);
}

/* A packet, and the one message in it. */
struct nest {
    size_t outer, inner;
};

static inline struct nest open_packet(struct perfetto *writer, unsigned field)
{
    packet *out = &writer->bytes;
    size_t outer = field_open(out, TRACE_PACKET);
    field_number(out, PACKET_SEQUENCE, writer->sequence + 1); /* 1 is the tracing service's */
    field_number(out, PACKET_FLAGS, field == PACKET_DEFAULTS ? STATE_CLEARED : NEEDS_STATE);
    return (struct nest){outer, field_open(out, field)};
}

static inline void close_packet(struct perfetto *writer, struct nest nest)
{
    field_close(&writer->bytes, nest.inner);
    field_close(&writer->bytes, nest.outer);
}

static inline void close_timed(struct perfetto *writer, struct nest nest, ticks time)
{
    field_close(&writer->bytes, nest.inner);
    field_number(&writer->bytes, PACKET_TIME, nanoseconds(writer, time));
    field_close(&writer->bytes, nest.outer);
}

static inline struct nest open_item(struct perfetto *writer, enum item_type type)
{
    struct nest nest = open_packet(writer, PACKET_EVENT);
    field_number(&writer->bytes, ITEM_TYPE, type);
    return nest;
}

static void add_text(struct perfetto *writer, unsigned field, const char *text)
{
    char *clean = export_text(text);
    field_text(&writer->bytes, field, clean);
    heap_free(clean);
}

static bool is_new(struct perfetto *writer, unsigned table, uint64_t id)
{
    size_t count = writer->interned.keys.count;
    return map_intern(&writer->interned, table, id) == count;
}

/* Returns what close_entry needs beside `nest`. */
static size_t open_entry(struct perfetto *writer, struct nest *nest, unsigned table, uint64_t id)
{
    *nest = open_packet(writer, PACKET_INTERNED);
    size_t entry = field_open(&writer->bytes, table);
    field_number(&writer->bytes, INTERNED_ID, id);
    return entry;
}

static void close_entry(struct perfetto *writer, struct nest nest, size_t entry)
{
    field_close(&writer->bytes, entry);
    close_packet(writer, nest);
}

static void define_text(struct perfetto *writer, unsigned table, uint64_t id, const char *text)
{
    struct nest nest;
    size_t entry = open_entry(writer, &nest, table, id);
    add_text(writer, INTERNED_VALUE, text);
    close_entry(writer, nest, entry);
}

static uint32_t intern_label(struct perfetto *writer, unsigned table, uint32_t label)
{
    if (is_new(writer, table, label))
        define_text(writer, table, FIRST_LABEL + label, writer->view.labels.at[label].text);
    return FIRST_LABEL + label;
}

static uint32_t intern_callers(struct perfetto *writer, uint32_t path)
{
    if (is_new(writer, INTERNED_TEXT, path)) {
        packet text = {0};
        view_append_path(&writer->view, view_node(&writer->view, path), &text);
        pack_text(&text, "");
        define_text(writer, INTERNED_TEXT, path, (const char *)text.at);
        RELEASE(text);
    }
    return path;
}

static uint32_t intern_mapping(struct perfetto *writer, uint32_t module)
{
    if (is_new(writer, INTERNED_MAPPING, module)) {
        const char *path = call_tree_text(&writer->trace->tree, module);
        define_text(writer, INTERNED_MODULE, module + 1, path + (*path == '/'));
        struct nest nest;
        size_t entry = open_entry(writer, &nest, INTERNED_MAPPING, module + 1);
        field_number(&writer->bytes, MAPPING_PATH, module + 1);
        close_entry(writer, nest, entry);
    }
    return module + 1;
}

static uint64_t intern_frame(struct perfetto *writer, uint32_t path)
{
    uint32_t module = writer->trace->tree.paths.at[path].frame.module;
    uint32_t name = intern_label(writer, INTERNED_FUNCTION, view_label(&writer->view, path));
    bool is_first = is_new(writer, INTERNED_FRAME, pair(module, name));
    uint32_t id = map_find(&writer->interned, INTERNED_FRAME, pair(module, name)) + 1;
    if (is_first) {
        uint32_t mapping = intern_mapping(writer, module);
        struct nest nest;
        size_t entry = open_entry(writer, &nest, INTERNED_FRAME, id);
        field_number(&writer->bytes, INTERNED_VALUE, name);
        field_number(&writer->bytes, FRAME_MAPPING, mapping);
        field_number(&writer->bytes, FRAME_OFFSET, name); /* frames are told apart by it */
        close_entry(writer, nest, entry);
    }
    return id;
}

static uint32_t intern_stack(struct perfetto *writer, uint32_t path)
{
    if (!is_new(writer, INTERNED_STACK, path))
        return path + 1;
    for (uint32_t up = path; up != PATH_ROOT; up = writer->trace->tree.paths.at[up].parent) {
        uint32_t frame = intern_frame(writer, up);
        PUSH(writer->chain, frame);
    }
    struct nest nest;
    size_t entry = open_entry(writer, &nest, INTERNED_STACK, path + 1);
    while (writer->chain.count)
        field_number(&writer->bytes, INTERNED_VALUE, writer->chain.at[--writer->chain.count]);
    close_entry(writer, nest, entry);
    return path + 1;
}

static inline void annotate(struct perfetto *writer, enum word key, unsigned field, uint64_t value)
{
    size_t annotation = field_open(&writer->bytes, ITEM_ANNOTATION);
    field_number(&writer->bytes, ANNOTATION_NAME, key);
    field_number(&writer->bytes, field, value);
    field_close(&writer->bytes, annotation);
}

static struct nest open_track(struct perfetto *writer, uint32_t kind)
{
    struct nest nest = open_packet(writer, PACKET_TRACK);
    field_number(&writer->bytes, TRACK_ID, track_id(writer, kind));
    return nest;
}

static struct nest open_child_track(struct perfetto *writer, uint32_t kind, const char *name)
{
    struct nest nest = open_track(writer, kind);
    field_number(&writer->bytes, TRACK_PARENT, track_id(writer, OF_CALLS));
    add_text(writer, TRACK_NAME, name);
    return nest;
}

static void define_process(struct perfetto *writer)
{
    struct nest nest = open_track(writer, OF_PROCESS);
    size_t process = field_open(&writer->bytes, TRACK_PROCESS);
    field_number(&writer->bytes, OWNER_PID, process_id(writer));
    add_text(writer, PROCESS_NAME, export_process_name(writer->trace, writer->process->id));
    if (*writer->process->host)
        add_text(writer, PROCESS_LABEL, writer->process->host);
    field_close(&writer->bytes, process);
    close_packet(writer, nest);
}

static void start_sequence(struct perfetto *writer)
{
    packet *out = &writer->bytes;
    struct nest nest = open_packet(writer, PACKET_DEFAULTS);
    size_t defaults = field_open(out, DEFAULTS_OF_EVENTS);
    field_number(out, ITEM_TRACK, track_id(writer, OF_CALLS));
    field_close(out, defaults);
    close_packet(writer, nest);
    if (writer->location == writer->process->threads.at)
        define_process(writer);

    nest = open_track(writer, OF_CALLS);
    size_t thread = field_open(out, TRACK_THREAD);
    field_number(out, OWNER_PID, process_id(writer));
    field_number(out, THREAD_TID, writer->sequence);
    add_text(writer, THREAD_NAME, writer->roster.locations.at[writer->sequence - 1].name);
    field_close(out, thread);
    close_packet(writer, nest);
    for (int word = SEND; word < FIRST_LABEL; word++)
        define_text(writer, word < PEER ? INTERNED_NAME : INTERNED_KEY, word, words[word]);
}

static void add_enter(struct perfetto *writer, uint32_t event)
{
    const struct location *location = writer->location;
    uint32_t path = event_path(location, event), parent = writer->trace->tree.paths.at[path].parent;
    bool tells_callers = parent != PATH_ROOT && (location->is_sampled || location->names_contexts);
    if (writer->named_on[path] != writer->sequence) {
        writer->named_on[path] = writer->sequence;
        writer->names[path] = intern_label(writer, INTERNED_NAME, view_label(&writer->view, path));
        if (tells_callers)
            intern_callers(writer, parent);
    }
    struct nest nest = open_item(writer, SLICE_BEGIN);
    field_number(&writer->bytes, ITEM_NAME, writer->names[path]);
    if (tells_callers)
        annotate(writer, CALLED_FROM, ANNOTATION_TEXT, parent);
    const struct detail *visits = event_detail(location, event + 1, DETAIL_VISITS);
    if (visits)
        annotate(writer, VISITS, ANNOTATION_NUMBER, visits->value);
    close_timed(writer, nest, event_time(location, event));
}

/* A flow is known by its send. Of two events at one time either may be read first, so there the
 * receive does not end the flow. */
static void add_message(struct perfetto *writer, uint32_t event, enum word word)
{
    const struct process *process = writer->process;
    uint32_t id = event_reference(writer->location, event);
    struct message_end end = process->ends.at[id];
    if (end.channel == NO_CHANNEL)
        return;
    const struct channel *channel = &process->channels.values.at[end.channel];
    ticks time = event_time(writer->location, event);
    struct far_end far = {.bytes = widened(&process->wide, end.bytes)};
    bool is_matched = matching_far_end(writer->matching, process, id, &far);
    struct nest nest = open_item(writer, INSTANT);
    field_number(&writer->bytes, ITEM_NAME, word);
    if (channel->peer != NONE)
        annotate(writer, PEER, ANNOTATION_NUMBER, channel->peer);
    annotate(writer, TAG, ANNOTATION_NUMBER, channel->tag);
    if (is_matched || word == SEND)
        annotate(writer, BYTES, ANNOTATION_NUMBER, far.bytes);
    if (is_matched && word == SEND) {
        field_eight_bytes(&writer->bytes, ITEM_FLOW, &(uint64_t){pair(writer->sequence, event)});
    } else if (is_matched &&
               (!writer->trace->is_excerpt || far.time > writer->trace->excerpt.begin)) {
        uint32_t sender = writer->roster.processes[far.place.process].first + far.place.thread + 1;
        bool is_later = nanoseconds(writer, time) > nanoseconds(writer, far.time);
        field_eight_bytes(&writer->bytes, is_later ? ITEM_FLOW_END : ITEM_FLOW,
                          &(uint64_t){pair(sender, far.place.event)});
    }
    close_timed(writer, nest, time);
}

/* Ends and begins frames until those of `goal` are open. */
static void move_stack(struct perfetto *writer, uint32_t goal, ticks time)
{
    const struct view_node *nodes = writer->view.nodes.values.at;
    for (uint32_t from = writer->stack, to = goal; from != to;) {
        if (to > from) {
            PUSH(writer->chain, nodes[to].label);
            to = nodes[to].parent;
            continue;
        }
        struct nest nest = open_item(writer, SLICE_END);
        field_number(&writer->bytes, ITEM_TRACK, track_id(writer, OF_STACKS));
        close_timed(writer, nest, time);
        from = nodes[from].parent;
    }
    while (writer->chain.count) {
        uint32_t name =
            intern_label(writer, INTERNED_NAME, writer->chain.at[--writer->chain.count]);
        struct nest nest = open_item(writer, SLICE_BEGIN);
        field_number(&writer->bytes, ITEM_TRACK, track_id(writer, OF_STACKS));
        field_number(&writer->bytes, ITEM_NAME, name);
        close_timed(writer, nest, time);
    }
    writer->stack = goal;
}

/* A sample stands for the time since the one before, unless the thread was mostly off the CPU. */
static void add_sample(struct perfetto *writer, const struct sample *sample, ticks time)
{
    uint32_t stack = intern_stack(writer, sample->path);
    struct nest nest = open_packet(writer, PACKET_SAMPLE);
    field_number(&writer->bytes, SAMPLE_PID, process_id(writer));
    field_number(&writer->bytes, SAMPLE_TID, writer->sequence);
    field_number(&writer->bytes, SAMPLE_STACK, stack);
    close_timed(writer, nest, time);

    if (!writer->has_stacks)
        close_packet(writer, open_child_track(writer, OF_STACKS, "sampled stacks"));
    writer->has_stacks = true;
    ticks begin = writer->stack_end, cpu = larger(0, sample->cpu - writer->stack_cpu);
    if (writer->location->is_sampled && cpu < (time - begin) / 2) {
        move_stack(writer, 0, begin);
        begin = time - cpu;
    }
    move_stack(writer, view_node(&writer->view, sample->path), begin);
    writer->stack_end = time;
    writer->stack_cpu = sample->cpu;
}

static void add_reading(struct perfetto *writer, uint32_t event)
{
    const struct detail *detail = event_detail(writer->location, event, DETAIL_COUNTER);
    if (!detail || (detail->flag == READING_HAS_PATH && !detail->operation))
        return;
    const struct counter *counter = &writer->trace->counters.at[detail->id];
    uint32_t kind = OF_FIRST_COUNTER + detail->id;
    if (map_find(&writer->totals.map, detail->id, 0) == NONE) {
        struct nest nest = open_child_track(writer, kind, counter->name);
        size_t description = field_open(&writer->bytes, TRACK_COUNTER);
        add_text(writer, COUNTER_UNIT_NAME, counter->unit);
        field_close(&writer->bytes, description);
        close_packet(writer, nest);
    }
    double *value = ENTRY(writer->totals, detail->id, 0);
    *value = detail->reading + (counter->kind == COUNTER_INCREMENT ? *value : 0);
    struct nest nest = open_item(writer, READING);
    field_number(&writer->bytes, ITEM_TRACK, track_id(writer, kind));
    field_eight_bytes(&writer->bytes, ITEM_READING, value);
    close_timed(writer, nest, event_time(writer->location, event));
}

static void add_shown(struct perfetto *writer, uint32_t event, enum event_kind kind)
{
    const struct location *location = writer->location;
    if (kind == EVENT_SEND || kind == EVENT_SEND_REQUEST)
        add_message(writer, event, SEND);
    else if (event_is_arrival(kind))
        add_message(writer, event, RECEIVE);
    else if (kind == EVENT_SAMPLE)
        add_sample(writer, &location->samples.at[event_reference(location, event)],
                   event_time(location, event));
    else if (kind == EVENT_DETAIL)
        add_reading(writer, event);
}

static void flush(struct perfetto *writer)
{
    fwrite(writer->bytes.at, 1, writer->bytes.count, writer->out);
    writer->bytes.count = 0;
}

static void add_location(struct perfetto *writer)
{
    const struct location *location = writer->location;
    writer->stack_end = location->begin;
    writer->stack_cpu = 0;
    writer->has_stacks = false;
    start_sequence(writer);
    for (uint32_t event = 0; event < location->events.count; event++) {
        enum event_kind kind = event_kind(location, event);
        if (kind == EVENT_ENTER && call_is_hidden(location, event))
            event = event_leave(location, event);
        else if (kind == EVENT_ENTER)
            add_enter(writer, event);
        else if (kind == EVENT_LEAVE)
            close_timed(writer, open_item(writer, SLICE_END), event_time(location, event));
        else if (event_is_shown(location, event))
            add_shown(writer, event, kind);
        if (writer->bytes.count >= PIECE_BYTES)
            flush(writer);
    }
    move_stack(writer, 0, writer->stack_end);
    flush(writer);
    map_release(&writer->interned);
    TABLE_RELEASE(writer->totals);
}

static void print_own(FILE *out, void *context)
{
    struct perfetto *writer = context;
    writer->out = out;
    EACH (process, writer->trace->processes)
        EACH (location, process->threads) {
            writer->process = process;
            writer->location = location;
            writer->sequence =
                writer->roster.processes[process->id].first + (location - process->threads.at) + 1;
            add_location(writer);
            writer->trace->meter->done++;
        }
}

static void print_all(FILE *out, void *context)
{
    relay_in_turn(((struct perfetto *)context)->trace, out, print_own, context);
}

void perfetto_write(const char *path, const struct matching *matching, bool lines)
{
    struct trace *trace = matching->trace;
    struct perfetto writer = {matching,
                              trace,
                              roster_gather(trace),
                              .tick_ns = 1e9 / trace->ticks_per_second,
                              .names = NEW(uint32_t, trace->tree.paths.count),
                              .named_on = NEW(uint32_t, trace->tree.paths.count)};
    if (trace->is_excerpt)
        writer.roster.period = trace->whole;
    trace_stage(trace, "writing events", writer.roster.locations.count);
    view_start(&writer.view, &trace->tree, VIEW_TOP_DOWN, lines);
    if (workers_leads(trace))
        whole_file_write(path, print_all, &writer);
    else
        print_all(NULL, &writer);
}
