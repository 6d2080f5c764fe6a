/* The public definitions. Regions and call sites are drawn from the frames of the call tree. */
#include "library/library.h"

_Static_assert(NONE == NACRE_NO_ID, "the model's ids are handed on as they are");

/* In our own runs a frame's line is the one that it was running; in OTF2, its region's first. */
static nacre_id add_region(struct nacre_trace *trace, const struct path *path)
{
    const struct call_tree *tree = &trace->model->tree;
    struct frame frame = path->frame;
    nacre_line line = trace->model->is_sampled ? NACRE_NO_NUMBER : frame.line;
    struct nacre_region *region =
        ENTRY(trace->regions, pair(frame.name, frame.file), pair(frame.module, line));
    *region = (struct nacre_region){.name = call_tree_text(tree, frame.name),
                                    .file = call_tree_text(tree, frame.file),
                                    .module = call_tree_text(tree, frame.module),
                                    .line = line,
                                    .is_mpi = role_is_mpi(path->role)};
    return region - trace->regions.values.at;
}

static nacre_id add_call_site(struct nacre_trace *trace, struct frame caller, nacre_id callee)
{
    if (!trace->model->is_sampled || !caller.line)
        return NACRE_NO_ID;
    struct nacre_call_site *site = ENTRY(trace->call_sites, pair(caller.file, caller.line), callee);
    *site = (struct nacre_call_site){.file = call_tree_text(&trace->model->tree, caller.file),
                                     .line = caller.line,
                                     .callee = callee};
    return site - trace->call_sites.values.at;
}

void definitions_build(struct nacre_trace *trace, bool *uses)
{
    const struct path *paths = trace->model->tree.paths.at;
    size_t count = trace->model->tree.paths.count;
    for (size_t id = count - 1; id > PATH_ROOT; id--)
        uses[paths[id].parent] |= uses[id];
    trace->path_ids = NEW(uint32_t, count);
    for (size_t id = 0; id < count; id++) {
        trace->path_ids[id] = uses[id] && id != PATH_ROOT ? trace->call_paths.count : NONE;
        if (trace->path_ids[id] == NONE)
            continue;
        struct nacre_call_path path = {.parent = trace->path_ids[paths[id].parent],
                                       .region = add_region(trace, &paths[id]),
                                       .line = trace->model->is_sampled ? paths[id].frame.line
                                                                        : NACRE_NO_NUMBER};
        path.call_site = add_call_site(trace, paths[paths[id].parent].frame, path.region);
        PUSH(trace->call_paths, path);
    }
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

int nacre_trace_get_location(const struct nacre_trace *trace, nacre_id id,
                             struct nacre_location *location)
{
    int result = CHECK_ID(trace, locations, id);
    if (result)
        return result;
    const struct public_location *shown = &trace->locations.at[id];
    enum location_kind kind = shown->location->kind;
    struct nacre_location found = {.kind = kind == LOCATION_DEVICE   ? NACRE_LOCATION_DEVICE
                                           : kind == LOCATION_METRIC ? NACRE_LOCATION_METRIC
                                                                     : NACRE_LOCATION_THREAD,
                                   .process = shown->process->id,
                                   .thread = shown->location - shown->process->threads.at,
                                   .events = shown->count,
                                   .name = or_empty(shown->location->name),
                                   .host = or_empty(shown->process->host),
                                   .program = or_empty(shown->process->program)};
    return struct_write(location, &found, sizeof found);
}

int nacre_trace_get_region(const struct nacre_trace *trace, nacre_id id,
                           struct nacre_region *region)
{
    int result = CHECK_ID(trace, regions, id);
    return result ? result : struct_write(region, &trace->regions.values.at[id], sizeof *region);
}

int nacre_trace_get_call_site(const struct nacre_trace *trace, nacre_id id,
                              struct nacre_call_site *call_site)
{
    int result = CHECK_ID(trace, call_sites, id);
    return result ? result
                  : struct_write(call_site, &trace->call_sites.values.at[id], sizeof *call_site);
}

int nacre_trace_get_call_path(const struct nacre_trace *trace, nacre_id id,
                              struct nacre_call_path *call_path)
{
    int result = CHECK_ID(trace, call_paths, id);
    return result ? result : struct_write(call_path, &trace->call_paths.at[id], sizeof *call_path);
}

int nacre_trace_get_group(const struct nacre_trace *trace, nacre_id id, struct nacre_group *group)
{
    int result = CHECK_ID(trace, groups, id);
    if (result)
        return result;
    const struct group *known = &trace->model->groups.at[id];
    struct nacre_group found = {.count = known->size, .processes = known->processes};
    return struct_write(group, &found, sizeof found);
}

int nacre_trace_get_communicator(const struct nacre_trace *trace, nacre_id id,
                                 struct nacre_communicator *communicator)
{
    int result = CHECK_ID(trace, communicators, id);
    if (result)
        return result;
    const struct communicator *known = &trace->model->communicators.at[id];
    struct nacre_communicator found = {.group = known->group, .other_group = known->other_group};
    return struct_write(communicator, &found, sizeof found);
}

int nacre_trace_get_window(const struct nacre_trace *trace, nacre_id id,
                           struct nacre_window *window)
{
    int result = CHECK_ID(trace, windows, id);
    if (result)
        return result;
    const struct window *known = &trace->model->windows.at[id];
    struct nacre_window found = {.name = known->name, .communicator = known->communicator};
    return struct_write(window, &found, sizeof found);
}

int nacre_trace_get_counter(const struct nacre_trace *trace, nacre_id id,
                            struct nacre_counter *counter)
{
    static const enum nacre_counter_kind kinds[] = {[COUNTER_TOTAL] = NACRE_COUNTER_TOTAL,
                                                    [COUNTER_INCREMENT] = NACRE_COUNTER_INCREMENT,
                                                    [COUNTER_GAUGE] = NACRE_COUNTER_GAUGE};
    int result = CHECK_ID(trace, counters, id);
    if (result)
        return result;
    const struct counter *known = &trace->model->counters.at[id];
    struct nacre_counter found = {.name = known->name,
                                  .unit = known->unit,
                                  .description = known->description,
                                  .kind = kinds[known->kind]};
    return struct_write(counter, &found, sizeof found);
}
