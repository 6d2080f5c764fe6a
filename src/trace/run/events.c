/* Turns the records of one process into events, on raw paths. */
#include "trace/run/reader.h"

/* A thread that was killed gives no last reading of its CPU clock. After this long without a sample
 * it cannot have been running. */
static const ticks longest_sampling_period_ns = 10000000;

struct request {
    uint32_t end;
    bool is_started;
    enum direction direction;
    uint32_t communicator, peer, tag;
};

/* The completion of a request that a thread of a later stream started. */
struct early_completion {
    uint32_t thread, event, request;
};

struct reading {
    struct run *run;
    struct process *process;
    struct run_process *source;
    struct map threads; /* image and number; every image's first thread is thread 0 */

    const struct image *image;
    TABLE(struct request) requests;
    ARRAY(struct early_completion) early;

    id_array paths, sites; /* raw paths, by the stream's numbers */

    struct location *location; /* NULL between threads */
    ticks cpu_origin, last_reading;

    bool in_call;
    uint32_t call_path;
    ticks enter;
    ARRAY(struct log_record) held; /* what lies in the open call */
};

static uint32_t raw_path(struct reading *reading, uint32_t parent, uint32_t module,
                         uint64_t address)
{
    return map_intern(&reading->source->raw_paths, pair(parent, module), address);
}

static void add_sample(struct reading *reading, const struct log_record *record)
{
    struct location *location = reading->location;
    uint32_t path = record->sample.path;
    path = path != LOG_NONE ? reading->paths.at[path] : reading->call_path;
    location->cpu = larger(location->cpu, record->sample.cpu_ns - reading->cpu_origin);
    reading->last_reading = record->time_ns;
    location_add(location, record->time_ns, EVENT_SAMPLE, location->samples.count);
    PUSH(location->samples, (struct sample){path, location->cpu});
}

static uint32_t channel_of(struct reading *reading, enum direction direction, uint32_t communicator,
                           uint32_t peer, uint32_t tag)
{
    if (communicator != LOG_NONE)
        communicator = reading->image->communicators[communicator];
    if (communicator == NONE || peer == LOG_NONE || tag == LOG_NONE)
        return NO_CHANNEL;
    return process_add_channel(reading->run->trace, reading->process, direction, communicator, peer,
                               tag);
}

static struct request *request_of(struct reading *reading, uint64_t number)
{
    size_t known = reading->requests.values.count;
    struct request *request = ENTRY(reading->requests, number, 0);
    if (reading->requests.values.count > known) {
        *request = (struct request){
            reading->process->ends.count, false, RECEIVING, LOG_NONE, LOG_NONE, LOG_NONE};
        PUSH(reading->process->ends, (struct message_end){.channel = NO_CHANNEL});
    }
    return request;
}

/* A wildcard on one side of a request is resolved by the other. */
static void learn_source(struct request *request, const struct log_record *record)
{
    if (request->peer == LOG_NONE)
        request->peer = record->message.peer;
    if (request->tag == LOG_NONE)
        request->tag = record->message.tag;
}

static void add_request(struct reading *reading, const struct log_record *record, ticks time)
{
    struct request *request = request_of(reading, record->message.request);
    if (request->is_started)
        return;
    bool sends = record->kind == LOG_SEND;
    request->is_started = true;
    request->direction = sends ? SENDING : RECEIVING;
    request->communicator = record->message.communicator;
    learn_source(request, record);
    if (sends)
        reading->process->ends.at[request->end].bytes =
            narrow(&reading->process->wide, record->message.bytes);
    location_add(reading->location, time, sends ? EVENT_SEND_REQUEST : EVENT_RECEIVE_REQUEST,
                 request->end);
}

static void add_completion(struct reading *reading, const struct log_record *record, ticks time)
{
    struct location *location = reading->location;
    struct request *request = request_of(reading, record->message.request);
    struct message_end *end = &reading->process->ends.at[request->end];
    if (record->kind == LOG_CANCELLED) {
        end->flags |= END_CANCELLED;
        location_add_detail(location, time, (struct detail){DETAIL_CANCELLED, .id = request->end});
        return;
    }
    learn_source(request, record);
    if (!request->is_started)
        PUSH(reading->early, (struct early_completion){location - reading->process->threads.at,
                                                       location->events.count,
                                                       request - reading->requests.values.at});
    location_add(location, time,
                 request->direction == SENDING ? EVENT_SEND_COMPLETE : EVENT_RECEIVE_COMPLETE,
                 request->end);
}

static void add_blocking(struct reading *reading, const struct log_record *record, ticks time,
                         enum event_kind kind)
{
    struct process *process = reading->process;
    struct message_end end = {
        .channel =
            channel_of(reading, kind == EVENT_SEND ? SENDING : RECEIVING,
                       record->message.communicator, record->message.peer, record->message.tag),
        .flags = kind == EVENT_PROBE ? END_PROBE : 0,
        .bytes = kind == EVENT_SEND ? narrow(&process->wide, record->message.bytes) : 0};
    location_add(reading->location, time, kind, process->ends.count);
    PUSH(process->ends, end);
}

