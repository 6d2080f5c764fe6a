/* The events of an exported run, where they are read otherwise than another tool's. They become
 * what the reader of run directories makes: calls that do not nest, with bursts between them. */
#include "trace/otf2/loader.h"

static uint64_t attribute(const OTF2_AttributeList *attributes, enum dialect_attribute id,
                          uint64_t otherwise)
{
    uint64_t value = otherwise;
    if (OTF2_AttributeList_TestAttributeByID(attributes, id))
        OTF2_AttributeList_GetUint64(attributes, id, &value);
    return value;
}

static uint32_t path_of(const struct loader *loader, uint64_t id)
{
    const struct context *context = LOOK_UP(loader->archive->contexts, id);
    return context ? context->path : PATH_ROOT;
}

static void leave_call(struct loader *loader, ticks time)
{
    if (loader->now.stack.count)
        location_leave(loader->now.location, time,
                       loader->now.stack.at[--loader->now.stack.count].path);
}

static OTF2_CallbackCode on_enter(EVENT, OTF2_CallingContextRef id, uint32_t distance)
{
    struct loader *loader = data;
    uint32_t path = path_of(loader, id);
    leave_call(loader, time);
    location_add(loader->now.location, time, EVENT_BURST, 0);
    if (path != PATH_ROOT)
        loader_enter(loader, time, REGION_UNKNOWN, path);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_leave(EVENT, OTF2_CallingContextRef id)
{
    leave_call(data, time);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_sample(EVENT, OTF2_CallingContextRef id, uint32_t distance,
                                   OTF2_InterruptGeneratorRef generator)
{
    struct loader *loader = data;
    struct location *location = loader->now.location;
    uint64_t cpu = attribute(attributes, ATTRIBUTE_CPU_NS, 0);
    struct sample sample = {path_of(loader, id), attribute(attributes, ATTRIBUTE_SWITCHES, 0),
                            cpu < (uint64_t)location->cpu ? (ticks)cpu : location->cpu};
    location->placement.switches += sample.switches;
    location_add(location, time, EVENT_SAMPLE, location->samples.count);
    PUSH(location->samples, sample);
    return OTF2_CALLBACK_SUCCESS;
}

static uint32_t channel_named(struct loader *loader, enum direction direction,
                              const OTF2_AttributeList *attributes)
{
    return messages_channel(loader, direction, attribute(attributes, ATTRIBUTE_COMMUNICATOR, NONE),
                            attribute(attributes, ATTRIBUTE_PEER, NONE),
                            attribute(attributes, ATTRIBUTE_TAG, NONE));
}

/* Its start and its finish may be read in either order, as another thread may finish a request. */
static struct message_end *add_request(struct loader *loader, ticks time, enum event_kind kind,
                                       uint64_t request)
{
    struct process *process = loader->process;
    uint32_t end = messages_close_request(loader, request);
    if (end == NONE) {
        end = *ENTRY(loader->requests, KEY_DEFINED, request) = process->ends.count;
        PUSH(process->ends, (struct message_end){.channel = NO_CHANNEL});
    }
    location_add(loader->now.location, time, kind, end);
    return &process->ends.at[end];
}

static OTF2_CallbackCode on_send_request(EVENT, uint32_t peer, OTF2_CommRef id, uint32_t tag,
                                         uint64_t bytes, uint64_t request)
{
    struct loader *loader = data;
    *add_request(loader, time, EVENT_SEND_REQUEST, request) = (struct message_end){
        messages_channel(loader, SENDING, id, peer, tag), 0, narrow(&loader->process->wide, bytes)};
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_send_complete(EVENT, uint64_t request)
{
    add_request(data, time, EVENT_SEND_COMPLETE, request);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_receive_request(EVENT, uint64_t request)
{
    struct message_end *end = add_request(data, time, EVENT_RECEIVE_REQUEST, request);
    if (OTF2_AttributeList_GetNumberOfElements(attributes))
        end->channel = channel_named(data, RECEIVING, attributes);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_receive_complete(EVENT, uint32_t peer, OTF2_CommRef id, uint32_t tag,
                                             uint64_t bytes, uint64_t request)
{
    add_request(data, time, EVENT_RECEIVE_COMPLETE, request)->channel =
        messages_channel(data, RECEIVING, id, peer, tag);
    return OTF2_CALLBACK_SUCCESS;
}

static uint32_t communicator_named(struct loader *loader, const OTF2_AttributeList *attributes)
{
    return messages_communicator(loader, attribute(attributes, ATTRIBUTE_COMMUNICATOR, NONE),
                                 &(uint32_t){NONE});
}

static OTF2_CallbackCode add_phase(struct loader *loader, ticks time, enum collective_phase phase,
                                   const OTF2_AttributeList *attributes, uint64_t request)
{
    uint64_t shape = attribute(attributes, ATTRIBUTE_SHAPE, 0);
    if (phase == COLLECTIVE_STARTS)
        location_add(loader->now.location, time, EVENT_COLLECTIVE_BEGIN, 0);
    location_add_collective(
        loader->now.location, time,
        (struct collective){
            communicator_named(loader, attributes), attribute(attributes, ATTRIBUTE_PEER, NONE),
            attribute(attributes, ATTRIBUTE_SENT, 0), attribute(attributes, ATTRIBUTE_RECEIVED, 0),
            phase, dialect_shapes[shape < COUNT_OF(dialect_shapes) ? shape : 0], request});
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_collective_start(EVENT, uint64_t request)
{
    return add_phase(data, time, COLLECTIVE_STARTS, attributes, request);
}

static OTF2_CallbackCode on_collective_finish(EVENT, OTF2_CollectiveOp operation, OTF2_CommRef id,
                                              uint32_t root, uint64_t sent, uint64_t received,
                                              uint64_t request)
{
    return add_phase(data, time, COLLECTIVE_FINISHES, attributes, request);
}

/* A worker may be read before its master. */
static uint32_t team_named(struct loader *loader, const OTF2_AttributeList *attributes)
{
    uint64_t number = attribute(attributes, ATTRIBUTE_TEAM, NONE);
    if (number == NONE || !loader->now.stack.count)
        return NONE;
    uint32_t team = map_intern(&loader->team_numbers, number, 0);
    if (team == loader->process->teams.count)
        PUSH(loader->process->teams, (struct thread_team){NONE, .is_unfinished = true});
    return team;
}

static OTF2_CallbackCode on_fork(EVENT, OTF2_Paradigm model, uint32_t threads)
{
    struct loader *loader = data;
    struct reading *now = &loader->now;
    uint32_t id = team_named(loader, attributes);
    if (id == NONE || loader->process->teams.at[id].master != NONE)
        return OTF2_CALLBACK_SUCCESS;
    struct thread_team *team = &loader->process->teams.at[id];
    team->master = loader->process->threads.count - 1;
    team->fork = now->location->events.count;
    team->is_nested = now->forks.count > 0;
    now->has_new_fork = true;
    location_add(now->location, time, EVENT_BOUND, loader_current(loader));
    return loader_add_detail(loader, time, (struct detail){DETAIL_FORK, .value = threads});
}

/* Here `forks` has all the teams that the thread is in. */
static OTF2_CallbackCode on_team_begin(EVENT, OTF2_CommRef communicator)
{
    struct loader *loader = data;
    struct reading *now = &loader->now;
    uint32_t team = team_named(loader, attributes);
    if (team != NONE)
        loader->process->teams.at[team].size++;
    if (!now->has_new_fork && now->stack.count)
        location_add(now->location, time, EVENT_BOUND, loader_current(loader));
    now->has_new_fork = false;
    PUSH(now->forks, team);
    return loader_add_detail(loader, time, (struct detail){DETAIL_TEAM_BEGIN, .id = team});
}

static OTF2_CallbackCode on_team_end(EVENT, OTF2_CommRef communicator)
{
    struct loader *loader = data;
    if (loader->now.forks.count)
        loader->now.entering_team = loader->now.forks.at[--loader->now.forks.count];
    return loader_add_detail(loader, time, (struct detail){.kind = DETAIL_TEAM_END});
}

static OTF2_CallbackCode on_join(EVENT, OTF2_Paradigm model)
{
    struct loader *loader = data;
    if (loader->now.entering_team != NONE)
        loader->process->teams.at[loader->now.entering_team].is_unfinished = false;
    return loader_add_detail(loader, time, (struct detail){.kind = DETAIL_JOIN});
}

static OTF2_CallbackCode on_task_switch(EVENT, OTF2_CommRef team, uint32_t creator,
                                        uint32_t generation)
{
    return loader_add_detail(data, time, (struct detail){DETAIL_TASK_SWITCH, .value = generation});
}

static OTF2_CallbackCode on_thread_begin(EVENT, OTF2_CommRef contingent, uint64_t serial)
{
    return loader_add_detail(data, time, (struct detail){DETAIL_THREAD_BEGIN, .value = serial});
}

static OTF2_CallbackCode on_io(EVENT, OTF2_IoHandleRef handle, OTF2_IoOperationMode mode,
                               OTF2_IoOperationFlag flags, uint64_t bytes, uint64_t operation)
{
    struct loader *loader = data;
    const uint32_t *name = LOOK_UP(loader->archive->handles, handle);
    if (!name || !loader->now.stack.count)
        return OTF2_CALLBACK_SUCCESS;
    enum detail_kind kind = mode == OTF2_IO_OPERATION_MODE_READ    ? DETAIL_READ
                            : mode == OTF2_IO_OPERATION_MODE_WRITE ? DETAIL_WRITE
                                                                   : DETAIL_SYNC;
    uint32_t file = strings_intern(&loader->process->files, archive_string(loader->archive, *name));
    return loader_add_detail(
        loader, time,
        (struct detail){kind, !!attribute(attributes, ATTRIBUTE_INPUT, 0), file, .value = bytes});
}

static OTF2_CallbackCode on_metric(EVENT, OTF2_MetricRef metric, uint8_t count,
                                   const OTF2_Type *types, const OTF2_MetricValue *values)
{
    struct loader *loader = data;
    struct location *location = loader->now.location;
    size_t first = location->details.count;
    uint32_t path = path_of(loader, attribute(attributes, ATTRIBUTE_CONTEXT, NONE));
    loader_read_metric(from, time, position, data, attributes, metric, count, types, values);
    for (size_t i = first; i < location->details.count; i++) {
        location->details.at[i].flag = READING_HAS_PATH;
        location->details.at[i].peer = path == PATH_ROOT ? NONE : path;
        location->details.at[i].operation = attribute(attributes, ATTRIBUTE_WEIGHT, 1);
    }
    return OTF2_CALLBACK_SUCCESS;
}

static void add_end(struct loader *loader, ticks time, enum event_kind kind, struct message_end end)
{
    location_add(loader->now.location, time, kind, loader->process->ends.count);
    PUSH(loader->process->ends, end);
}

static void add_missed(struct loader *loader, ticks time, const OTF2_AttributeList *attributes,
                       enum dialect_event aside, uint64_t count)
{
    uint32_t communicator = communicator_named(loader, attributes);
    if (!count || communicator == NONE)
        return;
    loader_add_detail(loader, time, (struct detail){DETAIL_MISSED, .value = count});
    if (aside == ASIDE_MISSED_COLLECTIVES) {
        location_add_collective(
            loader->now.location, time,
            (struct collective){communicator, NONE, count, .phase = COLLECTIVE_MISSED});
        return;
    }
    uint32_t channel =
        channel_named(loader, aside == ASIDE_MISSED_SENDS ? SENDING : RECEIVING, attributes);
    add_end(loader, time, EVENT_RECEIVE_REQUEST,
            (struct message_end){channel, END_MISSED, narrow(&loader->process->wide, count)});
}

static void add_awaited(struct loader *loader, const OTF2_AttributeList *attributes,
                        enum direction direction, uint64_t request)
{
    const uint32_t *end = LOOK_UP(loader->requests, request);
    uint32_t peer = attribute(attributes, ATTRIBUTE_PEER, NONE);
    if (peer != ANY_PEER && peer >= loader->archive->trace->processes.count)
        peer = NONE;
    if (end || request == NONE)
        PUSH(loader->now.location->awaited,
             (struct awaited){direction, peer, attribute(attributes, ATTRIBUTE_TAG, NONE),
                              end ? *end : NONE});
}

static OTF2_CallbackCode on_aside(EVENT, OTF2_ParameterRef aside, uint64_t value)
{
    struct loader *loader = data;
    struct location *location = loader->now.location;
    bool in_call = loader->now.stack.count;
    uint64_t tag = attribute(attributes, ATTRIBUTE_TAG, 0);
    if (aside == ASIDE_EDGE && !in_call) {
        location_add(location, time, EVENT_BURST, 0);
    } else if (aside == ASIDE_VISITS && in_call) {
        loader_add_detail(loader, time, (struct detail){DETAIL_VISITS, .value = value});
    } else if (aside == ASIDE_PROBE) {
        add_end(loader, time, EVENT_PROBE,
                (struct message_end){channel_named(loader, RECEIVING, attributes), END_PROBE, 0});
    } else if (aside == ASIDE_LOCK_TIMEOUT && in_call) {
        loader_add_detail(loader, time,
                          (struct detail){DETAIL_LOCK_TIMEOUT, PARADIGM_PTHREAD, .id = value});
    } else if (aside >= ASIDE_MISSED_SENDS && aside <= ASIDE_MISSED_COLLECTIVES) {
        add_missed(loader, time, attributes, aside, value);
    } else if (aside == ASIDE_IDLED) {
        loader_add_detail(loader, time, (struct detail){DETAIL_IDLED, tag != 0, .value = value});
        location_add(location, time, EVENT_BOUND,
                     path_of(loader, attribute(attributes, ATTRIBUTE_CONTEXT, NONE)));
    } else if (aside == ASIDE_NEIGHBOUR) {
        id_array *sources =
            ENTRY(loader->process->neighbours, communicator_named(loader, attributes), 0);
        PUSH(*sources, value);
    } else if (aside == ASIDE_FLAW && tag < FLAW_COUNT) {
        loader->process->flaws[tag] += value;
    } else if (aside == ASIDE_CPUS && tag < CPU_MASK_WORDS) {
        location->placement.cpus[tag] = value;
    } else if (aside == ASIDE_CORE_WAIT) {
        location->placement.core_wait = (ticks)(value & INT64_MAX);
    } else if (aside == ASIDE_AWAITS_SEND || aside == ASIDE_AWAITS_RECEIVE) {
        add_awaited(loader, attributes, aside == ASIDE_AWAITS_SEND ? SENDING : RECEIVING, value);
    } else if (aside == ASIDE_AWAITS_COLLECTIVE && value <= location->collectives.count) {
        location->awaited_collective = value;
    }
    return OTF2_CALLBACK_SUCCESS;
}

void dialect_subscribe(OTF2_EvtReaderCallbacks *callbacks)
{
    ON(CallingContextEnter, on_enter);
    ON(CallingContextLeave, on_leave);
    ON(CallingContextSample, on_sample);
    ON(MpiIsend, on_send_request);
    ON(MpiIsendComplete, on_send_complete);
    ON(MpiIrecvRequest, on_receive_request);
    ON(MpiIrecv, on_receive_complete);
    ON(NonBlockingCollectiveRequest, on_collective_start);
    ON(NonBlockingCollectiveComplete, on_collective_finish);
    ON(ThreadFork, on_fork);
    ON(ThreadJoin, on_join);
    ON(ThreadTeamBegin, on_team_begin);
    ON(ThreadTeamEnd, on_team_end);
    ON(ThreadTaskSwitch, on_task_switch);
    ON(ThreadBegin, on_thread_begin);
    ON(IoOperationBegin, on_io);
    ON(Metric, on_metric);
    ON(ParameterUnsignedInt, on_aside);
}

void dialect_start_location(struct loader *loader, OTF2_LocationRef id)
{
    const struct archive *archive = loader->archive;
    struct location *location = loader->now.location;
    location->is_sampled = true;
    location->name = NULL;
    location->kind =
        dialect_property(archive, PROPERTY_WORKER, id, 1) ? LOCATION_WORKER : LOCATION_THREAD;
    location->cut = dialect_property(archive, PROPERTY_CUT, id, CUT_UNTRACED);
    location->cpu = (ticks)dialect_property(archive, PROPERTY_CPU_NS, id, INT64_MAX / 4);
}

/* A team whose fork was lost has no members, and a process with no events has no thread. */
void dialect_finish_process(struct loader *loader)
{
    struct process *process = loader->process;
    EACH (location, process->threads)
        EACH (detail, location->details)
            if (detail->kind == DETAIL_TEAM_BEGIN && detail->id != NONE &&
                process->teams.at[detail->id].master == NONE)
                detail->id = NONE;
    EACH (team, process->teams) {
        if (team->master == NONE)
            *team = (struct thread_team){.is_nested = true};
        team->size = larger(1, team->size);
    }
    if (process->threads.count == 1 && !process->threads.at->events.count)
        process->threads.count = 0;
    map_release(&loader->team_numbers);
}
