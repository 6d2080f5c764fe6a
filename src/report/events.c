/* A trace's events, one a line and one location after another. */
#include "report/digits.h"
#include "report/relay.h"
#include "report/view.h"
#include "report/words.h"

enum { PIECE_BYTES = 1 << 16 };

struct dump {
    FILE *out;
    packet text; /* that is yet to be written */
    const struct trace *trace;
    const struct process *process;
    const struct location *location;
    ticks origin;
    struct view view;
    TABLE(packet) paths;
};

static void start_line(struct dump *dump, ticks time, const char *kind)
{
    packet *text = &dump->text;
    append_seconds(text, (double)(time - dump->origin) / dump->trace->ticks_per_second);
    append_text(text, "\t");
    append_whole(text, dump->process->id);
    append_text(text, "\t");
    append_whole(text, dump->location - dump->process->threads.at);
    append_text(text, "\t");
    append_text(text, kind);
    append_text(text, "\t");
}

static void write_text(struct dump *dump)
{
    fwrite(dump->text.at, 1, dump->text.count, dump->out);
    dump->text.count = 0;
}

static void end_line(struct dump *dump)
{
    append_text(&dump->text, "\n");
    if (dump->text.count >= PIECE_BYTES)
        write_text(dump);
}

static void start_field(struct dump *dump, const char *name)
{
    if (LAST(dump->text) != '\t')
        append_text(&dump->text, " ");
    append_text(&dump->text, name);
    append_text(&dump->text, "=");
}

static void print_number(struct dump *dump, const char *name, uint64_t number)
{
    start_field(dump, name);
    append_whole(&dump->text, number);
}

/* NONE shows as -1. */
static void print_id(struct dump *dump, const char *name, uint32_t id)
{
    start_field(dump, name);
    if (id > INT32_MAX)
        append_text(&dump->text, "-");
    append_whole(&dump->text, id > INT32_MAX ? -id : id);
}

static void print_path(struct dump *dump, uint32_t path)
{
    packet *text = ENTRY(dump->paths, path, 0);
    if (!text->count)
        view_append_path(&dump->view, view_node(&dump->view, path), text);
    pack_bytes(&dump->text, text->at, text->count);
}

static void print_message(struct dump *dump, enum event_kind kind, uint32_t id)
{
    struct message_end end = dump->process->ends.at[id];
    print_number(dump, "message", id);
    if (end.channel != NO_CHANNEL) {
        const struct channel *channel = &dump->process->channels.values.at[end.channel];
        print_id(dump, channel->direction == SENDING ? "to" : "from", channel->peer);
        print_number(dump, "communicator", channel->communicator);
        print_number(dump, "tag", channel->tag);
    }
    if (kind == EVENT_SEND || kind == EVENT_SEND_REQUEST)
        print_number(dump, "bytes", widened(&dump->process->wide, end.bytes));
}

static void print_collective(struct dump *dump, const struct collective *collective)
{
    print_id(dump, "communicator", collective->communicator);
    if (collective->root != NONE)
        print_number(dump, "root", collective->root);
    print_number(dump, "sent", collective->bytes_sent);
    print_number(dump, "received", collective->bytes_received);
    if (collective->phase != COLLECTIVE_BLOCKS)
        print_number(dump, collective->phase == COLLECTIVE_STARTS ? "starts" : "finishes",
                     collective->request);
}

