/* A recorded run's messages, requests and collectives. */
#include "format/mpi_marks.h"
#include "trace/run/reading.h"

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

/* The log cannot name the ranks of another job, so the far end is not to be looked for. */
static void mind_other_jobs(struct reading *reading, struct message_end *end, uint32_t communicator)
{
    if (end->channel != NO_CHANNEL || communicator == LOG_NONE ||
        reading->image->facts->communicators[communicator].local.range_count)
        return;
    end->flags |= END_FAR_MISSED;
    if (!reading->has_left_job)
        PUSH(reading->process->notes,
             heap_printf("Messages on a communicator that joins two MPI jobs are not followed, so "
                         "any waiting for them is only time in MPI."));
    reading->has_left_job = true;
}

static uint32_t *place_of_request(struct reading *reading, uint64_t number)
{
    enum { PAGE = 64 };
    id_array *places = &reading->requests.places;
    if (!places->count || number / PAGE != reading->requests.last_page) {
        reading->requests.last_page = number / PAGE;
        reading->requests.last_first =
            (size_t)PAGE * map_intern(&reading->requests.pages, number / PAGE, 0);
        while (places->count < reading->requests.last_first + PAGE)
            PUSH(*places, NONE);
    }
    return &places->at[reading->requests.last_first + number % PAGE];
}

const struct request *run_find_request(struct reading *reading, uint64_t number)
{
    uint32_t place = *place_of_request(reading, number);
    return place == NONE ? NULL : &reading->requests.values.at[place];
}

