/* Numbers and writes an archive's global definitions. Locations go by the roster, location groups
 * by process, and communicators, windows and counters by the trace's ids. */
#include "report/export/otf2_writer.h"

static const char *const attribute_names[ATTRIBUTE_COUNT] = {
    "cpu_ns", "switches", "team",     "communicator", "peer",    "tag",
    "shape",  "sent",     "received", "input",        "context", "weight"};

static const char *const aside_names[ASIDE_COUNT] = {"edge",
                                                     "visits",
                                                     "probe",
                                                     "lock_timeout",
                                                     "missed_sends",
                                                     "missed_receives",
                                                     "missed_collectives",
                                                     "neighbour",
                                                     "flaw",
                                                     "awaits_send",
                                                     "awaits_receive",
                                                     "awaits_collective",
                                                     "idled",
                                                     "cpus",
                                                     "core_wait"};

/* A role that is not here is a function of its range's paradigm. */
static const struct {
    enum role first, last;
    OTF2_RegionRole role;
} region_roles[] = {
    {ROLE_SEND, ROLE_PROBE, OTF2_REGION_ROLE_POINT2POINT},
    {ROLE_WINDOW_CREATE, ROLE_WINDOW_WAIT, OTF2_REGION_ROLE_RMA},
    {ROLE_BARRIER, ROLE_BARRIER, OTF2_REGION_ROLE_BARRIER},
    {ROLE_N_TO_N, ROLE_N_TO_N, OTF2_REGION_ROLE_COLL_ALL2ALL},
    {ROLE_ONE_TO_N, ROLE_ONE_TO_N, OTF2_REGION_ROLE_COLL_ONE2ALL},
    {ROLE_N_TO_ONE, ROLE_N_TO_ONE, OTF2_REGION_ROLE_COLL_ALL2ONE},
    {ROLE_NEIGHBOURS, ROLE_SCAN, OTF2_REGION_ROLE_COLL_OTHER},
    {ROLE_OMP_BARRIER, ROLE_OMP_BARRIER, OTF2_REGION_ROLE_BARRIER},
    {ROLE_OMP_IMPLICIT_BARRIER, ROLE_OMP_IMPLICIT_BARRIER, OTF2_REGION_ROLE_IMPLICIT_BARRIER},
    {ROLE_OMP_CRITICAL, ROLE_OMP_CRITICAL, OTF2_REGION_ROLE_CRITICAL},
    {ROLE_OMP_FORK, ROLE_OMP_FORK, OTF2_REGION_ROLE_PARALLEL},
    {ROLE_IO, ROLE_IO, OTF2_REGION_ROLE_FILE_IO},
    {ROLE_OFF_CPU, ROLE_STOPPED, OTF2_REGION_ROLE_ARTIFICIAL},
};

static uint32_t add_circle(struct process_plan *plan, OTF2_Paradigm paradigm, id_array threads)
{
    packet key = {0};
    pack(&key, paradigm);
    pack(&key, threads.count);
    EACH (thread, threads)
        pack(&key, *thread);
    size_t known = plan->circles.texts.count;
    uint32_t circle = strings_intern_bytes(&plan->circles, key.at, key.count);
    if (circle == known)
        pack_bytes(&plan->shared, key.at, key.count);
    RELEASE(key);
    return circle;
}

/* Also finds which circles of all its threads the process needs. */
static void find_members(const struct process *process, id_array *members, bool needs_all[2])
{
    EACH (team, process->teams)
        PUSH(members[team - process->teams.at], team->master);
    for (uint32_t thread = 0; thread < process->threads.count; thread++)
        EACH (detail, process->threads.at[thread].details) {
            bool begins = detail->kind == DETAIL_TEAM_BEGIN;
            if (begins && detail->id != NONE && process->teams.at[detail->id].master != thread)
                PUSH(members[detail->id], thread);
            needs_all[0] |=
                begins || detail->kind == DETAIL_TEAM_END ||
                (detail->kind >= DETAIL_TASK_CREATE && detail->kind <= DETAIL_TASK_COMPLETE);
            needs_all[1] |=
                detail->kind >= DETAIL_THREAD_CREATE && detail->kind <= DETAIL_THREAD_WAIT;
        }
}