/* Operations have no time of their own. What starts does so at the enter. */
static void add_start(struct reading *reading, const struct log_record *record, ticks time)
{
    if (record->kind == LOG_SEND && record->message.request == LOG_NO_REQUEST)
        add_blocking(reading, record, time, EVENT_SEND);
    else if (record->kind == LOG_SEND || record->kind == LOG_RECEIVE_POST)
        add_request(reading, record, time);
    else if (record->kind == LOG_COLLECTIVE)
        location_add(reading->location, time, EVENT_COLLECTIVE_BEGIN, 0);
}

/* And what finishes does so at the leave. */
static void add_finish(struct reading *reading, const struct log_record *record, ticks time)
{
    struct location *location = reading->location;
    if (record->kind == LOG_RECEIVE || record->kind == LOG_PROBE) {
        add_blocking(reading, record, time,
                     record->kind == LOG_PROBE ? EVENT_PROBE : EVENT_RECEIVE);
    } else if (record->kind == LOG_COMPLETE || record->kind == LOG_CANCELLED) {
        add_completion(reading, record, time);
    } else if (record->kind == LOG_COLLECTIVE) {
        uint32_t local = record->collective.communicator;
        location_add(location, time, EVENT_COLLECTIVE_END, location->collectives.count);
        PUSH(location->collectives,
             (struct collective){local == LOG_NONE ? NONE : reading->image->communicators[local],
                                 record->collective.root, record->collective.bytes_sent,
                                 record->collective.bytes_received});
    }
}

static void add_enter(struct location *location, ticks time)
{
    location_add(location, time, EVENT_BURST, 0);
    location_enter(location, time);
}

/* A run of polls holds the computation between them too. From each sample to the next it becomes a
 * call, with the polls' share of the time, and then a burst. */
static void add_polls(struct reading *reading, const struct log_record *polls, ticks leave)
{
    struct location *location = reading->location;
    double share = (double)polls->polls.inside_ns / (double)larger(1, leave - reading->enter);
    uint64_t count = polls->polls.count;
    const struct log_record *opening = NULL;
    ticks from = reading->enter;
    for (size_t i = 0; i <= reading->held.count; i++) {
        const struct log_record *sample = i < reading->held.count ? &reading->held.at[i] : NULL;
        if (sample && sample->kind != LOG_SAMPLE)
            continue;
        ticks to = sample ? (ticks)sample->time_ns : leave;
        add_enter(location, from);
        location_add_detail(location, from, (struct detail){DETAIL_VISITS, .value = count});
        if (opening)
            add_sample(reading, opening);
        location_leave(location, share < 1 ? from + (ticks)(share * (double)(to - from)) : to,
                       reading->call_path);
        opening = sample && sample->sample.path == LOG_NONE ? sample : NULL;
        if (sample && !opening)
            add_sample(reading, sample);
        count = 0;
        from = to;
    }
}

static void close_call(struct reading *reading, ticks leave)
{
    const struct log_record *polls = NULL;
    EACH (record, reading->held)
        if (record->kind == LOG_POLLS)
            polls = record;
    if (polls) {
        add_polls(reading, polls, leave);
    } else {
        add_enter(reading->location, reading->enter);
        EACH (record, reading->held)
            add_start(reading, record, reading->enter);
        EACH (record, reading->held)
            if (record->kind == LOG_SAMPLE)
                add_sample(reading, record);
        EACH (record, reading->held)
            add_finish(reading, record, leave);
        location_leave(reading->location, leave, reading->call_path);
    }
    reading->held.count = 0;
    reading->in_call = false;
}

static void end_thread(struct reading *reading, ticks time)
{
    if (reading->in_call)
        close_call(reading, time);
    location_add(reading->location, time, EVENT_BURST, 0);
    reading->location = NULL;
}

static void end_thread_unseen(struct reading *reading)
{
    if (!reading->location)
        return;
    ticks time = reading->image->facts->end_ns;
    ticks unseen = larger(0, time - reading->last_reading);
    reading->location->cpu += smaller(unseen, longest_sampling_period_ns);
    end_thread(reading, time);
}

static void begin_thread(struct reading *reading, const struct log_record *record)
{
    end_thread_unseen(reading);
    uint32_t number = record->thread.number;
    uint32_t image = number ? reading->image - reading->source->images : 0;
    uint32_t thread = map_intern(&reading->threads, pair(image, number), 0);
    if (thread == reading->process->threads.count)
        PUSH(reading->process->threads, (struct location){.is_sampled = true});
    reading->location = &reading->process->threads.at[thread];
    reading->cpu_origin = record->thread.cpu_ns - reading->location->cpu;
    reading->last_reading = record->time_ns;
    reading->call_path = LOG_PATH_PARTIAL;
    location_add(reading->location, record->time_ns, EVENT_BURST, 0);
}

