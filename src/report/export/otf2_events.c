/* Writes the events of one process. What a reader derives, such as bounds and stubs, is left out.
 */
#include "report/export/otf2_writer.h"

#include <strings.h>

struct writing {
    const struct otf2_writer *writer;
    const struct trace *trace;
    const struct process *process;
    struct process_plan *plan;
    OTF2_AttributeList *attributes;
    bool *finishes;                      /* by message end, in a recorded run */
    TABLE(OTF2_CollectiveOp) operations; /* by the name of a call */

    const struct location *location;
    OTF2_EvtWriter *out;
    OTF2_TimeStamp time;
    bool has_contexts;
    uint32_t context; /* the path at the last event that had one */
    id_array open;    /* the paths of the open calls */
    id_array teams;   /* their communicators */
    uint32_t program; /* the leave that is the program's end, or NONE */
};

#define WRITE(kind, ...)                                                                           \
    OTF2_EvtWriter_##kind(writing->out, writing->attributes, writing->time, ##__VA_ARGS__)

/* For the next record, and only in a recorded run. */
static void attach(struct writing *writing, enum dialect_attribute id, uint64_t value)
{
    if (writing->attributes)
        OTF2_AttributeList_AddUint64(writing->attributes, id, value);
}

static void write_aside(struct writing *writing, enum dialect_event aside, uint64_t value)
{
    if (writing->attributes)
        WRITE(ParameterUnsignedInt, aside, value);
}

static uint32_t open_path(const struct writing *writing)
{
    return writing->open.count ? LAST(writing->open) : PATH_ROOT;
}

/* One more than the number of frames that are new. One that only moved to another line is not. */
static uint32_t move_context(struct writing *writing, uint32_t path)
{
    const struct path *paths = writing->trace->tree.paths.at;
    uint32_t distance = 1, entered = PATH_ROOT, left = PATH_ROOT;
    for (uint32_t to = path, from = writing->context; to != from;) {
        distance += to > from;
        if (to > from)
            to = paths[entered = to].parent;
        else
            from = paths[left = from].parent;
    }
    writing->context = path;
    return distance - (entered != PATH_ROOT && paths[entered].plain == paths[left].plain);
}

static bool is_program(const struct writing *writing, uint32_t path)
{
    const struct path *known = &writing->trace->tree.paths.at[path];
    return known->parent == PATH_ROOT && known->frame.file == NO_TEXT &&
           strcmp(call_tree_name(&writing->trace->tree, path), writing->process->program) == 0;
}

static void write_enter(struct writing *writing, uint32_t event)
{
    uint32_t path = event_path(writing->location, event);
    if (writing->has_contexts) {
        WRITE(CallingContextEnter, context_of(path), larger(2, move_context(writing, path)));
    } else if (!writing->open.count && is_program(writing, path)) {
        writing->program = event_leave(writing->location, event);
        WRITE(ProgramBegin, writing->trace->tree.paths.at[path].frame.name, 0, NULL);
    } else if (!event_detail(writing->location, event + 1, DETAIL_VISITS)) { /* a task goes on */
        WRITE(Enter, writing->writer->region_of[path]);
    }
    PUSH(writing->open, path);
}

/* Whether a leave only stands for a task's suspension. */
static bool suspends(const struct location *location, uint32_t leave)
{
    uint32_t next = leave + 1;
    while (next < location->events.count && event_kind(location, next) == EVENT_LEAVE)
        next++;
    const struct detail *task = event_detail(location, next, DETAIL_TASK_SWITCH);
    return task && next - leave <= task->id;
}

static void write_leave(struct writing *writing, uint32_t event, uint32_t path)
{
    writing->open.count--;
    if (writing->has_contexts) {
        WRITE(CallingContextLeave, context_of(path));
        writing->context = writing->trace->tree.paths.at[path].parent;
    } else if (event == writing->program) {
        WRITE(ProgramEnd, OTF2_UNDEFINED_INT64);
    } else if (!writing->plan->tasks.keys.count || !suspends(writing->location, event)) {
        WRITE(Leave, writing->writer->region_of[path]);
    }
}