static void plan_process(void *context, struct process *process)
{
    struct otf2_writer *writer = context;
    struct process_plan *plan = &writer->plans[process->id];
    pack(&plan->shared, process->files.texts.count);
    EACH (name, process->files.texts)
        pack_text(&plan->shared, *name);
    id_array *members = NEW(id_array, process->teams.count), all = {0};
    bool needs_all[2] = {false, false};
    find_members(process, members, needs_all);
    plan->team_circles = NEW(uint32_t, process->teams.count);
    for (size_t team = 0; team < process->teams.count; team++) {
        plan->team_circles[team] = add_circle(plan, OTF2_PARADIGM_OPENMP, members[team]);
        RELEASE(members[team]);
    }
    heap_free(members);
    for (uint32_t thread = 0; thread < process->threads.count; thread++)
        PUSH(all, thread);
    for (int i = 0; i < 2; i++)
        if (needs_all[i])
            plan->all_circles[i] =
                add_circle(plan, i ? OTF2_PARADIGM_PTHREAD : OTF2_PARADIGM_OPENMP, all);
    RELEASE(all);
}

/* Leaves `in` at the circles, and returns how many files there were. */
static size_t skip_files(struct unpacker *in)
{
    size_t count = unpack(in);
    for (size_t i = 0; i < count; i++)
        unpack_text(in);
    return count;
}

void otf2_plan(struct otf2_writer *writer)
{
    struct trace *trace = writer->trace;
    writer->plans = NEW(struct process_plan, trace->processes.count);
    workers_each(trace, plan_process, writer);
    packet *packets = NEW(packet, trace->processes.count);
    for (uint32_t id = trace->first_owned; id < trace->end_owned; id++)
        packets[id] = writer->plans[id].shared;
    workers_share(trace, packets, TO_ALL);
    uint32_t circles = trace->communicators.count, files = 0;
    for (size_t id = 0; id < trace->processes.count; id++) {
        struct process_plan *plan = &writer->plans[id];
        plan->shared = packets[id];
        plan->first_circle = circles;
        plan->first_file = files;
        struct unpacker in = unpacker_of(&plan->shared);
        for (files += skip_files(&in); unpack_more(&in); circles++) {
            unpack(&in);
            for (size_t count = unpack(&in); count > 0; count--)
                unpack(&in);
        }
    }
    writer->region_of = NEW(uint32_t, trace->tree.paths.count);
    for (size_t id = 1; id < trace->tree.paths.count; id++) {
        struct frame frame = trace->tree.paths.at[id].frame;
        writer->region_of[id] =
            map_intern(&writer->regions, pair(frame.name, frame.file),
                       trace->is_sampled ? frame.module != NO_TEXT : frame.line);
    }
}

struct defining {
    const struct otf2_writer *writer;
    const struct trace *trace;
    OTF2_GlobalDefWriter *out;
    struct strings strings;
    ARRAY(uint64_t) members;
    uint32_t groups;
};

#define DEFINE(kind, ...) OTF2_GlobalDefWriter_Write##kind(defining->out, __VA_ARGS__)

static OTF2_StringRef text(struct defining *defining, const char *words)
{
    size_t known = defining->strings.texts.count;
    uint32_t id = strings_intern(&defining->strings, words);
    if (id == known)
        DEFINE(String, id, words);
    return id;
}

static OTF2_StringRef tree_text(struct defining *defining, uint32_t string)
{
    return text(defining, call_tree_text(&defining->trace->tree, string));
}

/* A number that is 0 is left out. */
#define NUMBER_PROPERTY(kind, owner, id, number)                                                   \
    ((number) ? (void)DEFINE(kind##Property, owner, text(defining, dialect_properties[id]),        \
                             OTF2_TYPE_UINT64, (OTF2_AttributeValue){.uint64 = (number)})          \
              : (void)0)

#define TEXT_PROPERTY(kind, owner, id, words)                                                      \
    DEFINE(kind##Property, owner, text(defining, dialect_properties[id]), OTF2_TYPE_STRING,        \
           (OTF2_AttributeValue){.stringRef = text(defining, words)})

