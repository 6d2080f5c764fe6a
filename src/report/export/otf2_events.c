/* Walks the events of one process, and writes its calls and samples. What a reader derives, such as
 * bounds and stubs, is left out. */
#include "report/export/otf2_writing.h"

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

static bool starts_request(const struct location *location, uint32_t event)
{
    return event < location->events.count && event_kind(location, event) == EVENT_COLLECTIVE_END &&
           location->collectives.at[event_reference(location, event)].phase == COLLECTIVE_STARTS;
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
        otf2_write_message(writing, kind, reference);
    else if (kind == EVENT_COLLECTIVE_BEGIN && !starts_request(location, event + 1))
        WRITE(MpiCollectiveBegin);
    else if (kind == EVENT_COLLECTIVE_END)
        otf2_write_collective(writing, &location->collectives.at[reference]);
    else if (kind == EVENT_SAMPLE)
        write_sample(writing, &location->samples.at[reference]);
    else if (kind == EVENT_DETAIL)
        otf2_write_detail(writing, event, &location->details.at[reference]);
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
