#include "trace/run/logical.h"

#include "format/logical_paths.h"
#include "trace/run/openmp_paths.h"

#include <nacre/agent.h>

static uint32_t add_address(struct reading *reading, uint32_t parent, const struct path_step *step)
{
    return raw_path(reading, parent,
                    step->module == LOG_NONE ? NONE : reading->image->modules[step->module],
                    step->address);
}

/* NULL unless the step is a logical frame that the log defines. */
static const struct log_logical_frame *frame_of(const struct reading *reading,
                                                const struct path_step *step)
{
    const struct log_process *facts = reading->image->facts;
    uint64_t number = link_number(step->address);
    if (!step->is_link || link_kind(step->address) != LINK_FRAME ||
        number >= facts->logical_frame_count)
        return NULL;
    return &facts->logical_frames[number];
}

static uint32_t add_frame(struct reading *reading, uint32_t parent,
                          const struct log_logical_frame *frame)
{
    uint32_t path = openmp_take_frame(reading, parent, frame);
    if (path != NONE)
        return path;
    /* Six frames for each nested import, which Python's own tracebacks leave out too. */
    static const char importer[] = "<frozen importlib._bootstrap";
    if (parent >= LOG_PATH_FIRST && strncmp(frame->file, importer, sizeof importer - 1) == 0)
        return parent;
    struct strings *names = &reading->source->call_names;
    uint32_t function = strings_intern(names, frame->function);
    uint32_t file = strings_intern(names, frame->file);
    uint32_t agent = strings_intern(names, frame->agent);
    return raw_path(reading, parent, RAW_LOGICAL,
                    map_intern(&reading->source->logical_frames, pair(function, file),
                               pair(agent, frame->line)));
}

/* A note in the making. Either step may be NULL. */
struct note {
    nacre_note_info info;
    const struct path_step *physical, *logical;
};

struct weaving {
    const struct path_step *steps;
    uint32_t physical, logical; /* the innermost of each path that is still to take */
    ARRAY(struct note) notes;   /* innermost first */
};

static const struct path_step *take_step(const struct weaving *weaving, uint32_t *path)
{
    if (*path < LOG_PATH_FIRST)
        return NULL;
    const struct path_step *step = &weaving->steps[*path];
    *path = step->parent;
    return step;
}

static void weave_bichord(struct weaving *weaving, uint64_t link)
{
    uint32_t physical = link_physical_count(link), logical = (uint32_t)link_logical_count(link);
    struct note note = {0};
    for (uint32_t count = larger(physical, logical), i = 0; i < count; i++) {
        note.info = nacre_note_info_of(nacre_association_of(physical, logical), count - i);
        if (i < physical && !(note.physical = take_step(weaving, &weaving->physical)))
            return;
        if (i < logical && !(note.logical = take_step(weaving, &weaving->logical)))
            return;
        PUSH(weaving->notes, note);
    }
}

static uint32_t add_note(struct reading *reading, uint32_t path, const struct note *note)
{
    const struct log_logical_frame *frame = note->logical ? frame_of(reading, note->logical) : NULL;
    if (!note->physical)
        return frame ? add_frame(reading, path, frame) : path;
    uint32_t module = note->physical->module;
    if (module != LOG_NONE && reading->image->facts->modules[module].is_recorder)
        return path;
    char info[NACRE_NOTE_INFO_TEXT_SIZE], ip[NACRE_LOGICAL_IP_TEXT_SIZE];
    nacre_note_info_print(info, note->info);
    char *text =
        frame ? heap_printf(
                    "{%s: %s line %u, %s %s}", info, frame->function, frame->line, frame->agent,
                    nacre_logical_ip_print(ip, nacre_logical_ip_of(frame->module, frame->offset)))
              : heap_printf("{%s}", info);
    path = raw_path(reading, add_address(reading, path, note->physical), RAW_NOTE,
                    strings_intern(&reading->source->call_names, text));
    heap_free(text);
    return path;
}

static uint32_t weave_notes(struct reading *reading, uint32_t physical, uint32_t logical)
{
    struct weaving weaving = {reading->steps.at, physical, logical, {0}};
    for (const struct path_step *step; (step = take_step(&weaving, &weaving.logical));)
        if (!step->is_link)
            PUSH(weaving.notes, (struct note){nacre_note_info_of(NACRE_1_TO_1, 1),
                                              take_step(&weaving, &weaving.physical), NULL});
        else if (link_kind(step->address) == LINK_BICHORD)
            weave_bichord(&weaving, step->address);
        else
            PUSH(weaving.notes, (struct note){.logical = step});
    uint32_t path = weaving.logical;
    for (size_t i = weaving.notes.count; i-- > 0;)
        path = add_note(reading, path, &weaving.notes.at[i]);
    RELEASE(weaving.notes);
    return path;
}