static void define_dialect(struct defining *defining)
{
    for (int id = 0; id < ATTRIBUTE_COUNT; id++)
        DEFINE(Attribute, id, text(defining, heap_printf("nacre.%s", attribute_names[id])),
               text(defining, ""), OTF2_TYPE_UINT64);
    for (int id = 0; id < ASIDE_COUNT; id++)
        DEFINE(Parameter, id, text(defining, heap_printf("nacre.%s", aside_names[id])),
               OTF2_PARAMETER_TYPE_UINT64);
    EACH (note, defining->trace->notes.texts)
        TEXT_PROPERTY(LocationGroup, 0, PROPERTY_NOTE, *note);
    EACH (process, defining->trace->processes) {
        uint32_t id = process->id;
        TEXT_PROPERTY(LocationGroup, id, PROPERTY_PROGRAM,
                      process->program ? process->program : "");
        NUMBER_PROPERTY(LocationGroup, id, PROPERTY_HELPER, process->is_helper);
        NUMBER_PROPERTY(LocationGroup, id, PROPERTY_FORKED_BY, process->forked_by);
        NUMBER_PROPERTY(LocationGroup, id, PROPERTY_MAIN,
                        id && id == defining->trace->main_process);
        NUMBER_PROPERTY(LocationGroup, id, PROPERTY_ABSENT, !process->is_recorded);
        NUMBER_PROPERTY(LocationGroup, id, PROPERTY_FATE,
                        defining->writer->roster.processes[id].fate);
    }
    EACH (location, defining->writer->roster.locations) {
        uint32_t id = location - defining->writer->roster.locations.at;
        NUMBER_PROPERTY(Location, id, PROPERTY_WORKER, location->kind == LOCATION_WORKER);
        NUMBER_PROPERTY(Location, id, PROPERTY_CUT, location->cut);
        NUMBER_PROPERTY(Location, id, PROPERTY_CPU_NS, location->cpu);
    }
}

static void define_system(struct defining *defining)
{
    const struct roster *roster = &defining->writer->roster;
    struct strings hosts = {0};
    DEFINE(SystemTreeNode, 0, text(defining, "machine"), text(defining, "machine"), NONE);
    EACH (process, defining->trace->processes) {
        const char *host = process->host ? process->host : "";
        size_t known = hosts.texts.count, node = strings_intern(&hosts, host) + 1;
        if (node > known)
            DEFINE(SystemTreeNode, node, text(defining, host), text(defining, "node"), 0);
        const struct roster_process *listed = &roster->processes[process->id];
        DEFINE(LocationGroup, process->id,
               text(defining, export_process_name(defining->trace, process->id)),
               OTF2_LOCATION_GROUP_TYPE_PROCESS, node, OTF2_UNDEFINED_LOCATION_GROUP);
        struct unpacker counts = unpacker_of(&defining->writer->counts[process->id]);
        for (uint32_t id = listed->first; id < listed->first + listed->count; id++) {
            enum location_kind kind = roster->locations.at[id].kind;
            DEFINE(Location, id, text(defining, roster->locations.at[id].name),
                   kind == LOCATION_DEVICE   ? OTF2_LOCATION_TYPE_ACCELERATOR_STREAM
                   : kind == LOCATION_METRIC ? OTF2_LOCATION_TYPE_METRIC
                                             : OTF2_LOCATION_TYPE_CPU_THREAD,
                   unpack(&counts), process->id);
        }
    }
}

static void define_region(struct defining *defining, uint32_t id, const struct path *path)
{
    const char *name = call_tree_text(&defining->trace->tree, path->frame.name);
    bool is_call = path->frame.module == NO_TEXT, is_sampled = defining->trace->is_sampled;
    OTF2_RegionRole role = OTF2_REGION_ROLE_FUNCTION;
    for (size_t i = COUNT_OF(region_roles); i-- > 0;)
        if (path->role >= region_roles[i].first && path->role <= region_roles[i].last)
            role = region_roles[i].role;
    OTF2_Paradigm paradigm = !is_call                        ? OTF2_PARADIGM_SAMPLING
                             : role_is_mpi(path->role)       ? OTF2_PARADIGM_MPI
                             : role_is_openmp(path->role)    ? OTF2_PARADIGM_OPENMP
                             : !strncmp(name, "!$omp ", 6)   ? OTF2_PARADIGM_OPENMP
                             : !strncmp(name, "pthread_", 8) ? OTF2_PARADIGM_PTHREAD
                                                             : OTF2_PARADIGM_USER;
    DEFINE(Region, id, text(defining, name), text(defining, name), text(defining, ""), role,
           paradigm, OTF2_REGION_FLAG_NONE, tree_text(defining, path->frame.file),
           is_sampled ? 0 : path->frame.line, 0);
}