static void write_sample(struct writing *writing, const struct sample *sample)
{
    attach(writing, ATTRIBUTE_CPU_NS, sample->cpu);
    if (sample->switches)
        attach(writing, ATTRIBUTE_SWITCHES, sample->switches);
    WRITE(CallingContextSample, context_of(sample->path), move_context(writing, sample->path), 0);
}

static void attach_channel(struct writing *writing, const struct channel *channel)
{
    attach(writing, ATTRIBUTE_COMMUNICATOR, channel->communicator);
    attach(writing, ATTRIBUTE_PEER, channel->peer_rank);
    attach(writing, ATTRIBUTE_TAG, channel->tag);
}

/* A request is known by its message end. */
static void write_message(struct writing *writing, enum event_kind kind, uint32_t id)
{
    static const struct channel unknown = {NONE, NONE, NONE, NONE, RECEIVING};
    const struct process *process = writing->process;
    struct message_end end = process->ends.at[id];
    const struct channel *to =
        end.channel == NO_CHANNEL ? &unknown : &process->channels.values.at[end.channel];
    struct far_end far = {.bytes = widened(&process->wide, end.bytes)};
    if (writing->finishes && event_is_arrival(kind))
        matching_far_end(writing->writer->matching, process, id, &far);
    if (kind == EVENT_SEND) {
        WRITE(MpiSend, to->peer_rank, to->communicator, to->tag, far.bytes);
    } else if (kind == EVENT_SEND_REQUEST) {
        WRITE(MpiIsend, to->peer_rank, to->communicator, to->tag, far.bytes, id);
    } else if (kind == EVENT_SEND_COMPLETE) {
        WRITE(MpiIsendComplete, id);
    } else if (kind == EVENT_RECEIVE) {
        WRITE(MpiRecv, to->peer_rank, to->communicator, to->tag, far.bytes);
    } else if (kind == EVENT_RECEIVE_COMPLETE) {
        WRITE(MpiIrecv, to->peer_rank, to->communicator, to->tag, far.bytes, id);
    } else if (kind == EVENT_PROBE || (end.flags & END_MISSED)) {
        attach_channel(writing, to);
        enum dialect_event missed =
            to->direction == SENDING ? ASIDE_MISSED_SENDS : ASIDE_MISSED_RECEIVES;
        write_aside(writing, kind == EVENT_PROBE ? ASIDE_PROBE : missed, far.bytes);
    } else {
        if (writing->finishes && !writing->finishes[id])
            attach_channel(writing, to);
        WRITE(MpiIrecvRequest, id);
    }
    bool starts = kind == EVENT_SEND_REQUEST || kind == EVENT_RECEIVE_REQUEST;
    if (starts && (end.flags & END_CANCELLED) && writing->finishes && !writing->finishes[id])
        WRITE(MpiRequestCancelled, id); /* while the thread was stopped */
}

static OTF2_CollectiveOp operation_named(const char *call)
{
    /* In the order of OTF2's numbers. */
    static const char *const names[] = {"barrier",
                                        "bcast",
                                        "gather",
                                        "gatherv",
                                        "scatter",
                                        "scatterv",
                                        "allgather",
                                        "allgatherv",
                                        "alltoall",
                                        "alltoallv",
                                        "alltoallw",
                                        "allreduce",
                                        "reduce",
                                        "reduce_scatter",
                                        "scan",
                                        "exscan",
                                        "reduce_scatter_block"};
    static const char *const prefixes[] = {"MPI_", "I", "Neighbor_"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncasecmp(call, prefixes[i], strlen(prefixes[i])) == 0)
            call += strlen(prefixes[i]);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcasecmp(call, names[i]) == 0)
            return i;
    return strstr(call, "free") || strstr(call, "inalize") ? OTF2_COLLECTIVE_OP_DESTROY_HANDLE
           : strstr(call, "fence")                         ? OTF2_COLLECTIVE_OP_BARRIER
                                                           : OTF2_COLLECTIVE_OP_CREATE_HANDLE;
}

