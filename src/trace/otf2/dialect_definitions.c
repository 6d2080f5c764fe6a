/* The definitions of an exported run. Its calling contexts are its call tree. */
#include "trace/otf2/archive.h"

#include <stdlib.h>

static OTF2_CallbackCode add_property(struct archive *archive, uint64_t owner, OTF2_StringRef name,
                                      OTF2_Type type, OTF2_AttributeValue value)
{
    for (size_t id = 0; id < PROPERTY_COUNT; id++)
        if (strcmp(archive_string(archive, name), dialect_properties[id]) == 0)
            *ENTRY(archive->properties, id, id == PROPERTY_NOTE ? value.stringRef : owner) =
                type == OTF2_TYPE_STRING ? value.stringRef : value.uint64;
    return OTF2_CALLBACK_SUCCESS;
}

/* The callbacks' data starts with the archive. */
#define ARCHIVE (*(struct archive **)data)

static OTF2_CallbackCode on_property(void *data, uint32_t owner, OTF2_StringRef name,
                                     OTF2_Type type, OTF2_AttributeValue value)
{
    return add_property(ARCHIVE, owner, name, type, value);
}

static OTF2_CallbackCode on_location_property(void *data, OTF2_LocationRef owner,
                                              OTF2_StringRef name, OTF2_Type type,
                                              OTF2_AttributeValue value)
{
    return add_property(ARCHIVE, owner, name, type, value);
}