static void print_detail(struct dump *dump, ticks time, const struct detail *detail)
{
    /* What each field is called, if it is shown. */
    static const struct {
        const char *name, *id, *peer, *value;
    } kinds[] = {
        [DETAIL_VISITS] = {"visits", .value = "count"},
        [DETAIL_CANCELLED] = {"cancelled", .id = "message"},
        [DETAIL_TESTED] = {"tested", .id = "message"},
        [DETAIL_MISSED] = {"missed", .value = "count"},
        [DETAIL_COUNTER] = {.name = "counter"},
        [DETAIL_FORK] = {"fork", .value = "threads"},
        [DETAIL_JOIN] = {.name = "join"},
        [DETAIL_TEAM_BEGIN] = {"team_begin", .id = "team"},
        [DETAIL_TEAM_END] = {.name = "team_end"},
        [DETAIL_LOCK_ACQUIRE] = {"lock_acquire", "lock", .value = "order"},
        [DETAIL_LOCK_RELEASE] = {"lock_release", "lock", .value = "order"},
        [DETAIL_LOCK_TIMEOUT] = {"lock_timeout", .id = "lock"},
        [DETAIL_TASK_CREATE] = {"task_create", .value = "task"},
        [DETAIL_TASK_SWITCH] = {"task_switch", .value = "task"},
        [DETAIL_TASK_COMPLETE] = {"task_complete", .value = "task"},
        [DETAIL_IDLED] = {"idled", .value = "ns"},
        [DETAIL_THREAD_CREATE] = {"thread_create", .value = "thread"},
        [DETAIL_THREAD_BEGIN] = {"thread_begin", .value = "thread"},
        [DETAIL_THREAD_END] = {"thread_end", .value = "thread"},
        [DETAIL_THREAD_WAIT] = {"thread_wait", .value = "thread"},
        [DETAIL_READ] = {"read", .value = "bytes"},
        [DETAIL_WRITE] = {"write", .value = "bytes"},
        [DETAIL_SYNC] = {.name = "sync"},
        [DETAIL_PUT] = {"put", "window", "target", "bytes"},
        [DETAIL_GET] = {"get", "window", "target", "bytes"},
        [DETAIL_TRANSFER_END] = {"transfer_end", .id = "window"},
        [DETAIL_GROUP_SYNC] = {"group_sync", "window", .peer = "group"},
        [DETAIL_WINDOW_BEGIN] = {.name = "window_collective_begin"},
        [DETAIL_WINDOW_END] = {"window_collective_end", .id = "window"},
        [DETAIL_WINDOW_LOCK] = {"window_lock", "window", .peer = "target"},
        [DETAIL_WINDOW_UNLOCK] = {"window_unlock", "window", .peer = "target"},
    };
    const typeof(*kinds) *kind = &kinds[detail->kind];
    if (!kind->name)
        return;
    start_line(dump, time, kind->name);
    if (kind->id)
        print_id(dump, kind->id, detail->id);
    if (kind->peer)
        print_id(dump, kind->peer, detail->peer);
    if (kind->value)
        print_number(dump, kind->value, detail->value);
    if (detail_is_io(detail->kind)) {
        start_field(dump, "file");
        append_escaped(&dump->text, dump->process->files.texts.at[detail->id]);
    }
    if (detail->kind == DETAIL_COUNTER) {
        char reading[32];
        snprintf(reading, sizeof reading, "=%.16g", detail->reading);
        append_escaped(&dump->text, dump->trace->counters.at[detail->id].name);
        append_text(&dump->text, reading);
    }
    end_line(dump);
}

static void print_event(struct dump *dump, uint32_t event)
{
    static const char *const names[] = {"enter",
                                        "leave",
                                        "send",
                                        "send_request",
                                        "send_complete",
                                        "receive",
                                        "receive_request",
                                        "receive_complete",
                                        "probe",
                                        "collective_begin",
                                        "collective_end",
                                        "sample"};
    const struct location *location = dump->location;
    enum event_kind kind = event_kind(location, event);
    uint32_t reference = event_reference(location, event);
    if (kind == EVENT_DETAIL)
        print_detail(dump, event_time(location, event), &location->details.at[reference]);
    if (kind >= COUNT_OF(names) || event_is_missed(location, event))
        return;
    start_line(dump, event_time(location, event), names[kind]);
    if (kind == EVENT_ENTER || kind == EVENT_LEAVE)
        print_path(dump, kind == EVENT_ENTER ? event_path(location, event) : reference);
    else if (kind == EVENT_SAMPLE)
        print_path(dump, location->samples.at[reference].path);
    else if (kind == EVENT_COLLECTIVE_END)
        print_collective(dump, &location->collectives.at[reference]);
    else if (kind != EVENT_COLLECTIVE_BEGIN)
        print_message(dump, kind, reference);
    end_line(dump);
}

static ticks find_origin(const struct trace *trace)
{
    packet *begins = NEW(packet, trace->processes.count);
    EACH (process, trace->processes)
        EACH (location, process->threads)
            if (location->events.count)
                pack_signed(&begins[process->id], location->begin);
    workers_share(trace, begins, TO_ALL);
    ticks origin = INT64_MAX;
    for (size_t process = 0; process < trace->processes.count; process++)
        for (struct unpacker in = unpacker_of(&begins[process]); unpack_more(&in);)
            origin = smaller(origin, unpack_signed(&in));
    packets_free(begins, trace->processes.count);
    return origin;
}

static void print_events(FILE *out, void *context)
{
    struct dump *dump = context;
    dump->out = out;
    EACH (process, dump->trace->processes)
        EACH (location, process->threads) {
            if (!location->events.count)
                continue;
            dump->process = process;
            dump->location = location;
            start_line(dump, location->begin, "begin");
            end_line(dump);
            for (uint32_t event = 0; event < location->events.count; event++)
                print_event(dump, event);
            start_line(dump, location->end, "end");
            end_line(dump);
            write_text(dump);
        }
}

void report_events(FILE *out, const struct trace *trace, bool lines)
{
    struct dump dump = {.trace = trace, .origin = find_origin(trace)};
    view_start(&dump.view, &trace->tree, VIEW_TOP_DOWN, lines);
    if (workers_leads(trace))
        fputs("time\trank\tthread\tevent\tdetails\n", out);
    relay_in_turn(trace, out, print_events, &dump);
}
