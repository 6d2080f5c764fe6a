#include "trace/otf2/reader.h"

#include "base/files.h"
#include "trace/otf2/loader.h"

#include <glob.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>

static const char suffix[] = ".otf2";

/* At the peak of the analysis; see docs/large-traces.md. */
static const double memory_per_event_byte = 0.9;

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

/* A damaged count, too, makes the library ask for more memory than there is. */
static bool has_memory_to_spare(void)
{
    size_t size = 2 * OTF2_CHUNK_SIZE_MAX;
    void *probe = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return probe != MAP_FAILED && munmap(probe, size) == 0;
}

const char *archive_refusal(void)
{
    if (!has_memory_to_spare())
        fail(OUT_OF_MEMORY);
    return FAULT_DAMAGED;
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
        fail("%s %s", archive->anchor, archive_refusal());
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

static bool is_chunk_size(uint64_t bytes)
{
    return bytes >= OTF2_CHUNK_SIZE_MIN && bytes <= OTF2_CHUNK_SIZE_MAX;
}

static void read_layout(OTF2_Reader *reader, void *context)
{
    struct archive *archive = context;
    OTF2_FileSubstrate substrate;
    OTF2_Compression compression;
    if (OTF2_Reader_GetChunkSize(reader, &archive->event_chunk_bytes,
                                 &archive->definition_chunk_bytes) ||
        !is_chunk_size(archive->event_chunk_bytes) ||
        !is_chunk_size(archive->definition_chunk_bytes))
        fail("%s " FAULT_DAMAGED, archive->anchor);
    if (OTF2_Reader_GetFileSubstrate(reader, &substrate) || substrate != OTF2_SUBSTRATE_POSIX ||
        OTF2_Reader_GetCompression(reader, &compression) || compression != OTF2_COMPRESSION_NONE)
        fail("%s is damaged, or its files are compressed or in a SION container", archive->anchor);
    dialect_recognise(archive, reader);
}

static uint64_t weigh(void *context, uint32_t process)
{
    struct archive *archive = context;
    uint64_t bytes = 0;
    EACH (location, archive->processes[process].locations) {
        char *path = heap_printf("%s/%" PRIu64 ".evt", archive->stem, location->id);
        bytes += file_bytes(path);
        heap_free(path);
    }
    archive->own_event_bytes += bytes;
    return (uint64_t)(memory_per_event_byte * (double)bytes);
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
    const char *fault = survey_anchor(anchor);
    if (fault)
        fail("%s %s", anchor, fault);
    OTF2_Error_RegisterCallback(keep_quiet, NULL);
    archive_with_reader(&archive, read_layout, &archive);
    archive_read_definitions(&archive);
    workers_divide(trace, weigh, &archive);
    trace_stage(trace, "reading events", archive.own_event_bytes);
    workers_each(trace, read_events, &archive);
    if (!trace->is_sampled)
        name_paths(&archive);
    workers_unify_trees(trace);
}
