/* Time in memcpy or exp is the calling line's, as far as its author is concerned. */
#include "report/overview.h"
#include "symbols/function_table.h"

bool is_runtime_module(const char *path)
{
    static const char *const libraries[] = {
        "libc",      "libm",    "libmvec",     "libpthread",  "libdl",     "librt",  "ld",
        "libstdc++", "libc++",  "libc++abi",   "libgcc_s",    "libgomp",   "libomp", "libiomp5",
        "libimf",    "libsvml", "libgfortran", "libquadmath", "libifcore", "[vdso]", NAME_LOCKS};
    const char *file = basename(path);
    size_t stem = strcspn(file, ".-");
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        if (strlen(libraries[i]) == stem && strncmp(file, libraries[i], stem) == 0)
            return true;
    return false;
}

/* What a compiler inlines from its own library, the system's, or a common one of templates. */
static bool is_system_header(const char *file)
{
    static const char *const roots[] = {"/usr/include/", "/usr/lib/", "/rustc/", "/rust/deps/"};
    for (size_t i = 0; i < COUNT_OF(roots); i++)
        if (strncmp(file, roots[i], strlen(roots[i])) == 0)
            return true;
    static const char *const folders[] = {"/include/c++/", "/lib/gcc/", "/lib/clang/",
                                          "/include/boost/", "/Eigen/src/"};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (strstr(file, folders[i]))
            return true;
    return false;
}

bool is_installed_source(const char *file)
{
    return is_system_header(file) || strstr(file, "/lib/python3.");
}

static bool is_python_library(const char *file)
{
    return strncmp(file, "<frozen ", 8) == 0 || strstr(file, " internals>") /* NumPy's */ ||
           (strstr(file, "/lib/python3.") && !strstr(file, "-packages/"));
}

static bool is_runtime_frame(const struct call_tree *tree, struct frame frame)
{
    const char *file = call_tree_text(tree, frame.file);
    return is_runtime_module(call_tree_text(tree, frame.module)) || is_system_header(file) ||
           is_python_library(file);
}

enum verdict { NOT_JUDGED, OF_RUNTIME, OF_PROGRAM };
typedef TABLE(enum verdict) verdict_table; /* by module and file */

static bool is_runtime(const struct trace *trace, const struct path *path, verdict_table *verdicts)
{
    const struct call_tree *tree = &trace->tree;
    if (role_is_mpi(path->role))
        return false;
    if (path->frame.module == NO_TEXT)
        return trace->is_sampled;
    if (path->frame.file == NO_TEXT &&
        strstr(call_tree_text(tree, path->frame.name), FUNCTION_STUB_SUFFIX))
        return true;
    enum verdict *verdict = ENTRY(*verdicts, path->frame.module, path->frame.file);
    if (*verdict == NOT_JUDGED)
        *verdict = is_runtime_frame(tree, path->frame) ? OF_RUNTIME : OF_PROGRAM;
    return *verdict == OF_RUNTIME;
}

static bool is_nameless(const struct call_tree *tree, struct frame frame)
{
    if (frame.file != NO_TEXT)
        return false;
    const char *module = basename(call_tree_text(tree, frame.module));
    const char *name = call_tree_text(tree, frame.name);
    size_t length = strlen(module);
    return strncmp(name, module, length) == 0 && name[length] == '+';
}

/* An offset inside a stripped library tells less than the function through which that was entered,
 * or than a script's line. In a stripped program it is all that there is. */
static bool is_best_left_to(const struct call_tree *tree, struct frame frame, struct subject caller)
{
    if (caller.path == PATH_ROOT || !is_nameless(tree, frame))
        return false;
    if (strcmp(call_tree_text(tree, tree->paths.at[caller.source].frame.module), "Python") == 0)
        return true;
    if (!strstr(basename(call_tree_text(tree, frame.module)), ".so"))
        return false;
    struct frame entry = tree->paths.at[caller.path].frame;
    return caller.source == PATH_ROOT ? entry.module == frame.module && !is_nameless(tree, entry)
                                      : caller.source != caller.path;
}

uint32_t caller_with_line(const struct call_tree *tree, uint32_t path)
{
    uint32_t parent = tree->paths.at[path].parent, in_library = PATH_ROOT;
    for (uint32_t id = parent; id != PATH_ROOT; id = tree->paths.at[id].parent) {
        struct frame frame = tree->paths.at[id].frame;
        if (!frame.line)
            continue;
        if (!is_runtime_frame(tree, frame))
            return id;
        in_library = in_library == PATH_ROOT ? id : in_library;
    }
    return in_library == PATH_ROOT ? parent : in_library;
}

double subject_weight(const struct call_tree *tree, struct subject subject, double seconds)
{
    return tree->paths.at[subject.source].frame.line ? seconds : seconds / 20;
}

/* C's functions, C++'s streams, and the statements of GNU's and Intel's Fortran. */
static bool formats_text(const char *function)
{
    static const char *const signs[] = {"printf",
                                        "scanf",
                                        "_M_insert",
                                        "_M_extract",
                                        "stream::operator",
                                        "num_put",
                                        "num_get",
                                        "formatted_transfer",
                                        "list_formatted_",
                                        "_gfortrani_write_",
                                        "_gfortrani_read_",
                                        "for_write_seq_fmt",
                                        "for_write_seq_lis",
                                        "for_read_seq_fmt",
                                        "for_read_seq_lis"};
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (strstr(function, signs[i]))
            return !strstr(function, "unformatted");
    return false;
}