static void define_paths(struct defining *defining)
{
    const struct call_tree *tree = &defining->trace->tree;
    const uint32_t *region_of = defining->writer->region_of;
    for (size_t id = 1, regions = 0; id < tree->paths.count; id++)
        if (region_of[id] == regions)
            define_region(defining, regions++, &tree->paths.at[id]);
    bool has_contexts = false;
    uint64_t cpu_ns = 0, samples = 0;
    EACH (location, defining->writer->roster.locations) {
        has_contexts |= location->names_contexts;
        cpu_ns += location->cpu;
        samples += location->samples;
    }
    if (!has_contexts)
        return;
    DEFINE(InterruptGenerator, 0, text(defining, "CPU time"), OTF2_INTERRUPT_GENERATOR_MODE_TIME,
           OTF2_BASE_DECIMAL, -9, samples ? cpu_ns / samples : 0);
    struct map places = {0};
    for (size_t id = 1; id < tree->paths.count; id++) {
        struct frame frame = tree->paths.at[id].frame;
        size_t known = places.keys.count;
        uint32_t place = frame.line ? map_intern(&places, frame.file, frame.line) : NONE;
        if (place == known)
            DEFINE(SourceCodeLocation, place, tree_text(defining, frame.file), frame.line);
        DEFINE(CallingContext, context_of(id), region_of[id], place,
               context_of(tree->paths.at[id].parent));
        if (frame.module != NO_TEXT)
            TEXT_PROPERTY(CallingContext, context_of(id), PROPERTY_MODULE,
                          call_tree_text(tree, frame.module));
        NUMBER_PROPERTY(CallingContext, context_of(id), PROPERTY_FRAME_KIND, frame.kind);
    }
}

/* Uses up the members. */
static OTF2_GroupRef define_group(struct defining *defining, OTF2_GroupType type,
                                  OTF2_Paradigm paradigm, const char *name)
{
    DEFINE(Group, defining->groups, text(defining, name), type, paradigm, OTF2_GROUP_FLAG_NONE,
           defining->members.count, defining->members.at);
    defining->members.count = 0;
    return defining->groups++;
}

/* The processes of a later job, or spawned ones, follow the ranks. */
static void define_groups(struct defining *defining)
{
    const struct trace *trace = defining->trace;
    const struct roster *roster = &defining->writer->roster;
    uint32_t members = trace->rank_count;
    EACH (group, trace->groups)
        for (uint32_t rank = 0; rank < group->size; rank++)
            if (group->processes[rank] != NONE)
                members = larger(members, group->processes[rank] + 1);
    for (uint32_t process = 0; process < members; process++)
        PUSH(defining->members, roster->processes[process].first);
    define_group(defining, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI, "");
    static const OTF2_Paradigm others[GROUP_FIRST - 1] = {
        OTF2_PARADIGM_OPENMP, OTF2_PARADIGM_PTHREAD, OTF2_PARADIGM_NONE};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        for (size_t id = 0; id < roster->locations.count; id++)
            PUSH(defining->members, id);
        define_group(defining, OTF2_GROUP_TYPE_COMM_LOCATIONS, others[i], "");
    }
    EACH (group, trace->groups) {
        for (uint32_t rank = 0; rank < group->size; rank++)
            PUSH(defining->members, group->processes[rank]);
        define_group(defining, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI, "");
    }
}

static void define_communicators(struct defining *defining)
{
    const struct trace *trace = defining->trace;
    uint32_t id = 0;
    for (; id < trace->communicators.count; id++) {
        struct communicator known = trace->communicators.at[id];
        OTF2_StringRef name = text(
            defining, id == trace->world ? "MPI_COMM_WORLD" : heap_printf("communicator %u", id));
        if (known.other_group == NONE)
            DEFINE(Comm, id, name, GROUP_FIRST + known.group, NONE, OTF2_COMM_FLAG_NONE);
        else
            DEFINE(InterComm, id, name, GROUP_FIRST + known.group, GROUP_FIRST + known.other_group,
                   NONE, OTF2_COMM_FLAG_NONE);
    }
    for (size_t process = 0; process < trace->processes.count; process++) {
        struct unpacker in = unpacker_of(&defining->writer->plans[process].shared);
        for (skip_files(&in); unpack_more(&in); id++) {
            OTF2_Paradigm paradigm = unpack(&in);
            for (size_t count = unpack(&in); count > 0; count--)
                PUSH(defining->members,
                     defining->writer->roster.processes[process].first + unpack(&in));
            OTF2_GroupRef group = define_group(defining, OTF2_GROUP_TYPE_COMM_GROUP, paradigm, "");
            DEFINE(Comm, id, text(defining, paradigm == OTF2_PARADIGM_OPENMP ? "team" : "threads"),
                   group, NONE, OTF2_COMM_FLAG_NONE);
        }
    }
    /* A window must have a communicator, even one that is an accelerator's memory. */
    uint32_t local = NONE;
    EACH (window, trace->windows) {
        if (window->communicator == NONE && local == NONE) {
            OTF2_GroupRef group =
                define_group(defining, OTF2_GROUP_TYPE_COMM_SELF, OTF2_PARADIGM_NONE, "");
            DEFINE(Comm, local = id, text(defining, "local"), group, NONE, OTF2_COMM_FLAG_NONE);
        }
        DEFINE(RmaWin, window - trace->windows.at, text(defining, window->name ? window->name : ""),
               window->communicator == NONE ? local : window->communicator, OTF2_RMA_WIN_FLAG_NONE);
    }
}