/* Of the open call. */
static OTF2_CollectiveOp operation_here(struct writing *writing)
{
    const struct call_tree *tree = &writing->trace->tree;
    uint32_t name = tree->paths.at[open_path(writing)].frame.name;
    OTF2_CollectiveOp *known = ENTRY(writing->operations, name, NONE);
    if (!*known)
        *known = operation_named(call_tree_text(tree, name)) + 1;
    return *known - 1;
}

static void write_collective(struct writing *writing, const struct collective *part)
{
    if (part->phase == COLLECTIVE_BLOCKS) {
        WRITE(MpiCollectiveEnd, operation_here(writing), part->communicator, part->root,
              part->bytes_sent, part->bytes_received);
        return;
    }
    attach(writing, ATTRIBUTE_COMMUNICATOR, part->communicator);
    if (part->phase == COLLECTIVE_MISSED) {
        write_aside(writing, ASIDE_MISSED_COLLECTIVES, part->bytes_sent);
        return;
    }
    attach(writing, ATTRIBUTE_PEER, part->root);
    attach(writing, ATTRIBUTE_SENT, part->bytes_sent);
    attach(writing, ATTRIBUTE_RECEIVED, part->bytes_received);
    for (size_t shape = 0; shape < COUNT_OF(dialect_shapes); shape++)
        if (dialect_shapes[shape] == part->role)
            attach(writing, ATTRIBUTE_SHAPE, shape);
    if (part->phase == COLLECTIVE_STARTS) {
        OTF2_CollectiveOp operation = operation_here(writing);
        *ENTRY(writing->operations, NONE, part->request) = operation;
        WRITE(NonBlockingCollectiveRequest, part->request);
    } else {
        WRITE(NonBlockingCollectiveComplete, *ENTRY(writing->operations, NONE, part->request),
              part->communicator, part->root, part->bytes_sent, part->bytes_received,
              part->request);
    }
}

static bool starts_request(const struct location *location, uint32_t event)
{
    return event < location->events.count && event_kind(location, event) == EVENT_COLLECTIVE_END &&
           location->collectives.at[event_reference(location, event)].phase == COLLECTIVE_STARTS;
}

static OTF2_CommRef team_communicator(const struct writing *writing, uint32_t team)
{
    const struct process_plan *plan = writing->plan;
    return plan->first_circle + (team == NONE ? plan->all_circles[0] : plan->team_circles[team]);
}

static void write_team_detail(struct writing *writing, uint32_t event, const struct detail *detail)
{
    OTF2_CommRef team =
        writing->teams.count ? LAST(writing->teams) : team_communicator(writing, NONE);
    bool is_task = detail->kind >= DETAIL_TASK_CREATE && detail->value;
    uint32_t task = is_task ? map_intern(&writing->plan->tasks, detail->value, 0) + 1 : 0;
    const struct detail *begin = event_detail(writing->location, event + 1, DETAIL_TEAM_BEGIN);
    switch (detail->kind) {
    case DETAIL_FORK:
        attach(writing, ATTRIBUTE_TEAM, begin ? begin->id : NONE);
        WRITE(ThreadFork, OTF2_PARADIGM_OPENMP, detail->value);
        break;
    case DETAIL_JOIN:
        WRITE(ThreadJoin, OTF2_PARADIGM_OPENMP);
        break;
    case DETAIL_TEAM_BEGIN:
        PUSH(writing->teams, team_communicator(writing, detail->id));
        attach(writing, ATTRIBUTE_TEAM, detail->id);
        WRITE(ThreadTeamBegin, LAST(writing->teams));
        break;
    case DETAIL_TEAM_END:
        writing->teams.count -= writing->teams.count > 0;
        WRITE(ThreadTeamEnd, team);
        break;
    case DETAIL_TASK_CREATE:
        WRITE(ThreadTaskCreate, team, 0, task);
        break;
    case DETAIL_TASK_SWITCH:
        WRITE(ThreadTaskSwitch, team, 0, task);
        break;
    default:
        WRITE(ThreadTaskComplete, team, 0, task);
    }
}