typedef TABLE(enum chore) chore_table; /* by name; CHORE_COUNT stands for none */

/* Of a call, or a frame of the runtime. */
static enum chore chore_of(const struct call_tree *tree, const struct path *path, enum chore above,
                           chore_table *chores)
{
    if (path->role != ROLE_NONE)
        return path->role == ROLE_IO      ? CHORE_IO
               : path->role == ROLE_SLEEP ? CHORE_SLEEP
                                          : CHORE_NONE;
    enum chore *own = ENTRY(*chores, path->frame.name, 0);
    if (*own == CHORE_NONE)
        *own = formats_text(call_tree_text(tree, path->frame.name)) ? CHORE_TEXT : CHORE_COUNT;
    return *own == CHORE_TEXT ? CHORE_TEXT : above;
}

/* The nearest caller that is the same function, or PATH_ROOT. */
static uint32_t recurring_caller(const struct call_tree *tree, const struct subject *subjects,
                                 uint32_t path)
{
    enum { LONGEST_CYCLE = 4 };
    struct frame frame = tree->paths.at[path].frame;
    for (int i = 0; i < LONGEST_CYCLE && path != PATH_ROOT; i++) {
        path = subjects[tree->parents.at[path]].path;
        if (tree->paths.at[path].frame.name == frame.name &&
            tree->paths.at[path].frame.file == frame.file)
            return path;
    }
    return PATH_ROOT;
}

/* Most paths are their own family, and only those under a tangle are looked up. */
static void find_families(const struct call_tree *tree, struct subject *subjects)
{
    const struct path *paths = tree->paths.at;
    bool *is_tangled = NEW(bool, tree->plain_paths.count);
    for (uint32_t id = 1; id < tree->paths.count; id++) {
        uint32_t caller = subjects[paths[id].parent].path;
        subjects[id].family =
            subjects[id].path == id ? recurring_caller(tree, subjects, id) : PATH_ROOT;
        is_tangled[paths[subjects[id].family].plain] = true;
        is_tangled[paths[caller].plain] |= subjects[id].path == id && caller != paths[id].parent;
    }
    is_tangled[paths[PATH_ROOT].plain] = false;
    TABLE(uint32_t) families = {0};
    for (uint32_t id = 1; id < tree->paths.count; id++) {
        uint32_t caller = subjects[paths[id].parent].path, recurring = subjects[id].family;
        subjects[id].family = recurring == PATH_ROOT ? paths[id].plain : subjects[recurring].family;
        if (subjects[id].path != id || !is_tangled[paths[caller].plain])
            continue;
        is_tangled[paths[id].plain] = true;
        if (recurring != PATH_ROOT)
            continue;
        uint32_t *family = ENTRY(families, subjects[caller].family, paths[id].frame.name);
        subjects[id].family = *family = *family ? *family : paths[id].plain;
    }
    TABLE_RELEASE(families);
    heap_free(is_tangled);
}

struct subject *subjects_find(const struct trace *trace)
{
    const struct call_tree *tree = &trace->tree;
    struct subject *subjects = NEW(struct subject, tree->paths.count);
    verdict_table verdicts = {0};
    chore_table chores = {0};
    for (uint32_t id = 1; id < tree->paths.count; id++) {
        const struct path *path = &tree->paths.at[id];
        subjects[id] = subjects[path->parent];
        bool is_of_runtime = is_runtime(trace, path, &verdicts);
        subjects[id].chore = is_of_runtime || path->role != ROLE_NONE
                                 ? chore_of(tree, path, subjects[id].chore, &chores)
                                 : CHORE_NONE;
        if (is_of_runtime || is_best_left_to(tree, path->frame, subjects[id]))
            continue;
        subjects[id].path = id;
        if (path->frame.file != NO_TEXT && !role_is_mpi(path->role))
            subjects[id].source = id;
        else if ((role_is_mpi(path->role) || role_is_openmp(path->role)) &&
                 subjects[id].source == PATH_ROOT)
            subjects[id].source = path->parent;
    }
    /* A stripped runtime's functions are known only by what they call. */
    for (uint32_t id = tree->paths.count; id-- > 1;) {
        uint32_t parent = tree->paths.at[id].parent;
        if (subjects[id].chore == CHORE_TEXT && subjects[parent].path != parent &&
            is_nameless(tree, tree->paths.at[parent].frame))
            subjects[parent].chore = CHORE_TEXT;
    }
    /* A thread may run nothing but libraries. */
    for (uint32_t id = 1; id < tree->paths.count; id++) {
        const struct path *path = &tree->paths.at[id];
        struct subject caller = subjects[path->parent];
        if (subjects[id].source == PATH_ROOT && caller.source != PATH_ROOT &&
            is_best_left_to(tree, path->frame, caller))
            subjects[id] = caller;
        else if (subjects[id].path == PATH_ROOT)
            subjects[id] = (struct subject){id, path->frame.file == NO_TEXT ? PATH_ROOT : id,
                                            .chore = subjects[id].chore};
    }
    find_families(tree, subjects);
    TABLE_RELEASE(verdicts);
    TABLE_RELEASE(chores);
    return subjects;
}
