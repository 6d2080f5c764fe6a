/* Reads the events of one process, location by location: calls and counters here, and the rest in
 * the files beside this. Enters and leaves that do not pair up are mended, and counted. */
#include "trace/otf2/loader.h"

#include <inttypes.h>
#include <math.h>

void loader_enter(struct loader *loader, ticks time, uint64_t region, uint32_t path)
{
    PUSH(loader->now.stack, (struct open_call){region, path, NONE});
    location_enter(loader->now.location, time);
}

void loader_leave(struct loader *loader, ticks time)
{
    struct reading *now = &loader->now;
    struct open_call call = now->stack.at[--now->stack.count];
    if (call.region < REGION_PROGRAM &&
        loader->archive->regions.values.at[call.region].role == ROLE_PROBE)
        messages_leave_probe(loader, time);
    location_leave(now->location, time, call.path);
    if (call.team != NONE)
        threads_left_region(loader, call);
}

static OTF2_CallbackCode enter_region(struct loader *loader, ticks time, uint64_t region)
{
    if (loader->now.is_moved || !loader->now.stack.count)
        threads_enter(loader, time, region);
    else
        loader_enter(loader, time, region,
                     loader_path(loader, LAST(loader->now.stack).path, region));
    return OTF2_CALLBACK_SUCCESS;
}

/* Also leaves any calls that are still open inside it. */
static OTF2_CallbackCode leave_region(struct loader *loader, ticks time, uint64_t region)
{
    enum { DEEPEST_SEARCH = 1000 };
    call_stack *stack = &loader->now.stack;
    size_t inside = 0, limit = smaller(stack->count, DEEPEST_SEARCH);
    while (inside < limit && stack->at[stack->count - 1 - inside].region != region)
        inside++;
    loader->process->flaws[FLAW_UNPAIRED_CALLS] += inside < limit ? inside : 1;
    for (size_t i = 0; inside < limit && i <= inside; i++)
        loader_leave(loader, time);
    return OTF2_CALLBACK_SUCCESS;
}

static uint64_t region_of(const struct loader *loader, OTF2_RegionRef id)
{
    /* Most tools number their regions from 0, in order. */
    const struct map *regions = &loader->archive->regions.map;
    uint64_t guess = (uint64_t)id + REGION_FIRST;
    if (guess < regions->keys.count && regions->keys.at[guess].b == id)
        return guess;
    uint32_t region = map_find(regions, KEY_DEFINED, id);
    return region == NONE ? REGION_UNKNOWN : region;
}

static uint32_t context_path(struct loader *loader, OTF2_CallingContextRef id)
{
    id_array chain = {0};
    uint32_t path = loader->program_path;
    for (const struct context *context; (context = LOOK_UP(loader->archive->contexts, id)) &&
                                        chain.count < loader->archive->contexts.values.count;
         id = context->parent) {
        const uint32_t *known = LOOK_UP(loader->context_paths, id);
        if (known) {
            path = *known;
            break;
        }
        PUSH(chain, id);
    }
    for (size_t i = chain.count; i-- > 0;) {
        OTF2_RegionRef region = ENTRY(loader->archive->contexts, KEY_DEFINED, chain.at[i])->region;
        path = loader_path(loader, path, region_of(loader, region));
        *ENTRY(loader->context_paths, KEY_DEFINED, chain.at[i]) = path;
    }
    RELEASE(chain);
    return path;
}

static OTF2_CallbackCode on_enter(EVENT, OTF2_RegionRef region)
{
    BEGIN_EVENT(loader);
    return enter_region(loader, time, region_of(loader, region));
}

static OTF2_CallbackCode on_leave(EVENT, OTF2_RegionRef region)
{
    BEGIN_EVENT(loader);
    return leave_region(loader, time, region_of(loader, region));
}

