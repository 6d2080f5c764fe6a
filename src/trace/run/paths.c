/* Turns chains of addresses into the call paths that a programmer would draw: with inlined calls,
 * from main or a thread's function, without Nacre's own frames, and ending where MPI begins. */
#include "base/parallel.h"
#include "format/openmp_marks.h"
#include "format/run_directory.h"
#include "loops/source_loops.h"
#include "symbols/symbols.h"
#include "trace/run/logical.h"
#include "trace/run/openmp_paths.h"
#include "trace/run/reader.h"
#include "trace/run/regions.h"

#include <errno.h>
#include <sys/stat.h>

struct span_of_frames {
    uint32_t first, count;
};

struct module_names {
    TABLE(struct span_of_frames) addresses;
    ARRAY(struct source_frame) found;
    struct loop_finder *finder;
    id_array loops;       /* the finder's, for each of those */
    struct frame *frames; /* the same, with the tree's strings */
    int copy_errno;
    bool is_missing, hides_sde, is_mpi, is_libc, is_openmp;
};

struct naming {
    struct run *run;
    struct module_names *modules;
};

/* What a raw path has become. */
struct named_path {
    uint32_t path;
    uint32_t outside_mpi;    /* the same, less any innermost frames of an MPI library */
    bool is_closed;          /* it is inside an MPI call, and takes no more frames */
    bool is_logical;         /* its last frame is from an agent */
    bool is_in_openmp;       /* it ends in frames of that runtime, */
    uint32_t outside_openmp; /* and this is what is left without them */
    bool awaits_body;        /* a frame that comes next is called by that runtime */
    bool awaits_function;    /* it is a RAW_FUNCTION */
};

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static bool defines(const struct symbols *symbols, const char *name)
{
    struct function_extent function;
    for (size_t i = 0; symbols_function(symbols, i, &function); i++)
        if (function.symbol && strcmp(function.symbol, name) == 0)
            return true;
    return false;
}

static void look_up(void *context, size_t index)
{
    struct naming *naming = context;
    struct module_names *names = &naming->modules[index];
    const struct log_module *module = &naming->run->modules.at[index];
    if (!names->addresses.values.count)
        return;
    const char *run = naming->run->trace->source;
    struct symbols *symbols = symbols_open_on_heap(run, module->key, module->path);
    names->finder = loop_finder_new(run, module->key, module->path, symbols);
    names->is_missing = !symbols_found(symbols);
    names->copy_errno = symbols_copy_errno(symbols);
    names->hides_sde = module->is_program && defines(symbols, "papi_sde_init");
    EACH (span, names->addresses.values) {
        struct source_frame frames[SYMBOLS_MOST_INLINED];
        uint32_t loops[SYMBOLS_MOST_INLINED];
        uint64_t address = KEY_OF(names->addresses, span).a;
        *span =
            (struct span_of_frames){names->found.count, symbols_lookup(symbols, address, frames)};
        if (span->count == 0)
            fail("out of memory");
        loop_finder_place(names->finder, address, frames, span->count, loops);
        for (uint32_t i = 0; i < span->count; i++) {
            PUSH(names->found, frames[i]);
            PUSH(names->loops, loops[i]);
        }
    }
}

static uint32_t intern_loop(struct call_tree *tree, const struct loop_finder *finder, uint32_t id)
{
    struct source_loop chain[SOURCE_LOOPS_MOST_DEPTH];
    size_t count = loop_finder_chain(finder, id, chain);
    uint32_t loop = NO_LOOP;
    while (count-- > 0)
        loop = call_tree_loop(tree,
                              (struct loop){loop, strings_intern(&tree->strings, chain[count].file),
                                            chain[count].line, chain[count].address});
    return loop;
}

static void intern_frames(struct trace *trace, struct module_names *names, const char *path)
{
    struct strings *strings = &trace->tree.strings;
    const char *file = basename(path);
    names->is_mpi = starts_with(file, "libmpi") || starts_with(file, "libfmpi");
    names->is_libc =
        starts_with(file, "libc.") || starts_with(file, "libc-") || starts_with(file, "libpthread");
    names->is_openmp = trace->path_view == PATHS_LOGICAL && openmp_is_runtime_file(file);
    names->frames = NEW(struct frame, names->found.count);
    uint32_t module = strings_intern(strings, path);
    for (size_t i = 0; i < names->found.count; i++) {
        const struct source_frame *found = &names->found.at[i];
        names->frames[i] =
            (struct frame){strings_intern(strings, found->function),
                           strings_intern(strings, found->file ? found->file : ""),
                           module,
                           found->line,
                           FRAME_INLINED,
                           intern_loop(&trace->tree, names->finder, names->loops.at[i])};
    }
    EACH (span, names->addresses.values)
        names->frames[span->first].kind = FRAME_CALLED;
    if (names->hides_sde)
        PUSH(trace->processes.at[trace->first_owned].notes,
             heap_printf("%s has libsde linked in statically, so any software-defined events of "
                         "its own were not recorded. Link it to libsde.so.",
                         path));
}