static struct request *request_of(struct reading *reading, uint64_t number)
{
    uint32_t *place = place_of_request(reading, number);
    bool is_new = *place == NONE;
    if (is_new && reading->requests.spare.count) {
        *place = reading->requests.spare.at[--reading->requests.spare.count];
    } else if (is_new) {
        *place = reading->requests.values.count;
        PUSH(reading->requests.values, (struct request){0});
    }
    struct request *request = &reading->requests.values.at[*place];
    if (is_new) {
        *request = (struct request){
            reading->process->ends.count, false, RECEIVING, LOG_NONE, LOG_NONE, .tag = LOG_NONE};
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

static struct collective part_of(const struct reading *reading, const struct log_record *record)
{
    uint32_t local = record->collective.communicator;
    return (struct collective){local == LOG_NONE ? NONE : reading->image->communicators[local],
                               record->collective.root, record->collective.bytes_sent,
                               .bytes_received = record->collective.bytes_received};
}

static void start_collective(struct reading *reading, const struct log_record *post, ticks time)
{
    static const enum role roles[SHAPE_COUNT] = {
        [SHAPE_NEIGHBOURS] = ROLE_NEIGHBOURS, [SHAPE_BARRIER] = ROLE_BARRIER,
        [SHAPE_N_TO_N] = ROLE_N_TO_N,         [SHAPE_ONE_TO_N] = ROLE_ONE_TO_N,
        [SHAPE_N_TO_ONE] = ROLE_N_TO_ONE,     [SHAPE_SCAN] = ROLE_SCAN};
    struct request *request = request_of(reading, post->message.request);
    struct collective part = part_of(reading, post - 1);
    part.phase = COLLECTIVE_STARTS;
    part.role = post->message.tag < SHAPE_COUNT ? roles[post->message.tag] : ROLE_NONE;
    part.request = request->end;
    location_add_collective(reading->location, time, part);
    request->thread = reading->location - reading->process->threads.at;
    request->collective = reading->location->collectives.count;
}

static struct collective finish_of(const struct reading *reading, const struct request *request)
{
    struct collective part =
        reading->process->threads.at[request->thread].collectives.at[request->collective - 1];
    part.phase = COLLECTIVE_FINISHES;
    return part;
}

static void resolve_request(struct reading *reading, const struct request *request)
{
    struct message_end *end = &reading->process->ends.at[request->end];
    end->channel =
        channel_of(reading, request->direction, request->communicator, request->peer, request->tag);
    mind_other_jobs(reading, end, request->communicator);
}

static void retire_request(struct reading *reading, struct request *request, uint64_t number)
{
    resolve_request(reading, request);
    request->is_started = false;
    PUSH(reading->requests.spare, request - reading->requests.values.at);
    *place_of_request(reading, number) = NONE;
}

static void add_completion(struct reading *reading, const struct log_record *record, ticks time)
{
    struct location *location = reading->location;
    struct request *request = request_of(reading, record->message.request);
    struct message_end *end = &reading->process->ends.at[request->end];
    if (request->collective) {
        location_add_collective(location, time, finish_of(reading, request));
        return;
    }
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
    if (request->is_started)
        retire_request(reading, request, record->message.request);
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
    mind_other_jobs(reading, &end, record->message.communicator);
    location_add(reading->location, time, kind, process->ends.count);
    PUSH(process->ends, end);
}

static void add_tested(struct reading *reading, const struct log_record *record, ticks time)
{
    const struct request *request = request_of(reading, record->message.request);
    if (request->is_started)
        location_add_detail(reading->location, time,
                            (struct detail){DETAIL_TESTED, .id = request->end});
}

/* Whether a held record is a post that comes straight after one of this kind. */
static bool is_post_after(const struct reading *reading, const struct log_record *record,
                          enum log_record_kind kind)
{
    return record > reading->held.at && record <= &LAST(reading->held) &&
           record->kind == LOG_RECEIVE_POST && record[-1].kind == kind;
}

static bool is_start(const struct log_record *record)
{
    if (record->kind == LOG_MARK)
        return record->mark.kind == MARK_PUT || record->mark.kind == MARK_GET ||
               record->mark.kind == MARK_WINDOW_BEGIN;
    return record->kind == LOG_SEND || record->kind == LOG_RECEIVE_POST ||
           record->kind == LOG_COLLECTIVE;
}

void run_forget_starts(struct reading *reading)
{
    size_t kept = 0;
    EACH (record, reading->held)
        if (!is_start(record))
            reading->held.at[kept++] = *record;
    reading->held.count = kept;
}

void run_add_start(struct reading *reading, const struct log_record *record, ticks time)
{
    if (record->kind == LOG_SEND && record->message.request == LOG_NO_REQUEST)
        add_blocking(reading, record, time, EVENT_SEND);
    else if (is_post_after(reading, record, LOG_COLLECTIVE))
        start_collective(reading, record, time);
    else if (record->kind == LOG_SEND ||
             (record->kind == LOG_RECEIVE_POST && !is_post_after(reading, record, LOG_PROBE)))
        add_request(reading, record, time);
    else if (record->kind == LOG_COLLECTIVE)
        location_add(reading->location, time, EVENT_COLLECTIVE_BEGIN, 0);
    else if (record->kind == LOG_COMPLETE && reading->was_polled)
        add_tested(reading, record, time);
}

void run_add_finish(struct reading *reading, const struct log_record *record, ticks time)
{
    if (record->kind == LOG_RECEIVE || record->kind == LOG_PROBE) {
        add_blocking(reading, record, time,
                     record->kind == LOG_PROBE ? EVENT_PROBE : EVENT_RECEIVE);
    } else if (record->kind == LOG_COMPLETE || record->kind == LOG_CANCELLED) {
        add_completion(reading, record, time);
    } else if (is_post_after(reading, record, LOG_PROBE)) {
        /* A matched probe sees its message first, and then takes it. */
        add_request(reading, record, time);
    } else if (record->kind == LOG_COLLECTIVE &&
               !is_post_after(reading, record + 1, LOG_COLLECTIVE)) {
        location_add_collective(reading->location, time, part_of(reading, record));
    }
}

static void announce_missed(struct location *location, uint64_t count)
{
    location_add_detail(location, location->end, (struct detail){DETAIL_MISSED, .value = count});
}

static void add_missed_messages(struct reading *reading, enum direction direction,
                                const uint64_t *numbers)
{
    struct process *process = reading->process;
    struct message_end end = {channel_of(reading, direction, numbers[0], numbers[1], numbers[2]),
                              END_MISSED, narrow(&process->wide, numbers[3])};
    announce_missed(reading->location, numbers[3]);
    location_add(reading->location, reading->location->end, EVENT_RECEIVE_REQUEST,
                 process->ends.count);
    PUSH(process->ends, end);
}

static void add_missed_collectives(struct reading *reading, const uint64_t *numbers)
{
    const struct log_process *facts = reading->image->facts;
    bool is_started = numbers[1] == LOG_NONE && numbers[2] < SHAPE_COUNT;
    if (!is_started &&
        (numbers[1] >= facts->call_count || !role_meets(role_of(facts->calls[numbers[1]].name))))
        return;
    announce_missed(reading->location, numbers[3]);
    location_add_collective(reading->location, reading->location->end,
                            (struct collective){reading->image->communicators[numbers[0]], NONE,
                                                .bytes_sent = numbers[3],
                                                .phase = COLLECTIVE_MISSED});
}

void run_add_missed(struct reading *reading, const struct log_record *mark)
{
    const uint64_t *numbers = mark->mark.numbers;
    uint64_t kind = mark->mark.kind;
    struct log_record message = {LOG_RECEIVE_POST,
                                 .message = {numbers[0], numbers[1], .tag = numbers[2]}};
    if (kind == MARK_MISSED_FINISH) {
        struct request *request = request_of(reading, numbers[0]);
        learn_source(request, &message);
        reading->process->ends.at[request->end].flags |= numbers[3] ? END_CANCELLED : 0;
    } else if (numbers[0] >= reading->image->facts->communicator_count) {
        return;
    } else if (kind == MARK_MISSED_POST) {
        message.message.request = numbers[3];
        add_request(reading, &message, reading->location->end);
    } else if (kind == MARK_MISSED_COLLECTIVES) {
        add_missed_collectives(reading, numbers);
    } else if (numbers[3] > 0) {
        add_missed_messages(reading, kind == MARK_MISSED_SENDS ? SENDING : RECEIVING, numbers);
    }
}

void run_resolve_requests(struct reading *reading)
{
    struct process *process = reading->process;
    EACH (request, reading->requests.values)
        if (request->is_started)
            resolve_request(reading, request);
    EACH (early, reading->early) {
        const struct request *request = &reading->requests.values.at[early->request];
        struct location *location = &process->threads.at[early->thread];
        if (request->collective) {
            struct collective part = finish_of(reading, request);
            event_set(location, early->event, EVENT_COLLECTIVE_END, location->collectives.count);
            PUSH(location->collectives, part);
        } else if (request->direction == SENDING) {
            event_set(location, early->event, EVENT_SEND_COMPLETE, request->end);
        }
    }
    map_release(&reading->requests.pages);
    RELEASE(reading->requests.places);
    RELEASE(reading->requests.values);
    RELEASE(reading->requests.spare);
    RELEASE(reading->early);
}
