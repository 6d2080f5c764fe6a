/* Time in memcpy or exp is the calling line's, as far as its author is concerned. */
#include "report/overview.h"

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

static bool is_system_header(const char *file)
{
    return strstr(file, "/include/c++/") || strncmp(file, "/usr/include/", 13) == 0 ||
           strncmp(file, "/usr/lib/", 9) == 0;
}

static bool is_python_library(const char *file)
{
    return strncmp(file, "<frozen ", 8) == 0 || strstr(file, " internals>") /* NumPy's */ ||
           (strstr(file, "/lib/python3.") && !strstr(file, "-packages/"));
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
    enum verdict *verdict = ENTRY(*verdicts, path->frame.module, path->frame.file);
    if (*verdict == NOT_JUDGED) {
        const char *file = call_tree_text(tree, path->frame.file);
        bool is_theirs = is_runtime_module(call_tree_text(tree, path->frame.module)) ||
                         is_system_header(file) || is_python_library(file);
        *verdict = is_theirs ? OF_RUNTIME : OF_PROGRAM;
    }
    return *verdict == OF_RUNTIME;
}

/* An offset in a stripped extension tells a script's author less than the line that led there. */
static bool is_nameless_under_script(const struct call_tree *tree, struct frame frame,
                                     uint32_t source)
{
    if (strcmp(call_tree_text(tree, tree->paths.at[source].frame.module), "Python") != 0)
        return false;
    const char *module = basename(call_tree_text(tree, frame.module));
    const char *name = call_tree_text(tree, frame.name);
    size_t length = strlen(module);
    return strncmp(name, module, length) == 0 && name[length] == '+';
}

struct subject *subjects_find(const struct trace *trace)
{
    const struct call_tree *tree = &trace->tree;
    struct subject *subjects = NEW(struct subject, tree->paths.count);
    verdict_table verdicts = {0};
    for (uint32_t id = 1; id < tree->paths.count; id++) {
        const struct path *path = &tree->paths.at[id];
        subjects[id] = subjects[path->parent];
        if (is_runtime(trace, path, &verdicts) ||
            is_nameless_under_script(tree, path->frame, subjects[id].source))
            continue;
        subjects[id].path = id;
        if (path->frame.file != NO_TEXT && !role_is_mpi(path->role))
            subjects[id].source = id;
        else if ((role_is_mpi(path->role) || role_is_openmp(path->role)) &&
                 subjects[id].source == PATH_ROOT)
            subjects[id].source = path->parent;
    }
    for (uint32_t id = 1; id < tree->paths.count; id++)
        if (subjects[id].path == PATH_ROOT)
            subjects[id] = (struct subject){
                .path = id, .source = tree->paths.at[id].frame.file == NO_TEXT ? PATH_ROOT : id};
    TABLE_RELEASE(verdicts);
    return subjects;
}