/* Runs from before loops were saved mention no code. */
static bool should_have_loops(const struct run *run)
{
    EACH (image, run->images)
        if (image->facts->code_block_count)
            return true;
    return false;
}

static void note_losses(const struct run *run, const struct module_names *names,
                        const struct log_module *module)
{
    bool lacks_loops = names->finder && loop_finder_lacks_loops(names->finder);
    if (!names->is_missing && !lacks_loops)
        return;
    struct trace *trace = run->trace;
    struct stat status;
    const char *saved =
        heap_printf("%s/%s/%s", trace->source,
                    names->is_missing ? RUN_MODULES_FOLDER : RUN_LOOPS_FOLDER, module->key);
    bool exists = *module->key && lstat(saved, &status) == 0;
    if (!names->is_missing && !exists && !should_have_loops(run))
        return;
    bool is_damaged = exists && (names->is_missing || loop_finder_met_damage(names->finder));
    const char *cause = is_damaged ? heap_printf("%s is damaged, and %s", saved, module->path)
                        : exists   ? heap_printf("%s is incomplete, and %s", saved, module->path)
                        : names->is_missing
                            ? heap_printf("%s was not saved in the run and", module->path)
                            : heap_printf("The run has no %s, and %s", saved, module->path);
    const char *fate = names->copy_errno == EFBIG ? "is too large to read under this ulimit -f"
                       : names->copy_errno
                           ? heap_printf("cannot be read (%s)", strerror(names->copy_errno))
                           : "has since changed or gone";
    PUSH(trace->processes.at[trace->first_owned].notes,
         heap_printf("%s %s, so %s.", cause, fate,
                     names->is_missing ? "its functions have no names"
                                       : "some of its loops are missing"));
}

/* Whether a frame that has only such frames above it just starts the process or the thread. */
static bool is_start_up(const struct module_names *names, const struct source_frame *frame,
                        bool is_outermost)
{
    static const char *const starts[] = {"__libc_start_", "clone", "__clone", "start_thread"};
    if (!frame->is_named)
        return is_outermost || names->is_libc;
    for (size_t i = 0; names->is_libc && i < COUNT_OF(starts); i++)
        if (starts_with(frame->function, starts[i]))
            return true;
    return strcmp(frame->function, "_start") == 0;
}

static struct named_path add_address(struct naming *naming, struct named_path parent,
                                     struct key raw)
{
    struct call_tree *tree = &naming->run->trace->tree;
    uint32_t module = (uint32_t)raw.a, path = parent.path;
    if (module == NONE) {
        path = call_tree_named_child(tree, path, "[code in no file]");
        return (struct named_path){path, .outside_mpi = path};
    }
    if (naming->run->modules.at[module].is_recorder)
        return parent;
    const struct module_names *names = &naming->modules[module];
    struct span_of_frames span =
        names->addresses.values.at[map_find(&names->addresses.map, raw.b, 0)];
    const struct source_frame *outer = &names->found.at[span.first];
    if (path == PATH_ROOT && is_start_up(names, outer, raw.a >> 32 == LOG_PATH_ROOT))
        return parent;
    if (parent.awaits_function) {
        uint32_t own = openmp_child(tree, path, names->frames[span.first], !outer->is_named);
        path = tree->paths.at[own].plain == tree->paths.at[path].plain ? path : own;
        return (struct named_path){path, .outside_mpi = path};
    }
    char *call = names->is_mpi ? mpi_name_of(outer->function) : NULL;
    if (call) {
        path = call_tree_named_child(tree, parent.outside_mpi, call);
        heap_free(call);
        return (struct named_path){path, parent.outside_mpi, .is_closed = true};
    }
    for (uint32_t i = 0; i < span.count; i++) {
        struct frame frame = names->frames[span.first + i];
        path = naming->run->trace->path_view != PATHS_LOGICAL
                   ? call_tree_child(tree, path, frame)
                   : openmp_child(tree, path, frame, parent.awaits_body && !outer[i].is_named);
    }
    return (struct named_path){path, .outside_mpi = names->is_mpi ? parent.outside_mpi : path};
}