static OTF2_CallbackCode on_place(void *data, OTF2_SourceCodeLocationRef self, OTF2_StringRef file,
                                  uint32_t line)
{
    *ENTRY(ARCHIVE->lines, KEY_DEFINED, self) = line;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_handle(void *data, OTF2_IoHandleRef self, OTF2_StringRef name,
                                   OTF2_IoFileRef file, OTF2_IoParadigmRef paradigm,
                                   OTF2_IoHandleFlag flags, OTF2_CommRef communicator,
                                   OTF2_IoHandleRef parent)
{
    *ENTRY(ARCHIVE->handles, KEY_DEFINED, self) = name;
    return OTF2_CALLBACK_SUCCESS;
}

void dialect_subscribe_definitions(OTF2_GlobalDefReaderCallbacks *callbacks)
{
    OTF2_GlobalDefReaderCallbacks_SetCallingContextPropertyCallback(callbacks, on_property);
    OTF2_GlobalDefReaderCallbacks_SetLocationGroupPropertyCallback(callbacks, on_property);
    OTF2_GlobalDefReaderCallbacks_SetLocationPropertyCallback(callbacks, on_location_property);
    OTF2_GlobalDefReaderCallbacks_SetSourceCodeLocationCallback(callbacks, on_place);
    OTF2_GlobalDefReaderCallbacks_SetIoHandleCallback(callbacks, on_handle);
}

void dialect_recognise(struct archive *archive, OTF2_Reader *reader)
{
    struct trace *trace = archive->trace;
    char *ranks = NULL;
    if (OTF2_Reader_GetProperty(reader, DIALECT_RANKS, &ranks) != OTF2_SUCCESS)
        return;
    archive->dialect_ranks = strtoul(ranks, NULL, 10);
    free(ranks);
    trace->is_sampled = true;
    OTF2_Reader_GetBoolProperty(reader, DIALECT_ONE_CLOCK, &trace->has_one_clock);
}

static void add_notes(struct archive *archive)
{
    EACH (key, archive->properties.map.keys)
        if (key->a == PROPERTY_NOTE)
            strings_intern(&archive->trace->notes, archive_string(archive, key->b));
}

uint64_t dialect_property(const struct archive *archive, enum dialect_property id, uint64_t owner,
                          uint64_t most)
{
    uint32_t found = map_find(&archive->properties.map, id, owner);
    return found == NONE || archive->properties.values.at[found] > most
               ? 0
               : archive->properties.values.at[found];
}

static const char *text_property(const struct archive *archive, enum dialect_property id,
                                 uint64_t owner)
{
    uint32_t found = map_find(&archive->properties.map, id, owner);
    return found == NONE ? "" : archive_string(archive, archive->properties.values.at[found]);
}

static void add_paths(struct archive *archive)
{
    struct call_tree *tree = &archive->trace->tree;
    struct frame unknown = ENTRY(archive->regions, KEY_OWN, REGION_UNKNOWN)->frame;
    EACH (context, archive->contexts.values) {
        uint64_t id = KEY_OF(archive->contexts, context).b;
        const struct context *parent = LOOK_UP(archive->contexts, context->parent);
        const struct region *region = LOOK_UP(archive->regions, context->region);
        const uint32_t *line = LOOK_UP(archive->lines, context->place);
        struct frame frame = region ? region->frame : unknown;
        frame.line = line ? *line : 0;
        frame.module = strings_intern(&tree->strings, text_property(archive, PROPERTY_MODULE, id));
        frame.kind = dialect_property(archive, PROPERTY_FRAME_KIND, id, UINT8_MAX);
        context->path = call_tree_child(tree, parent ? parent->path : PATH_ROOT, frame);
    }
    /* The analysis expects these, and a damaged archive may lack them. */
    for (size_t path = 0, end = tree->paths.count; path < end; path++) {
        call_tree_whole(tree, path);
        call_tree_named_child(tree, call_tree_whole(tree, tree->paths.at[path].parent),
                              NAME_OFF_CPU);
    }
}

void dialect_add_metric_group(struct archive *archive, OTF2_StringRef name, uint32_t size,
                              const uint64_t *members)
{
    id_array *others = ENTRY(archive->metric_groups, name, members[0]);
    for (uint32_t i = 1; i < size; i++)
        PUSH(*others, members[i]);
}

static void add_software_events(struct archive *archive)
{
    struct trace *trace = archive->trace;
    struct counter *counters = trace->counters.at;
    EACH (key, archive->metric_groups.map.keys) {
        const char *name = archive_string(archive, key->a), *digits = name + strlen(DIALECT_SDE);
        if (key->b >= trace->counters.count || strlen(name) != strlen(DIALECT_SDE) + 2 ||
            (unsigned)(digits[0] - '0') >= SDE_FORMS ||
            (unsigned)(digits[1] - '0') >= SDE_OPERATIONS)
            continue;
        counters[key->b].sde = NEW(struct sde_traits, 1);
        *counters[key->b].sde = (struct sde_traits){digits[0] - '0', .operation = digits[1] - '0'};
    }
    EACH (members, archive->metric_groups.values) {
        uint64_t group = KEY_OF(archive->metric_groups, members).b;
        EACH (member, *members)
            if (group < trace->counters.count && *member < trace->counters.count &&
                counters[group].sde && counters[*member].sde)
                trace_join_sde(trace, group, *member, counters[group].sde->operation);
    }
}

void dialect_resolve(struct archive *archive)
{
    add_software_events(archive);
    add_paths(archive);
    add_notes(archive);
    EACH (process, archive->trace->processes) {
        process->program = text_property(archive, PROPERTY_PROGRAM, process->id);
        process->is_helper = dialect_property(archive, PROPERTY_HELPER, process->id, 1);
        process->forked_by = dialect_property(archive, PROPERTY_FORKED_BY, process->id,
                                              archive->trace->processes.count);
        if (dialect_property(archive, PROPERTY_MAIN, process->id, 1))
            archive->trace->main_process = process->id;
        process->is_recorded &= !dialect_property(archive, PROPERTY_ABSENT, process->id, 1);
        process->fate = dialect_property(archive, PROPERTY_FATE, process->id, FATE_COUNT - 1);
        if (process->fate == FATE_RUNNING)
            process->fate = FATE_UNKNOWN;
        if (!process->is_recorded)
            archive->processes[process->id].locations.count = 0;
    }
}
