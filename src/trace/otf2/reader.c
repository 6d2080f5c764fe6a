#include "trace/otf2/reader.h"

#include "trace/otf2/loader.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

static const char suffix[] = ".otf2";

static void release_glob(void *found)
{
    globfree(found);
}

const char *otf2_find_anchor(const char *path)
{
    size_t length = strlen(path);
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISDIR(status.st_mode))
        return length > strlen(suffix) && strcmp(path + length - strlen(suffix), suffix) == 0
                   ? path
                   : NULL;

    char *escaped = NEW(char, 2 * length + 1);
    for (size_t i = 0, at = 0; i < length; i++) {
        if (strchr("\\*?[", path[i]))
            escaped[at++] = '\\';
        escaped[at++] = path[i];
    }
    glob_t *found = NEW(glob_t, 1);
    const char *slash = path[length - 1] == '/' ? "" : "/";
    if (glob(heap_printf("%s%s*%s", escaped, slash, suffix), 0, NULL, found) != 0)
        return NULL;
    heap_adopt(found, release_glob);
    if (found->gl_pathc > 1)
        fail("%s holds several traces; name one, such as %s", path, found->gl_pathv[0]);
    return found->gl_pathv[0];
}

const char *archive_string(const struct archive *archive, OTF2_StringRef id)
{
    const char **text = LOOK_UP(archive->strings, id);
    return text ? *text : "";
}

bool archive_file_is_whole(const char *path)
{
    static const char marker[] = {2, 1};
    char end[4];
    struct stat status;
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return false;
    ssize_t size = fstat(file, &status) == 0
                       ? pread(file, end, sizeof end, larger(0, status.st_size - (off_t)sizeof end))
                       : 0;
    close(file);
    /* Published traces have been through tools that end every file with a line end. */
    while (size > 0 && (end[size - 1] == '\n' || end[size - 1] == '\r'))
        size--;
    return size >= 2 && memcmp(end + size - 2, marker, 2) == 0;
}

const char *archive_diagnosis(const char *path)
{
    if (access(path, R_OK) != 0)
        return errno == ENOENT ? "is missing" : heap_printf("cannot be read (%s)", strerror(errno));
    return archive_file_is_whole(path) ? "is damaged" : "is cut short";
}

struct opened {
    OTF2_Reader *reader;
    void (*work)(OTF2_Reader *, void *);
    void *context;
};

static void do_work(void *context)
{
    struct opened *reading = context;
    reading->work(reading->reader, reading->context);
}

void archive_with_reader(const struct archive *archive, void (*work)(OTF2_Reader *, void *),
                         void *context)
{
    struct opened reading = {OTF2_Reader_Open(archive->anchor), work, context};
    if (!reading.reader)
        fail("%s is damaged, or is no OTF2 anchor file", archive->anchor);
    OTF2_Reader_SetSerialCollectiveCallbacks(reading.reader);
    struct error error;
    bool done = heap_guard(heap_current(), do_work, &reading, &error);
    OTF2_Reader_Close(reading.reader);
    if (!done)
        fail("%s", error.text);
}

static OTF2_ErrorCode keep_quiet(void *data, const char *file, uint64_t line, const char *function,
                                 OTF2_ErrorCode code, const char *format, va_list arguments)
{
    return code;
}

static void read_events(void *archive, struct process *process)
{
    archive_read_events(archive, process);
}

struct renaming {
    const struct trace *trace;
    uint32_t **paths; /* by process */
};

static void rename_paths(void *context, struct process *process)
{
    uint32_t *paths = ((struct renaming *)context)->paths[process->id];
    EACH (location, process->threads)
        location_rename_paths(location, paths);
    heap_free(paths);
}

/* Each process has numbered its paths for itself. */
static void name_paths(struct archive *archive)
{
    struct trace *trace = archive->trace;
    struct call_tree *tree = &trace->tree;
    struct renaming renaming = {trace, NEW(uint32_t *, trace->processes.count)};
    for (uint32_t id = trace->first_owned; id < trace->end_owned; id++) {
        struct map *own = &archive->processes[id].paths;
        uint32_t *paths = renaming.paths[id] = NEW(uint32_t, own->keys.count);
        for (size_t i = 1; i < own->keys.count; i++) {
            struct key key = own->keys.at[i];
            paths[i] =
                key.b >= REGION_PROGRAM
                    ? call_tree_named_child(
                          tree, paths[key.a],
                          basename(archive_string(archive, key.b - REGION_PROGRAM)))
                    : call_tree_child(tree, paths[key.a], archive->regions.values.at[key.b].frame);
        }
        map_release(own);
    }
    workers_each(trace, rename_paths, &renaming);
    heap_free(renaming.paths);
}

void otf2_read(struct trace *trace, const char *anchor)
{
    struct archive archive = {
        trace, anchor, .stem = heap_printf("%.*s", (int)(strlen(anchor) - strlen(suffix)), anchor)};
    struct stat status;
    if (stat(anchor, &status) != 0 || access(anchor, R_OK) != 0)
        fail("%s %s", anchor, archive_diagnosis(anchor));
    if (!S_ISREG(status.st_mode))
        fail("%s is no OTF2 anchor file", anchor);
    OTF2_Error_RegisterCallback(keep_quiet, NULL);
    archive_read_definitions(&archive);
    workers_divide(trace);
    workers_each(trace, read_events, &archive);
    name_paths(&archive);
    workers_unify_trees(trace);
}