static struct named_path before_body(uint32_t path)
{
    return (struct named_path){path, .outside_mpi = path, .awaits_body = true};
}

static struct named_path without_openmp(struct named_path named)
{
    return named.is_in_openmp ? before_body(named.outside_openmp) : named;
}

/* An OpenMP runtime's frames differ between a master and its workers. So they show only at the end
 * of a sample's path, as one frame if they have a name. */
static struct named_path in_openmp(struct call_tree *tree, struct named_path parent,
                                   const char *name)
{
    uint32_t outside = without_openmp(parent).path;
    uint32_t path = name ? call_tree_named_child(tree, outside, name) : outside;
    return (struct named_path){path, path, .is_in_openmp = true, .outside_openmp = outside};
}

/* A runtime's own addresses come only from logs that were written without its agent. */
static struct named_path add_frame(struct naming *naming, const struct run_process *process,
                                   struct named_path parent, struct key raw)
{
    struct call_tree *tree = &naming->run->trace->tree;
    uint32_t module = (uint32_t)raw.a;
    if (module == RAW_FUNCTION) {
        parent = without_openmp(parent);
        parent.awaits_function = true;
        return parent;
    }
    if (module == RAW_FORK || module == RAW_RUNTIME)
        return in_openmp(tree, parent,
                         module == RAW_FORK ? NULL : process->call_names.texts.at[raw.b]);
    if (module != NONE && parent.is_in_openmp && naming->modules[module].is_libc)
        return parent;
    if (module != NONE && naming->modules[module].is_openmp)
        return in_openmp(tree, parent, NAME_OMP_OVERHEAD);
    return add_address(naming, without_openmp(parent), raw);
}

static struct named_path add_from_agent(struct call_tree *tree, const struct run_process *process,
                                        struct named_path parent, struct key raw)
{
    if ((uint32_t)raw.a == RAW_LOGICAL) {
        uint32_t path =
            call_tree_child(tree, without_openmp(parent).path, logical_frame(tree, process, raw.b));
        return (struct named_path){path, .outside_mpi = path, .is_logical = true};
    }
    uint32_t path = logical_annotate(tree, parent.path, process->call_names.texts.at[raw.b]);
    if (parent.outside_mpi == parent.path)
        parent.outside_mpi = path;
    parent.path = path;
    return parent;
}

typedef ARRAY(bool) path_set;

/* The analysis may not add paths. Time off the CPU goes under a function that makes calls. */
static void prepare_callers(struct call_tree *tree, path_set *prepared, uint32_t caller)
{
    while (prepared->count <= caller)
        PUSH(*prepared, false);
    while (!prepared->at[caller]) {
        prepared->at[caller] = true;
        call_tree_named_child(tree, call_tree_whole(tree, caller), NAME_OFF_CPU);
        caller = tree->paths.at[caller].parent;
    }
}

static uint32_t add_call(struct call_tree *tree, struct named_path parent, const char *name)
{
    uint32_t caller = role_is_mpi(role_of(name)) ? parent.outside_mpi : parent.path;
    if (parent.is_closed)
        caller = parent.outside_mpi;
    /* A worker idles between regions, and not in the last one that it ran. */
    if (strcmp(name, NAME_IDLE) == 0)
        caller = PATH_ROOT;
    /* Another tool's wrapper has the name of the call that it wraps. */
    if (caller != PATH_ROOT && !parent.is_logical &&
        strcmp(call_tree_name(tree, caller), name) == 0)
        caller = tree->paths.at[caller].parent;
    return call_tree_named_child(tree, caller, name);
}

/* An origin may lie in a stream that was read later. A region's place depends on where it ends,
 * which may come after its first use, so regions come last. So do origins that form a circle. */
