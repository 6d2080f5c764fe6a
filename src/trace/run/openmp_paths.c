#include "trace/run/openmp_paths.h"

#include "format/openmp_marks.h"
#include "trace/run/logical.h"

#include <nacre/agent.h>

static bool is_origin(const struct log_logical_frame *frame)
{
    return frame->module == NACRE_MODULE_OF_PLACES;
}

/* Its path is partial until its stream has been read. */
static uint32_t origin_of(struct reading *reading, const struct log_logical_frame *frame)
{
    struct run_process *source = reading->source;
    uint32_t *path = ENTRY(source->origins, reading->image - source->images, frame->offset);
    *path = larger(*path, LOG_PATH_PARTIAL);
    return path - source->origins.values.at;
}

uint32_t openmp_take_frame(struct reading *reading, uint32_t parent,
                           const struct log_logical_frame *frame)
{
    struct run_process *source = reading->source;
    if (is_origin(frame))
        return raw_path(reading, parent, RAW_ORIGIN, origin_of(reading, frame));
    bool is_its_own = strcmp(frame->agent, NAME_OPENMP_AGENT) == 0;
    if (!is_its_own && (*frame->agent || strcmp(frame->function, NAME_OMP_OVERHEAD) != 0))
        return NONE;
    bool waits = is_its_own && frame->module == OPENMP_FRAME_DOACROSS;
    return raw_path(
        reading, parent, RAW_RUNTIME,
        strings_intern(&source->call_names, waits ? NAME_OMP_DOACROSS : NAME_OMP_OVERHEAD));
}

id_array *openmp_list_origins(struct reading *reading)
{
    const struct log_process *facts = reading->image->facts;
    id_array *by_stream = NEW(id_array, facts->stream_count);
    for (uint32_t i = 0; i < facts->logical_frame_count; i++) {
        const struct log_logical_frame *frame = &facts->logical_frames[i];
        uint32_t stream = (frame->offset >> 32) - 1;
        if (is_origin(frame) && stream < facts->stream_count &&
            reading->run->trace->path_view == PATHS_LOGICAL)
            PUSH(by_stream[stream], origin_of(reading, frame));
    }
    return by_stream;
}

void openmp_resolve_origins(struct reading *reading, id_array *origins)
{
    EACH (origin, *origins) {
        uint32_t path = (uint32_t)reading->source->origins.map.keys.at[*origin].b;
        if (path < reading->paths.count) {
            uint32_t raw = raw_path_of(reading, path);
            reading->source->origins.values.at[*origin] = raw;
        }
    }
    RELEASE(*origins);
}

/* Where a compiler's mark begins in the name of a body, or NULL. GCC and Clang from 17 put the
 * function's name before it. */
static const char *mark_of_body(const char *name)
{
    static const char *const marks[] = {"._omp_fn.", "._omp_cpyfn.", ".omp_outlined", ".omp_task_",
                                        "..omp_par", ".omp.",        ".DIR.OMP."};
    for (const char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.'))
        for (size_t i = 0; i < COUNT_OF(marks); i++)
            if (strncmp(dot, marks[i], strlen(marks[i])) == 0)
                return dot;
    return NULL;
}

/* GCC may count the call that forks as part of whatever it inlined just before. The body's name
 * tells which function really made it. */
static uint32_t back_to_maker(const struct call_tree *tree, uint32_t path, uint32_t maker)
{
    const struct path *paths = tree->paths.at;
    uint32_t at = path;
    while (paths[at].frame.name != maker && paths[at].frame.kind == FRAME_INLINED)
        at = paths[at].parent;
    return paths[at].frame.name == maker ? at : path;
}

uint32_t openmp_child(struct call_tree *tree, uint32_t parent, struct frame frame,
                      bool is_nameless_body)
{
    const char *name = call_tree_text(tree, frame.name), *mark = mark_of_body(name);
    if (!mark && !is_nameless_body)
        return call_tree_child(tree, parent, frame);
    struct path around = tree->paths.at[parent];
    if (mark && mark != name) {
        char *function = heap_printf("%.*s", (int)(mark - name), name);
        frame.name = strings_intern(&tree->strings, function);
        heap_free(function);
        parent = back_to_maker(tree, parent, frame.name);
        around = tree->paths.at[parent];
    } else if (around.frame.module == frame.module) {
        frame.name = around.frame.name;
    } else if (mark) {
        frame.name = strings_intern(&tree->strings, "[OpenMP region]");
    }
    /* The function has no frame if it was inlined without a trace, or ended with a jump. */
    if (parent == PATH_ROOT || frame.name != around.frame.name)
        return call_tree_child(tree, parent, frame);
    if (frame.line) {
        around.frame.file = frame.file;
        around.frame.line = frame.line;
    }
    around.frame.loop = call_tree_move_loops(tree, frame.loop, NO_LOOP, around.frame.loop);
    return call_tree_child(tree, around.parent, around.frame);
}