static void write_life(struct writing *writing, const struct detail *detail)
{
    static OTF2_ErrorCode (*const writers[])(OTF2_EvtWriter *, OTF2_AttributeList *, OTF2_TimeStamp,
                                             OTF2_CommRef, uint64_t) = {
        OTF2_EvtWriter_ThreadCreate, OTF2_EvtWriter_ThreadBegin, OTF2_EvtWriter_ThreadEnd,
        OTF2_EvtWriter_ThreadWait};
    const struct location *location = writing->location;
    bool is_own = detail->kind == DETAIL_THREAD_BEGIN || detail->kind == DETAIL_THREAD_END;
    bool has_no_creator = is_own && !location->is_sampled && location->kind != LOCATION_CREATED;
    writers[detail->kind - DETAIL_THREAD_CREATE](
        writing->out, NULL, writing->time,
        has_no_creator ? NONE : writing->plan->first_circle + writing->plan->all_circles[1],
        detail->value);
}

static void write_window_detail(struct writing *writing, const struct detail *detail)
{
    const OTF2_RmaSyncLevel synchronised = OTF2_RMA_SYNC_LEVEL_PROCESS | OTF2_RMA_SYNC_LEVEL_MEMORY;
    const struct trace *trace = writing->trace;
    uint32_t window = detail->id;
    uint32_t communicator = window == NONE ? NONE : trace->windows.at[window].communicator;
    uint32_t target = communicator == NONE || detail->peer == NONE
                          ? NONE
                          : group_rank(trace_group_of(trace, communicator), detail->peer);
    switch (detail->kind) {
    case DETAIL_PUT:
        WRITE(RmaPut, window, target, detail->value, detail->operation);
        break;
    case DETAIL_GET:
        WRITE(RmaGet, window, target, detail->value, detail->operation);
        break;
    case DETAIL_TRANSFER_END:
        WRITE(RmaOpCompleteNonBlocking, window, detail->operation);
        break;
    case DETAIL_GROUP_SYNC:
        WRITE(RmaGroupSync, detail->flag ? synchronised : OTF2_RMA_SYNC_LEVEL_NONE, window,
              detail->peer == NONE ? NONE : GROUP_FIRST + detail->peer);
        break;
    case DETAIL_WINDOW_BEGIN:
        WRITE(RmaCollectiveBegin);
        break;
    case DETAIL_WINDOW_END:
        WRITE(RmaCollectiveEnd, operation_here(writing), synchronised, window, NONE, 0, 0);
        break;
    case DETAIL_WINDOW_LOCK:
        WRITE(RmaRequestLock, window, target, 0,
              detail->flag ? OTF2_LOCK_EXCLUSIVE : OTF2_LOCK_SHARED);
        break;
    default:
        WRITE(RmaReleaseLock, window, target, 0);
    }
}

static void write_io(struct writing *writing, uint32_t event, const struct detail *detail)
{
    static const OTF2_IoOperationMode modes[] = {
        OTF2_IO_OPERATION_MODE_READ, OTF2_IO_OPERATION_MODE_WRITE, OTF2_IO_OPERATION_MODE_FLUSH};
    OTF2_IoHandleRef handle = writing->plan->first_file + detail->id;
    if (detail->flag)
        attach(writing, ATTRIBUTE_INPUT, true);
    WRITE(IoOperationBegin, handle, modes[detail->kind - DETAIL_READ], OTF2_IO_OPERATION_FLAG_NONE,
          detail->value, event);
    if (event + 1 < writing->location->events.count)
        writing->time =
            event_time(writing->location, event + 1) - writing->writer->roster.period.begin;
    WRITE(IoOperationComplete, handle, detail->value, event);
}