static OTF2_CallbackCode on_context_enter(EVENT, OTF2_CallingContextRef id, uint32_t distance)
{
    BEGIN_EVENT(loader);
    const struct context *context = LOOK_UP(loader->archive->contexts, id);
    loader->now.location->names_contexts = true;
    if (context)
        loader_enter(loader, time, region_of(loader, context->region), context_path(loader, id));
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_context_leave(EVENT, OTF2_CallingContextRef id)
{
    BEGIN_EVENT(loader);
    const struct context *context = LOOK_UP(loader->archive->contexts, id);
    return context ? leave_region(loader, time, region_of(loader, context->region))
                   : OTF2_CALLBACK_SUCCESS;
}

/* A sample stands for the time since the event before it. */
static OTF2_CallbackCode on_sample(EVENT, OTF2_CallingContextRef id, uint32_t distance,
                                   OTF2_InterruptGeneratorRef generator)
{
    BEGIN_EVENT(loader);
    struct location *location = loader->now.location;
    location->names_contexts = true;
    uint32_t path = context_path(loader, id);
    const struct open_call *open = loader->now.stack.count ? &LAST(loader->now.stack) : NULL;
    if (open && open->region < REGION_PROGRAM &&
        role_is_mpi(loader->archive->regions.values.at[open->region].role))
        path = open->path;
    location_add(location, time, EVENT_SAMPLE, location->samples.count);
    PUSH(location->samples, (struct sample){.path = path});
    location_add(location, time, EVENT_BOUND, path);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_program_begin(EVENT, OTF2_StringRef name, uint32_t count,
                                          const OTF2_StringRef *arguments)
{
    BEGIN_EVENT(loader);
    loader->process->program = basename(archive_string(loader->archive, name));
    enter_region(loader, time, REGION_PROGRAM + name);
    loader->program_path = loader_current(loader);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_program_end(EVENT, int64_t status)
{
    BEGIN_EVENT(loader);
    const call_stack *stack = &loader->now.stack;
    return stack->count && stack->at->region >= REGION_PROGRAM
               ? leave_region(loader, time, stack->at->region)
               : OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_switch(EVENT, OTF2_MeasurementMode mode)
{
    BEGIN_EVENT(loader);
    const call_stack *stack = &loader->now.stack;
    bool is_off = stack->count && LAST(*stack).region == REGION_OFF;
    if (mode == OTF2_MEASUREMENT_OFF && !is_off)
        enter_region(loader, time, REGION_OFF);
    else if (mode == OTF2_MEASUREMENT_ON && is_off)
        loader_leave(loader, time);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_flush(EVENT, OTF2_TimeStamp stop)
{
    BEGIN_EVENT(loader);
    loader_enter(loader, time, REGION_FLUSH,
                 loader_path(loader, loader_current(loader), REGION_FLUSH));
    loader_leave(loader, stop);
    return OTF2_CALLBACK_SUCCESS;
}

OTF2_CallbackCode loader_read_metric(EVENT, OTF2_MetricRef metric, uint8_t count,
                                     const OTF2_Type *types, const OTF2_MetricValue *values)
{
    BEGIN_EVENT(loader);
    const id_array *counters = LOOK_UP(loader->archive->metrics, metric);
    for (size_t i = 0; counters && i < count && i < counters->count; i++) {
        double reading = types[i] == OTF2_TYPE_DOUBLE  ? values[i].floating_point
                         : types[i] == OTF2_TYPE_INT64 ? (double)values[i].signed_int
                                                       : (double)values[i].unsigned_int;
        if (counters->at[i] != NONE && isfinite(reading))
            loader_add_detail(
                loader, time,
                (struct detail){DETAIL_COUNTER, .id = counters->at[i], .reading = reading});
    }
    return OTF2_CALLBACK_SUCCESS;
}

static void calls_subscribe(OTF2_EvtReaderCallbacks *callbacks)
{
    ON(Enter, on_enter);
    ON(Leave, on_leave);
    ON(CallingContextEnter, on_context_enter);
    ON(CallingContextLeave, on_context_leave);
    ON(CallingContextSample, on_sample);
    ON(ProgramBegin, on_program_begin);
    ON(ProgramEnd, on_program_end);
    ON(MeasurementOnOff, on_switch);
    ON(BufferFlush, on_flush);
    ON(Metric, loader_read_metric);
}

/* Without its local definitions, a location's ids and times may mean something else. */
static bool read_local_definitions(struct loader *loader, OTF2_Reader *reader, OTF2_LocationRef id)
{
    if (!loader->archive->has_local_definitions)
        return true;
    char *path = heap_printf("%s/%" PRIu64 ".def", loader->archive->stem, id);
    const char *fault =
        survey_file(path, FILE_OF_LOCAL_DEFINITIONS, loader->archive->definition_chunk_bytes).fault;
    OTF2_DefReader *local = fault ? NULL : OTF2_Reader_GetDefReader(reader, id);
    uint64_t count;
    bool is_read =
        local && OTF2_Reader_ReadAllLocalDefinitions(reader, local, &count) == OTF2_SUCCESS;
    if (local)
        OTF2_Reader_CloseDefReader(reader, local);
    if (!is_read)
        PUSH(loader->process->notes, heap_printf("%s %s, so that location's events were left out.",
                                                 path, fault ? fault : archive_refusal()));
    heap_free(path);
    return is_read;
}

/* In batches, so that the meter moves. */
static bool read_sound_records(struct loader *loader, OTF2_Reader *reader, OTF2_EvtReader *events,
                               struct survey survey)
{
    enum { BATCH = 1 << 16 };
    OTF2_EvtReaderCallbacks *callbacks = OTF2_EvtReaderCallbacks_New();
    if (!callbacks)
        return false;
    messages_subscribe(callbacks);
    threads_subscribe(callbacks);
    windows_subscribe(callbacks);
    (loader->archive->trace->is_sampled ? dialect_subscribe : calls_subscribe)(callbacks);
    bool is_read = !OTF2_Reader_RegisterEvtCallbacks(reader, events, callbacks, loader);
    OTF2_EvtReaderCallbacks_Delete(callbacks);
    for (uint64_t left = survey.records, count = 0; is_read && left > 0; left -= count) {
        uint64_t wanted = smaller(left, BATCH);
        is_read = !OTF2_Reader_ReadLocalEvents(reader, events, wanted, &count) && count == wanted;
        loader->archive->trace->meter->done += wanted * survey.bytes / survey.records;
    }
    return is_read;
}

static void read_records(struct loader *loader, OTF2_Reader *reader, OTF2_LocationRef id)
{
    char *path = heap_printf("%s/%" PRIu64 ".evt", loader->archive->stem, id);
    struct survey survey = survey_file(path, FILE_OF_EVENTS, loader->archive->event_chunk_bytes);
    OTF2_EvtReader *events = survey.records ? OTF2_Reader_GetEvtReader(reader, id) : NULL;
    if (survey.records && !(events && read_sound_records(loader, reader, events, survey)))
        survey.fault = archive_refusal();
    if (events)
        OTF2_Reader_CloseEvtReader(reader, events);
    if (survey.fault)
        PUSH(loader->process->notes,
             heap_printf("%s %s%s.", path, survey.fault,
                         loader->now.location->events.count ? ", and was read as far as it goes"
                                                            : ""));
    heap_free(path);
}

static void read_location(struct loader *loader, OTF2_Reader *reader,
                          const struct archive_location *defined)
{
    PUSH(loader->process->threads, (struct location){.kind = defined->kind, .name = defined->name});
    struct reading *now = &loader->now;
    *now = (struct reading){&LAST(loader->process->threads), .entering_team = NONE,
                            .left_team = NONE, .creator_path = NONE, .probe = NONE};
    if (loader->archive->trace->is_sampled)
        dialect_start_location(loader, defined->id);
    if (read_local_definitions(loader, reader, defined->id))
        read_records(loader, reader, defined->id);
    loader->process->flaws[FLAW_UNPAIRED_CALLS] += now->stack.count;
    while (now->stack.count)
        loader_leave(loader, now->location->end);
    loader_settle(loader, INT64_MAX);
    RELEASE(now->stack);
    RELEASE(now->forks);
    TABLE_RELEASE(now->last_teams);
}

static void read_locations(OTF2_Reader *reader, void *context)
{
    struct loader *loader = context;
    const struct archive_process *defined = &loader->archive->processes[loader->process->id];
    EACH (location, defined->locations)
        OTF2_Reader_SelectLocation(reader, location->id);
    OTF2_Reader_OpenDefFiles(reader);
    OTF2_Reader_OpenEvtFiles(reader);
    EACH (location, defined->locations)
        read_location(loader, reader, location);
}

void archive_read_events(struct archive *archive, struct process *process)
{
    struct loader loader = {archive, process, .paths = &archive->processes[process->id].paths};
    loader_path(&loader, NONE, NONE);
    archive_with_reader(archive, read_locations, &loader);
    messages_resolve_probes(&loader);
    if (archive->trace->is_sampled)
        dialect_finish_process(&loader);
    EACH (stack, loader.suspended.values)
        RELEASE(*stack);
    TABLE_RELEASE(loader.suspended);
    TABLE_RELEASE(loader.requests);
    TABLE_RELEASE(loader.team_lists);
    TABLE_RELEASE(loader.creators);
    TABLE_RELEASE(loader.context_paths);
    RELEASE(loader.teams);
}