static bool is_join(const struct path_step *step, uint32_t path)
{
    return step->is_link && link_kind(step->address) == LINK_JOIN &&
           link_number(step->address) < path;
}

/* The earlier path whose raw path this one's is made from. */
static uint32_t basis_of(const struct reading *reading, uint32_t path)
{
    const struct path_step *step = &reading->steps.at[path];
    enum path_view view = reading->run->trace->path_view;
    if (!is_join(step, path) || view == PATHS_PHYSICAL)
        return step->parent;
    return view == PATHS_LOGICAL ? (uint32_t)link_number(step->address) : LOG_PATH_ROOT;
}

static uint32_t extend(struct reading *reading, uint32_t basis, uint32_t path)
{
    const struct path_step *step = &reading->steps.at[path];
    if (!step->is_link)
        return add_address(reading, basis, step);
    if (is_join(step, path) && reading->run->trace->path_view == PATHS_NOTES)
        return weave_notes(reading, step->parent, (uint32_t)link_number(step->address));
    if (link_kind(step->address) == LINK_FUNCTION)
        return raw_path(reading, basis, RAW_FUNCTION, 0);
    const struct log_logical_frame *frame = frame_of(reading, step);
    return frame ? add_frame(reading, basis, frame) : basis;
}

uint32_t logical_resolve(struct reading *reading, uint32_t path)
{
    id_array *pending = &reading->pending_paths;
    for (; reading->paths.at[path] == NONE; path = basis_of(reading, path))
        PUSH(*pending, path);
    uint32_t raw = reading->paths.at[path];
    while (pending->count) {
        path = pending->at[--pending->count];
        reading->paths.at[path] = raw = extend(reading, raw, path);
    }
    return raw;
}

void logical_begin_stream(struct reading *reading)
{
    const struct log_process *facts = reading->image->facts;
    reading->paths.count = reading->steps.count = 0;
    PUSH(reading->paths, LOG_PATH_ROOT);
    PUSH(reading->paths, LOG_PATH_PARTIAL);
    for (uint32_t i = 0; i < facts->module_count; i++)
        while (facts->modules[i].has_links && reading->steps.count < LOG_PATH_FIRST)
            PUSH(reading->steps, (struct path_step){0});
}

void logical_take_path(struct reading *reading, const struct log_record *record)
{
    uint32_t module = record->path.module, raw = NONE;
    struct path_step step = {record->path.parent, module, record->path.address,
                             module != LOG_NONE &&
                                 reading->image->facts->modules[module].has_links};
    if (reading->steps.count)
        PUSH(reading->steps, step);
    else
        raw = add_address(reading, reading->paths.at[step.parent], &step);
    PUSH(reading->paths, raw);
}

struct frame logical_frame(struct call_tree *tree, const struct run_process *process,
                           uint32_t number)
{
    struct key key = process->logical_frames.keys.at[number];
    __auto_type texts = process->call_names.texts.at;
    uint32_t function = strings_intern(&tree->strings, texts[key.a >> 32]);
    uint32_t file = strings_intern(&tree->strings, texts[(uint32_t)key.a]);
    /* What is blamed has no module, like Nacre's own frames, but must not pass for a call. */
    const char *agent = texts[key.b >> 32];
    if (!*agent && role_of(texts[key.a >> 32]) != ROLE_NONE)
        agent = "[agents]";
    if (strcmp(agent, ORIGIN_OF_LOCKS) == 0)
        agent = NAME_LOCKS;
    else if (*texts[key.a >> 32] == '[' && !*texts[(uint32_t)key.a] &&
             role_of(texts[key.a >> 32]) == ROLE_NONE)
        agent = ""; /* an agent's stand-in for code that has no source */
    return (struct frame){.name = function,
                          .file = file,
                          .module = strings_intern(&tree->strings, agent),
                          .line = (uint32_t)key.b};
}

uint32_t logical_annotate(struct call_tree *tree, uint32_t path, const char *note)
{
    if (path == PATH_ROOT)
        return path;
    struct path last = tree->paths.at[path];
    char *name = heap_printf("%s %s", call_tree_name(tree, path), note);
    last.frame.name = strings_intern(&tree->strings, name);
    heap_free(name);
    return call_tree_child(tree, last.parent, last.frame);
}