/* Opening is not recorded, so each process has one handle for each file from the start. */
static void define_files(struct defining *defining)
{
    uint32_t id = 0;
    for (size_t process = 0; process < defining->trace->processes.count; process++) {
        struct unpacker in = unpacker_of(&defining->writer->plans[process].shared);
        for (size_t count = unpack(&in); count > 0; count--, id++) {
            if (id == 0)
                DEFINE(IoParadigm, 0, text(defining, "POSIX"), text(defining, "POSIX I/O"),
                       OTF2_IO_PARADIGM_CLASS_SERIAL, OTF2_IO_PARADIGM_FLAG_OS, 0, NULL, NULL,
                       NULL);
            OTF2_StringRef name = text(defining, unpack_text(&in));
            DEFINE(IoRegularFile, id, name, 0);
            DEFINE(IoHandle, id, name, id, 0, OTF2_IO_HANDLE_FLAG_PRE_CREATED, NONE, NONE);
            DEFINE(IoPreCreatedHandleState, id, OTF2_IO_ACCESS_MODE_READ_WRITE,
                   OTF2_IO_STATUS_FLAG_NONE);
        }
    }
}

static void define_counters(struct defining *defining)
{
    static const OTF2_MetricMode modes[] = {[COUNTER_TOTAL] = OTF2_METRIC_ACCUMULATED_START,
                                            [COUNTER_INCREMENT] = OTF2_METRIC_ACCUMULATED_LAST,
                                            [COUNTER_GAUGE] = OTF2_METRIC_ABSOLUTE_POINT};
    for (uint32_t id = 0; id < defining->trace->counters.count; id++) {
        const struct counter *counter = &defining->trace->counters.at[id];
        DEFINE(MetricMember, id, text(defining, counter->name),
               text(defining, counter->description), OTF2_METRIC_TYPE_OTHER, modes[counter->kind],
               OTF2_TYPE_DOUBLE, OTF2_BASE_DECIMAL, 0, text(defining, counter->unit));
        DEFINE(MetricClass, id, 1, &id, OTF2_METRIC_ASYNCHRONOUS, OTF2_RECORDER_KIND_CPU);
    }
}

static void define_software_events(struct defining *defining)
{
    EACH (counter, defining->trace->counters) {
        if (!counter->sde)
            continue;
        PUSH(defining->members, counter - defining->trace->counters.at);
        EACH (member, counter->sde->members)
            PUSH(defining->members, *member);
        define_group(defining, OTF2_GROUP_TYPE_METRIC, OTF2_PARADIGM_NONE,
                     heap_printf(DIALECT_SDE "%d%d", counter->sde->form, counter->sde->operation));
    }
}

void otf2_write_definitions(const struct otf2_writer *writer)
{
    struct defining state = {writer, writer->trace,
                             .out = OTF2_Archive_GetGlobalDefWriter(writer->archive)};
    struct defining *defining = &state;
    struct period period = writer->roster.period;
    DEFINE(ClockProperties, (uint64_t)writer->trace->ticks_per_second, 0, period.end - period.begin,
           OTF2_UNDEFINED_TIMESTAMP);
    /* Events name a program by the id that the tree has for it. */
    EACH (words, writer->trace->tree.strings.texts)
        text(defining, *words);
    DEFINE(Paradigm, OTF2_PARADIGM_MPI, text(defining, "MPI"), OTF2_PARADIGM_CLASS_PROCESS);
    DEFINE(Paradigm, OTF2_PARADIGM_OPENMP, text(defining, "OpenMP"),
           OTF2_PARADIGM_CLASS_THREAD_FORK_JOIN);
    DEFINE(Paradigm, OTF2_PARADIGM_PTHREAD, text(defining, "Pthread"),
           OTF2_PARADIGM_CLASS_THREAD_CREATE_WAIT);
    define_system(defining);
    if (writer->trace->is_sampled)
        define_dialect(defining);
    define_paths(defining);
    define_groups(defining);
    define_communicators(defining);
    define_files(defining);
    define_counters(defining);
    define_software_events(defining);
}