static void take_timed(struct reading *reading, const struct log_record *record)
{
    if (record->kind == LOG_THREAD_END) {
        reading->location->cpu =
            larger(reading->location->cpu, record->thread.cpu_ns - reading->cpu_origin);
        end_thread(reading, record->time_ns);
    } else if (record->kind == LOG_ENTER || record->kind == LOG_LEAVE) {
        if (reading->in_call)
            close_call(reading, record->time_ns);
        if (record->kind == LOG_ENTER) {
            reading->in_call = true;
            reading->call_path = reading->sites.at[record->enter.site];
            reading->enter = record->time_ns;
        }
    } else if (reading->in_call) {
        PUSH(reading->held, *record);
    } else if (record->kind == LOG_SAMPLE) {
        add_sample(reading, record);
    }
}

static void take(struct reading *reading, const struct log_record *record)
{
    if (record->kind == LOG_PATH) {
        uint32_t module = record->path.module;
        uint32_t path = raw_path(reading, reading->paths.at[record->path.parent],
                                 module == LOG_NONE ? NONE : reading->image->modules[module],
                                 record->path.address);
        PUSH(reading->paths, path);
    } else if (record->kind == LOG_SITE) {
        const char *name = reading->image->facts->calls[record->site.call].name;
        PUSH(reading->sites, raw_path(reading, reading->paths.at[record->site.path], RAW_CALL,
                                      strings_intern(&reading->source->call_names, name)));
    } else if (record->kind == LOG_THREAD_BEGIN) {
        begin_thread(reading, record);
    } else if (reading->location) {
        take_timed(reading, record);
    }
}

struct stream_reading {
    struct reading *reading;
    struct log_stream *stream;
};

static void take_all(void *context)
{
    struct stream_reading *work = context;
    for (struct log_record record; log_stream_next(work->stream, &record);)
        take(work->reading, &record);
    end_thread_unseen(work->reading);
}

/* Returns whether the stream was whole. */
static bool read_stream(struct reading *reading, uint32_t index)
{
    reading->paths.count = reading->sites.count = 0;
    PUSH(reading->paths, LOG_PATH_ROOT);
    PUSH(reading->paths, LOG_PATH_PARTIAL);
    struct error error;
    struct stream_reading work = {reading, log_stream_open(reading->image->log, index, &error)};
    if (!work.stream)
        fail("%s", error.text);
    bool done = heap_guard(heap_current(), take_all, &work, &error);
    bool whole = !log_stream_damaged(work.stream);
    log_stream_close(work.stream);
    if (!done)
        fail("%s: %s", reading->image->path, error.text);
    return whole;
}

static void resolve_requests(struct reading *reading)
{
    struct process *process = reading->process;
    EACH (request, reading->requests.values)
        if (request->is_started)
            process->ends.at[request->end].channel = channel_of(
                reading, request->direction, request->communicator, request->peer, request->tag);
    EACH (early, reading->early) {
        const struct request *request = &reading->requests.values.at[early->request];
        if (request->direction == SENDING)
            event_set(&process->threads.at[early->thread], early->event, EVENT_SEND_COMPLETE,
                      request->end);
    }
    TABLE_RELEASE(reading->requests);
    RELEASE(reading->early);
}

static void read_image(struct reading *reading)
{
    const struct log_process *facts = reading->image->facts;
    bool damaged = facts->damaged;
    for (uint32_t stream = 0; stream < facts->stream_count; stream++)
        damaged |= !read_stream(reading, stream);
    resolve_requests(reading);

    uint64_t *flaws = reading->process->flaws;
    flaws[FLAW_DROPPED_SAMPLES] += facts->dropped_samples;
    flaws[FLAW_DROPPED_CALLS] += facts->dropped_calls;
    flaws[FLAW_UNFINISHED] = facts->ending == LOG_UNFINISHED;
    flaws[FLAW_SIZE_LIMIT] |= facts->reached_limit;
    if (facts->write_errno)
        PUSH(reading->process->notes,
             heap_printf("%s could not be written to the end: %s.", reading->image->path,
                         strerror(facts->write_errno)));
    if (damaged)
        PUSH(reading->process->notes,
             heap_printf("%s is damaged or cut short, and was read as far as it makes sense.",
                         reading->image->path));
}

static int by_creation(const void *a, const void *b)
{
    return COMPARE(((const struct key *)a)->a, ((const struct key *)b)->a);
}

static void order_threads(struct process *process, struct map *threads)
{
    size_t count = threads->keys.count;
    for (size_t i = 0; i < count; i++)
        threads->keys.at[i].b = i;
    SORT(threads->keys, by_creation);
    struct location *ordered = NEW(struct location, count);
    for (size_t i = 0; i < count; i++)
        ordered[i] = process->threads.at[threads->keys.at[i].b];
    heap_free(process->threads.at);
    process->threads.at = ordered;
    process->threads.capacity = count;
}

void run_read_events(struct run *run, struct process *process)
{
    struct reading reading = {run, process, .source = &run->processes.at[process->id]};
    raw_path(&reading, NONE, NONE, LOG_PATH_ROOT);
    raw_path(&reading, NONE, NONE, LOG_PATH_PARTIAL);
    for (uint32_t i = 0; i < reading.source->image_count; i++) {
        reading.image = &reading.source->images[i];
        read_image(&reading);
    }
    order_threads(process, &reading.threads);
    map_release(&reading.threads);
    RELEASE(reading.paths);
    RELEASE(reading.sites);
    RELEASE(reading.held);
}
