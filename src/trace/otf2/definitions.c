/* Reads the global definitions as they come, and resolves their references once all are known. */
#include "trace/otf2/archive.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

struct raw_region {
    OTF2_StringRef name, file;
    uint32_t line;
};

struct raw_location {
    OTF2_LocationRef id;
    OTF2_StringRef name;
    OTF2_LocationType type;
    OTF2_LocationGroupRef group;
    uint32_t process;
};

struct raw_group {
    OTF2_GroupType type;
    OTF2_GroupFlag flags;
    ARRAY(uint64_t) members;
};

struct raw_communicator {
    OTF2_CommRef id;
    OTF2_GroupRef group, other_group;
};

struct raw_counter {
    OTF2_StringRef name, description, unit;
    OTF2_MetricMode mode;
};

struct definitions {
    struct archive *archive; /* first, for the callbacks of the dialect */
    TABLE(struct raw_region) regions;
    TABLE(struct raw_location) locations;
    TABLE(uint32_t) node_names, group_nodes;
    struct raw_group world; /* the locations of the ranks */
    TABLE(struct raw_group) groups;
    ARRAY(struct raw_communicator) communicators;
    TABLE(struct key) windows; /* name and communicator */
    TABLE(struct raw_counter) counters;
    TABLE(uint32_t) instances;
};

#define DEFINE(table, id) (*ENTRY(((struct definitions *)data)->table, KEY_DEFINED, id))