static id_array naming_order(const struct run_process *process)
{
    enum { MOST_ROUNDS = 256 };
    size_t count = process->raw_paths.keys.count;
    bool *is_placed = NEW(bool, count), is_last = false;
    is_placed[LOG_PATH_ROOT] = is_placed[LOG_PATH_PARTIAL] = true;
    id_array order = {0};
    for (int round = 0; LOG_PATH_FIRST + order.count < count; round++) {
        size_t before = order.count;
        for (size_t i = LOG_PATH_FIRST; i < count; i++) {
            struct key raw = process->raw_paths.keys.at[i];
            bool is_ready =
                is_placed[raw.a >> 32] && !raw_is_derived(raw) &&
                ((uint32_t)raw.a != RAW_ORIGIN || is_placed[process->origins.values.at[raw.b]]);
            if (!is_placed[i] && (is_ready || is_last)) {
                is_placed[i] = true;
                PUSH(order, i);
            }
        }
        is_last = order.count == before || round == MOST_ROUNDS;
    }
    heap_free(is_placed);
    return order;
}

static void name_process(struct naming *naming, struct run_process *process, path_set *prepared)
{
    struct call_tree *tree = &naming->run->trace->tree;
    size_t count = process->raw_paths.keys.count;
    struct named_path *named = NEW(struct named_path, count);
    uint32_t partial = call_tree_named_child(tree, PATH_ROOT, NAME_PARTIAL);
    uint32_t start_up = call_tree_named_child(tree, PATH_ROOT, "[start-up]");
    named[LOG_PATH_PARTIAL] = (struct named_path){partial, .outside_mpi = partial};
    process->paths = NEW(uint32_t, count);
    process->paths[LOG_PATH_PARTIAL] = partial;
    id_array order = naming_order(process);
    EACH (next, order) {
        uint32_t i = *next;
        struct key raw = process->raw_paths.keys.at[i];
        struct named_path parent = named[raw.a >> 32];
        if (raw_is_derived(raw)) {
            named[i].path = named[i].outside_mpi = regions_name_path(tree, process, raw);
            prepare_callers(tree, prepared, tree->paths.at[named[i].path].parent);
        } else if ((uint32_t)raw.a == RAW_ORIGIN) {
            named[i] = before_body(without_openmp(named[process->origins.values.at[raw.b]]).path);
        } else if ((uint32_t)raw.a == RAW_CALL) {
            named[i].path =
                add_call(tree, without_openmp(parent), process->call_names.texts.at[raw.b]);
            prepare_callers(tree, prepared, tree->paths.at[named[i].path].parent);
        } else if ((uint32_t)raw.a == RAW_LOGICAL || (uint32_t)raw.a == RAW_NOTE) {
            named[i] = parent.is_closed ? parent : add_from_agent(tree, process, parent, raw);
        } else {
            named[i] = parent.is_closed ? parent : add_frame(naming, process, parent, raw);
        }
        process->paths[i] = named[i].path;
    }
    RELEASE(order);
    for (size_t i = 0; i < count; i++)
        process->paths[i] = named[i].path == PATH_ROOT ? start_up : named[i].path;
    heap_free(named);
    map_release(&process->raw_paths);
    TABLE_RELEASE(process->origins);
    map_release(&process->logical_frames);
}

static void rename_paths(void *context, struct process *process)
{
    struct run_process *source = &((struct run *)context)->processes.at[process->id];
    EACH (location, process->threads)
        location_rename_paths(location, source->paths);
    heap_free(source->paths);
}

void run_name_paths(struct run *run)
{
    struct trace *trace = run->trace;
    struct call_tree *tree = &trace->tree;
    struct naming naming = {run, NEW(struct module_names, run->modules.count)};
    EACH (process, run->processes)
        EACH (raw, process->raw_paths.keys) {
            uint32_t module = (uint32_t)raw->a;
            if (module < run->modules.count && !run->modules.at[module].is_recorder)
                (void)ENTRY(naming.modules[module].addresses, raw->b, 0);
        }
    parallel_for(trace->threads, run->modules.count, look_up, &naming);
    for (size_t i = 0; i < run->modules.count; i++) {
        intern_frames(trace, &naming.modules[i], run->modules.at[i].path);
        note_losses(run, &naming.modules[i], &run->modules.at[i]);
    }

    path_set prepared = {0};
    prepare_callers(tree, &prepared, PATH_ROOT);
    for (uint32_t id = trace->first_owned; id < trace->end_owned; id++) {
        size_t known = tree->paths.count;
        name_process(&naming, &run->processes.at[id], &prepared);
        for (size_t path = known, end = tree->paths.count; path < end; path++)
            call_tree_whole(tree, path);
    }
    RELEASE(prepared);
    workers_each(trace, rename_paths, run);
}