static void write_detail(struct writing *writing, uint32_t event, const struct detail *detail)
{
    enum detail_kind kind = detail->kind;
    bool is_shown = event_is_shown(writing->location, event);
    if (kind == DETAIL_VISITS) {
        write_aside(writing, ASIDE_VISITS, detail->value);
    } else if (kind == DETAIL_CANCELLED) {
        WRITE(MpiRequestCancelled, detail->id);
    } else if (kind == DETAIL_TESTED) {
        WRITE(MpiRequestTest, detail->id);
    } else if (kind == DETAIL_COUNTER && is_shown) {
        if (detail_has_path(detail))
            attach(writing, ATTRIBUTE_CONTEXT, context_of(detail->peer));
        if (detail->operation != 1)
            attach(writing, ATTRIBUTE_WEIGHT, detail->operation);
        WRITE(Metric, detail->id, 1, &(OTF2_Type){OTF2_TYPE_DOUBLE},
              &(OTF2_MetricValue){.floating_point = detail->reading});
    } else if (kind == DETAIL_LOCK_ACQUIRE) {
        WRITE(ThreadAcquireLock, detail->flag, detail->id, detail->value);
    } else if (kind == DETAIL_LOCK_RELEASE) {
        WRITE(ThreadReleaseLock, detail->flag, detail->id, detail->value);
    } else if (kind == DETAIL_LOCK_TIMEOUT) {
        write_aside(writing, ASIDE_LOCK_TIMEOUT, detail->id);
    } else if (kind == DETAIL_IDLED) {
        attach(writing, ATTRIBUTE_CONTEXT,
               context_of(event_reference(writing->location, event + 1)));
        attach(writing, ATTRIBUTE_TAG, detail->flag);
        write_aside(writing, ASIDE_IDLED, detail->value);
    } else if (kind >= DETAIL_FORK && kind <= DETAIL_TASK_COMPLETE) {
        write_team_detail(writing, event, detail);
    } else if (kind >= DETAIL_THREAD_CREATE && kind <= DETAIL_THREAD_WAIT) {
        write_life(writing, detail);
    } else if (detail_is_io(kind) && is_shown) {
        write_io(writing, event, detail);
    } else if (kind >= DETAIL_PUT && kind <= DETAIL_WINDOW_UNLOCK) {
        write_window_detail(writing, detail);
    }
}

static void write_event(struct writing *writing, uint32_t event)
{
    const struct location *location = writing->location;
    enum event_kind kind = event_kind(location, event);
    uint32_t reference = event_reference(location, event);
    if (kind == EVENT_ENTER)
        write_enter(writing, event);
    else if (kind == EVENT_LEAVE)
        write_leave(writing, event, reference);
    else if (kind <= EVENT_PROBE)
        write_message(writing, kind, reference);
    else if (kind == EVENT_COLLECTIVE_BEGIN && !starts_request(location, event + 1))
        WRITE(MpiCollectiveBegin);
    else if (kind == EVENT_COLLECTIVE_END)
        write_collective(writing, &location->collectives.at[reference]);
    else if (kind == EVENT_SAMPLE)
        write_sample(writing, &location->samples.at[reference]);
    else if (kind == EVENT_DETAIL)
        write_detail(writing, event, &location->details.at[reference]);
    else if (kind == EVENT_BURST && (event + 1 == location->events.count ||
                                     event_kind(location, event + 1) != EVENT_ENTER))
        write_aside(writing, ASIDE_EDGE, 0);
}