static OTF2_CallbackCode on_clock(void *data, uint64_t resolution, uint64_t offset, uint64_t length,
                                  uint64_t date)
{
    ((struct definitions *)data)->archive->trace->ticks_per_second = (double)resolution;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_string(void *data, OTF2_StringRef self, const char *text)
{
    DEFINE(archive->strings, self) = heap_printf("%s", text);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_region(void *data, OTF2_RegionRef self, OTF2_StringRef name,
                                   OTF2_StringRef canonical, OTF2_StringRef description,
                                   OTF2_RegionRole role, OTF2_Paradigm paradigm,
                                   OTF2_RegionFlag flags, OTF2_StringRef file, uint32_t first_line,
                                   uint32_t last_line)
{
    DEFINE(regions, self) = (struct raw_region){name, file, first_line};
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_context(void *data, OTF2_CallingContextRef self, OTF2_RegionRef region,
                                    OTF2_SourceCodeLocationRef place, OTF2_CallingContextRef parent)
{
    DEFINE(archive->contexts, self) = (struct context){region, parent, place, PATH_ROOT};
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_node(void *data, OTF2_SystemTreeNodeRef self, OTF2_StringRef name,
                                 OTF2_StringRef class_name, OTF2_SystemTreeNodeRef parent)
{
    DEFINE(node_names, self) = name;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_location_group(void *data, OTF2_LocationGroupRef self,
                                           OTF2_StringRef name, OTF2_LocationGroupType type,
                                           OTF2_SystemTreeNodeRef node,
                                           OTF2_LocationGroupRef creator)
{
    DEFINE(group_nodes, self) = node;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_location(void *data, OTF2_LocationRef self, OTF2_StringRef name,
                                     OTF2_LocationType type, uint64_t events,
                                     OTF2_LocationGroupRef group)
{
    DEFINE(locations, self) = (struct raw_location){self, name, type, group, NONE};
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_group(void *data, OTF2_GroupRef self, OTF2_StringRef name,
                                  OTF2_GroupType type, OTF2_Paradigm paradigm, OTF2_GroupFlag flags,
                                  uint32_t size, const uint64_t *members)
{
    if (type == OTF2_GROUP_TYPE_METRIC && size > 0)
        dialect_add_metric_group(((struct definitions *)data)->archive, name, size, members);
    if (paradigm != OTF2_PARADIGM_MPI ||
        (type != OTF2_GROUP_TYPE_COMM_LOCATIONS && type != OTF2_GROUP_TYPE_COMM_GROUP &&
         type != OTF2_GROUP_TYPE_COMM_SELF))
        return OTF2_CALLBACK_SUCCESS;
    struct raw_group group = {.type = type, .flags = flags};
    for (uint32_t i = 0; i < size; i++)
        PUSH(group.members, members[i]);
    if (type == OTF2_GROUP_TYPE_COMM_LOCATIONS)
        ((struct definitions *)data)->world = group;
    else
        DEFINE(groups, self) = group;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_inter_communicator(void *data, OTF2_CommRef self, OTF2_StringRef name,
                                               OTF2_GroupRef group, OTF2_GroupRef other_group,
                                               OTF2_CommRef common, OTF2_CommFlag flags)
{
    struct definitions *found = data;
    PUSH(found->communicators, (struct raw_communicator){self, group, other_group});
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_communicator(void *data, OTF2_CommRef self, OTF2_StringRef name,
                                         OTF2_GroupRef group, OTF2_CommRef parent,
                                         OTF2_CommFlag flags)
{
    return on_inter_communicator(data, self, name, group, OTF2_UNDEFINED_GROUP, parent, flags);
}

static OTF2_CallbackCode on_window(void *data, OTF2_RmaWinRef self, OTF2_StringRef name,
                                   OTF2_CommRef communicator, OTF2_RmaWinFlag flags)
{
    DEFINE(windows, self) = (struct key){name, communicator};
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_counter(void *data, OTF2_MetricMemberRef self, OTF2_StringRef name,
                                    OTF2_StringRef description, OTF2_MetricType type,
                                    OTF2_MetricMode mode, OTF2_Type value_type, OTF2_Base base,
                                    int64_t exponent, OTF2_StringRef unit)
{
    DEFINE(counters, self) = (struct raw_counter){name, description, unit, mode};
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_metric_class(void *data, OTF2_MetricRef self, uint8_t count,
                                         const OTF2_MetricMemberRef *members,
                                         OTF2_MetricOccurrence occurrence, OTF2_RecorderKind kind)
{
    id_array counters = {0};
    for (unsigned i = 0; i < count; i++)
        PUSH(counters, members[i]);
    DEFINE(archive->metrics, self) = counters;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_metric_instance(void *data, OTF2_MetricRef self, OTF2_MetricRef class,
                                            OTF2_LocationRef recorder, OTF2_MetricScope scope_kind,
                                            uint64_t scope)
{
    DEFINE(instances, self) = class;
    return OTF2_CALLBACK_SUCCESS;
}

static void release_callbacks(void *callbacks)
{
    OTF2_GlobalDefReaderCallbacks_Delete(callbacks);
}

static void read_all(OTF2_Reader *reader, void *context)
{
    struct definitions *found = context;
    OTF2_GlobalDefReaderCallbacks *callbacks = OTF2_GlobalDefReaderCallbacks_New();
    if (!callbacks)
        fail("out of memory");
    heap_adopt(callbacks, release_callbacks);
#define ON(kind, function) OTF2_GlobalDefReaderCallbacks_Set##kind##Callback(callbacks, function)
    ON(ClockProperties, on_clock);
    ON(String, on_string);
    ON(Region, on_region);
    ON(CallingContext, on_context);
    ON(SystemTreeNode, on_node);
    ON(LocationGroup, on_location_group);
    ON(Location, on_location);
    ON(Group, on_group);
    ON(Comm, on_communicator);
    ON(InterComm, on_inter_communicator);
    ON(RmaWin, on_window);
    ON(MetricMember, on_counter);
    ON(MetricClass, on_metric_class);
    ON(MetricInstance, on_metric_instance);
#undef ON
    if (found->archive->trace->is_sampled)
        dialect_subscribe_definitions(callbacks);
    const char *path = heap_printf("%s.def", found->archive->stem);
    const char *fault =
        survey_file(path, FILE_OF_GLOBAL_DEFINITIONS, found->archive->definition_chunk_bytes).fault;
    OTF2_GlobalDefReader *global = fault ? NULL : OTF2_Reader_GetGlobalDefReader(reader);
    uint64_t count;
    if (!global || OTF2_Reader_RegisterGlobalDefCallbacks(reader, global, callbacks, found) ||
        OTF2_Reader_ReadAllGlobalDefinitions(reader, global, &count))
        fail("%s %s, and a trace cannot be read without its definitions", path,
             fault ? fault : archive_refusal());
    if (!found->locations.values.count || found->archive->trace->ticks_per_second <= 0)
        fail("%s defines no %s", path, found->locations.values.count ? "clock" : "locations");
}

static void add_region(struct archive *archive, struct key key, const char *name, const char *file,
                       uint32_t line)
{
    struct strings *strings = &archive->trace->tree.strings;
    size_t length = strlen(name);
    bool is_own = archive->trace->is_sampled;
    const char *binding = !is_own && length && name[length - 1] == '_' ? mpi_name_of(name) : NULL;
    name = binding ? binding : length ? name : "[unnamed]";
    enum role role = role_of(name);
    /* Score-P gives a library's name as the file of its functions. */
    if (!is_own && line == 0 && !strchr(file, '.'))
        file = "";
    *ENTRY(archive->regions, key.a, key.b) =
        (struct region){{strings_intern(strings, name), strings_intern(strings, file), NO_TEXT,
                         *file ? line : 0, FRAME_CALLED, NO_LOOP},
                        role};
}

static void resolve_regions(struct definitions *found)
{
    static const char *const own[REGION_FIRST] = {"TASKS", "THREADS", "MEASUREMENT OFF",
                                                  "TRACE BUFFER FLUSH", "[undefined region]"};
    struct archive *archive = found->archive;
    for (int region = 0; region < REGION_FIRST; region++)
        add_region(archive, (struct key){KEY_OWN, region}, own[region], "", 0);
    EACH (region, found->regions.values)
        add_region(archive, KEY_OF(found->regions, region), archive_string(archive, region->name),
                   archive_string(archive, region->file), region->line);
}

static uint32_t add_process(struct definitions *found, const struct raw_location *first)
{
    struct archive *archive = found->archive;
    const uint32_t *node = first ? LOOK_UP(found->group_nodes, first->group) : NULL;
    const uint32_t *name = node ? LOOK_UP(found->node_names, *node) : NULL;
    uint32_t id = archive->trace->processes.count;
    PUSH(archive->trace->processes,
         (struct process){id, archive->anchor, name ? archive_string(archive, *name) : "",
                          .is_recorded = first});
    return id;
}

static int by_group_and_id(const void *left, const void *right)
{
    const struct raw_location *a = left, *b = right;
    return a->group != b->group ? COMPARE(a->group, b->group) : COMPARE(a->id, b->id);
}

/* The ranks come first, and then the other location groups. */
static void resolve_processes(struct definitions *found)
{
    struct archive *archive = found->archive;
    TABLE(uint32_t) of_group = {0};
    EACH (member, found->world.members) {
        struct raw_location *location = LOOK_UP(found->locations, *member);
        uint32_t rank = add_process(found, location);
        if (location && !LOOK_UP(of_group, location->group))
            *ENTRY(of_group, KEY_DEFINED, location->group) = rank;
        if (location)
            location->process = rank;
    }
    archive->trace->rank_count = found->world.members.count;
    if (archive->trace->is_sampled)
        archive->trace->rank_count = smaller(archive->trace->rank_count, archive->dialect_ranks);
    SORT(found->locations.values, by_group_and_id);
    EACH (location, found->locations.values) {
        if (!LOOK_UP(of_group, location->group))
            *ENTRY(of_group, KEY_DEFINED, location->group) = add_process(found, location);
        if (location->process == NONE)
            location->process = *ENTRY(of_group, KEY_DEFINED, location->group);
    }
    archive->processes = NEW(struct archive_process, archive->trace->processes.count);
    EACH (location, found->locations.values) {
        enum location_kind kind = location->type == OTF2_LOCATION_TYPE_METRIC ? LOCATION_METRIC
                                  : location->type == OTF2_LOCATION_TYPE_ACCELERATOR_STREAM
                                      ? LOCATION_DEVICE
                                      : LOCATION_THREAD;
        PUSH(
            archive->processes[location->process].locations,
            (struct archive_location){location->id, archive_string(archive, location->name), kind});
    }
    TABLE_RELEASE(of_group);
}

static void resolve_groups(struct definitions *found)
{
    struct archive *archive = found->archive;
    struct trace *trace = archive->trace;
    id_array processes = {0};
    for (uint32_t rank = 0; rank < trace->rank_count; rank++)
        PUSH(processes, rank);
    if (trace->rank_count) {
        trace->world = trace->communicators.count;
        PUSH(trace->communicators,
             (struct communicator){trace_add_group(trace, processes.at, processes.count), NONE});
    }
    EACH (group, found->groups.values) {
        processes.count = 0;
        EACH (member, group->members)
            PUSH(processes, *member < found->world.members.count ? (uint32_t)*member : NONE);
        *ENTRY(archive->groups, KEY_DEFINED, KEY_OF(found->groups, group).b) =
            trace_add_group(trace, processes.at, processes.count);
        RELEASE(group->members);
    }
    RELEASE(processes);
}

static void resolve_communicators(struct definitions *found)
{
    struct archive *archive = found->archive;
    struct trace *trace = archive->trace;
    EACH (defined, found->communicators) {
        const struct raw_group *raw = LOOK_UP(found->groups, defined->group);
        if (!raw)
            continue;
        struct archive_communicator known = {trace->communicators.count,
                                             raw->type == OTF2_GROUP_TYPE_COMM_SELF,
                                             raw->flags & OTF2_GROUP_FLAG_GLOBAL_MEMBERS};
        *ENTRY(archive->communicators, KEY_DEFINED, defined->id) = known;
        const uint32_t *other = LOOK_UP(archive->groups, defined->other_group);
        if (!known.is_self)
            PUSH(trace->communicators,
                 (struct communicator){*ENTRY(archive->groups, KEY_DEFINED, defined->group),
                                       other ? *other : NONE});
        for (uint32_t rank = 0; known.is_self && rank < trace->rank_count; rank++)
            PUSH(trace->communicators,
                 (struct communicator){trace_add_group(trace, &rank, 1), NONE});
    }
    EACH (window, found->windows.values) {
        const struct archive_communicator *known = LOOK_UP(archive->communicators, window->b);
        *ENTRY(archive->windows, KEY_DEFINED, KEY_OF(found->windows, window).b) =
            trace->windows.count;
        PUSH(trace->windows, (struct window){known && !known->is_self ? known->id : NONE,
                                             archive_string(archive, window->a)});
    }
}

/* A counter is known by its name. */
static uint32_t resolve_counter(struct archive *archive, struct strings *names,
                                const struct raw_counter *raw)
{
    const char *name = raw ? archive_string(archive, raw->name) : "";
    if (!*name)
        return NONE;
    uint32_t id = strings_intern(names, name);
    if (id < archive->trace->counters.count)
        return id;
    struct counter counter = {name, archive_string(archive, raw->unit),
                              archive_string(archive, raw->description), .kind = COUNTER_INCREMENT};
    if ((raw->mode & OTF2_METRIC_VALUE_MASK) == OTF2_METRIC_VALUE_ABSOLUTE)
        counter.kind = COUNTER_GAUGE;
    else if (raw->mode == OTF2_METRIC_ACCUMULATED_START ||
             raw->mode == OTF2_METRIC_ACCUMULATED_POINT)
        counter.kind = COUNTER_TOTAL;
    PUSH(archive->trace->counters, counter);
    return id;
}

static void resolve_counters(struct definitions *found)
{
    struct archive *archive = found->archive;
    struct strings names = {0};
    EACH (members, archive->metrics.values)
        EACH (member, *members)
            *member = resolve_counter(archive, &names, LOOK_UP(found->counters, *member));
    EACH (class, found->instances.values) {
        const id_array *members = LOOK_UP(archive->metrics, *class);
        id_array same = members ? *members : (id_array){0};
        *ENTRY(archive->metrics, KEY_DEFINED, KEY_OF(found->instances, class).b) = same;
    }
}

void archive_read_definitions(struct archive *archive)
{
    struct definitions found = {.archive = archive};
    archive_with_reader(archive, read_all, &found);
    resolve_regions(&found);
    resolve_processes(&found);
    resolve_groups(&found);
    resolve_communicators(&found);
    resolve_counters(&found);
    if (archive->trace->is_sampled)
        dialect_resolve(archive);

    /* Local definitions are optional, but not for some locations alone. */
    EACH (location, found.locations.values) {
        char *path = heap_printf("%s/%" PRIu64 ".def", archive->stem, location->id);
        archive->has_local_definitions = access(path, F_OK) == 0;
        heap_free(path);
        if (archive->has_local_definitions)
            break;
    }
    TABLE_RELEASE(found.regions);
    TABLE_RELEASE(found.locations);
}