static void write_process_facts(struct writing *writing)
{
    const struct process *process = writing->process;
    for (int flaw = 0; flaw < FLAW_COUNT; flaw++)
        if (process->flaws[flaw] &&
            flaw != FLAW_INCOMPLETE_COLLECTIVES) { /* matching counts those */
            attach(writing, ATTRIBUTE_TAG, flaw);
            write_aside(writing, ASIDE_FLAW, process->flaws[flaw]);
        }
    EACH (sources, process->neighbours.values)
        EACH (rank, *sources) {
            attach(writing, ATTRIBUTE_COMMUNICATOR, KEY_OF(process->neighbours, sources).a);
            write_aside(writing, ASIDE_NEIGHBOUR, *rank);
        }
}

static void write_placement(struct writing *writing, const struct placement *placement)
{
    for (int word = 0; word < CPU_MASK_WORDS; word++)
        if (placement->cpus[word]) {
            attach(writing, ATTRIBUTE_TAG, word);
            write_aside(writing, ASIDE_CPUS, placement->cpus[word]);
        }
    if (placement->core_wait)
        write_aside(writing, ASIDE_CORE_WAIT, placement->core_wait);
}

static void write_awaited(struct writing *writing)
{
    EACH (message, writing->location->awaited) {
        attach(writing, ATTRIBUTE_PEER, message->peer);
        attach(writing, ATTRIBUTE_TAG, message->tag);
        write_aside(writing,
                    message->direction == SENDING ? ASIDE_AWAITS_SEND : ASIDE_AWAITS_RECEIVE,
                    message->end);
    }
    if (writing->location->awaited_collective)
        write_aside(writing, ASIDE_AWAITS_COLLECTIVE, writing->location->awaited_collective);
}

static void write_location(struct writing *writing, const struct location *location)
{
    ticks origin = writing->writer->roster.period.begin;
    writing->location = location;
    writing->has_contexts = location->is_sampled || location->names_contexts;
    writing->context = PATH_ROOT;
    writing->time = 0;
    writing->program = NONE;
    writing->teams.count = 0;
    for (uint32_t event = 0; event < location->events.count; event++) {
        writing->time = event_time(location, event) - origin;
        write_event(writing, event);
    }
    write_placement(writing, &location->placement);
    write_awaited(writing);
}

static bool *find_finishes(const struct process *process)
{
    bool *finishes = NEW(bool, process->ends.count);
    EACH (location, process->threads) {
        for (uint32_t event = 0; event < location->events.count; event++)
            if (event_kind(location, event) == EVENT_RECEIVE_COMPLETE)
                finishes[event_reference(location, event)] = true;
        EACH (detail, location->details)
            if (detail->kind == DETAIL_CANCELLED)
                finishes[detail->id] = true;
    }
    return finishes;
}

static void delete_attributes(void *attributes)
{
    OTF2_AttributeList_Delete(attributes);
}

void otf2_write_events(void *context, struct process *process)
{
    const struct otf2_writer *writer = context;
    struct writing writing = {writer, writer->trace, process, .plan = &writer->plans[process->id]};
    if (writer->trace->is_sampled) {
        writing.finishes = find_finishes(process);
        if (!(writing.attributes = OTF2_AttributeList_New()))
            fail(OUT_OF_MEMORY);
        heap_adopt(writing.attributes, delete_attributes);
    }
    const struct roster_process *listed = &writer->roster.processes[process->id];
    for (uint32_t thread = 0; thread < listed->count; thread++) {
        uint64_t count = 0;
        writing.out = otf2_open_location(writer, listed->first + thread);
        if (thread < process->threads.count)
            write_location(&writing, &process->threads.at[thread]);
        if (thread == 0)
            write_process_facts(&writing);
        OTF2_EvtWriter_GetNumberOfEvents(writing.out, &count);
        pack(&writer->counts[process->id], count);
        otf2_close_location(writer, listed->first + thread, writing.out);
        writer->trace->meter->done++;
    }
    heap_free(writing.finishes);
    map_release(&writing.plan->tasks);
    TABLE_RELEASE(writing.operations);
    RELEASE(writing.open);
    RELEASE(writing.teams);
}
