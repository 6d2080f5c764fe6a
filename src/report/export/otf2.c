/* An OTF2 archive. It is written into a hidden folder, and moved into place when it is whole. Under
 * a launcher each worker writes the events that it owns, through an archive of its own in there. */
#include "base/interruption.h"
#include "format/run_directory.h"
#include "report/export/otf2_writer.h"

#include <errno.h>
#include <libgen.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { EVENT_CHUNK_BYTES = 1 << 18, MOST_BYTES_A_MEMBER = 10 };

/* The anchor comes last, since it makes the rest an archive. */
static const char *const endings[] = {"", ".def", ".otf2"};

struct draft {
    struct otf2_writer writer;
    const char *path, *folder, *name;
    const char *hidden;
    bool made_folder;
    struct last_act removal;
};

static _Noreturn void refuse(const struct draft *draft, const char *cause)
{
    fail("cannot write %s: %s", draft->path, cause);
}

static struct draft draft_for(const char *path)
{
    const char *dot = strrchr(basename(heap_printf("%s", path)), '.');
    if (!dot || strcmp(dot, ".otf2") != 0 || path[strlen(path) - 1] == '/')
        return (struct draft){.path = path, .folder = path, .name = "traces"};
    char *name = basename(heap_printf("%s", path));
    *strrchr(name, '.') = 0;
    struct draft draft = {.path = path, .folder = dirname(heap_printf("%s", path)), .name = name};
    if (!*name)
        refuse(&draft, "the archive has no name");
    return draft;
}

static char *part_in(const struct draft *draft, const char *folder, size_t part)
{
    return heap_printf("%s/%s%s", folder, draft->name, endings[part]);
}

/* A folder that has got the archive stays. */
static void remove_folders(const void *context)
{
    const struct draft *draft = context;
    if (draft->hidden)
        remove_tree(draft->hidden);
    if (draft->made_folder)
        rmdir(draft->folder);
}

static void clear_away(struct draft *draft)
{
    remove_folders(draft);
    last_act_remove(&draft->removal);
}

static void make_hidden_folder(struct draft *draft)
{
    if (run_exists(draft->folder) && draft->folder == draft->path)
        refuse(draft, "it is a run; name a new folder");
    struct stat status;
    for (size_t part = COUNT_OF(endings); part-- > 0;)
        if (lstat(part_in(draft, draft->folder, part), &status) == 0)
            refuse(draft, heap_printf("%s exists, and is not replaced",
                                      part_in(draft, draft->folder, part)));
    char *hidden = heap_printf("%s/.nacre-XXXXXX", draft->folder);
    draft->removal = (struct last_act){remove_folders, draft, NULL};
    interruption_hold();
    draft->made_folder = mkdir(draft->folder, 0777) == 0;
    draft->hidden = draft->made_folder || errno == EEXIST ? mkdtemp(hidden) : NULL;
    int cause = errno;
    if (draft->hidden)
        last_act_add(&draft->removal);
    interruption_allow();
    if (!draft->hidden)
        refuse(draft, strerror(cause));
}

void otf2_check(const char *path)
{
    struct draft draft = draft_for(path);
    export_spare_runs(path);
    make_hidden_folder(&draft);
    clear_away(&draft);
}

/* The library reports every failure here, including those that it does not return. After a failed
 * write it goes on with a buffer that it has freed, so this does not return to it, and the archive
 * is abandoned. */
static OTF2_ErrorCode give_up(void *draft, const char *file, uint64_t line, const char *function,
                              OTF2_ErrorCode code, const char *format, va_list arguments)
{
    (void)file, (void)line, (void)function, (void)format, (void)arguments;
    if (code > OTF2_SUCCESS)
        refuse(draft, OTF2_Error_GetDescription(code));
    return code;
}

/* The library mixes this, the time and the pid into an archive's identifier. glibc's would ask a
 * name server for the host's address, and Nacre contacts no server. */
__attribute__((visibility("default"))) long gethostid(void)
{
    return 0;
}

static OTF2_FlushType always_flush(void *data, OTF2_FileType type, OTF2_LocationRef location,
                                   void *caller, bool is_final)
{
    (void)data, (void)type, (void)location, (void)caller, (void)is_final;
    return OTF2_FLUSH;
}

/* One chunk a buffer, which stays in the cache; the library's own pool would grow to 128 MB. */
static void *take_chunk(void *data, OTF2_FileType type, OTF2_LocationRef location, void **chunk,
                        uint64_t size)
{
    (void)data, (void)type, (void)location;
    return *chunk ? NULL : (*chunk = malloc(size));
}

static void free_chunk(void *data, OTF2_FileType type, OTF2_LocationRef location, void **chunk,
                       bool is_final)
{
    (void)data, (void)type, (void)location, (void)is_final;
    free(*chunk);
    *chunk = NULL;
}

static const char *folder_of_worker(const struct draft *draft, uint32_t worker)
{
    return heap_printf("%s/%u", draft->hidden, worker);
}

static void open_archive(struct draft *draft)
{
    static const OTF2_FlushCallbacks flushing = {always_flush, NULL};
    static const OTF2_MemoryCallbacks memory = {take_chunk, free_chunk};
    const struct trace *trace = draft->writer.trace;
    /* A definition must fit in a chunk, and the longest are groups and names. */
    uint64_t chunk_bytes = OTF2_CHUNK_SIZE_MIN;
    chunk_bytes += MOST_BYTES_A_MEMBER * draft->writer.roster.locations.count;
    EACH (text, trace->tree.strings.texts)
        chunk_bytes = larger((int64_t)chunk_bytes, 2 * (int64_t)strlen(*text));
    OTF2_Archive *archive = draft->writer.archive = OTF2_Archive_Open(
        folder_of_worker(draft, trace->team ? trace->team->number : 0), draft->name,
        OTF2_FILEMODE_WRITE, EVENT_CHUNK_BYTES, smaller((int64_t)chunk_bytes, OTF2_CHUNK_SIZE_MAX),
        OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    OTF2_Archive_SetFlushCallbacks(archive, &flushing, NULL);
    OTF2_Archive_SetMemoryCallbacks(archive, &memory, NULL);
    OTF2_Archive_SetSerialCollectiveCallbacks(archive);
    OTF2_Archive_SetCreator(archive, "Nacre");
    if (trace->is_sampled) {
        OTF2_Archive_SetProperty(archive, DIALECT_RANKS, heap_printf("%u", trace->rank_count),
                                 true);
        OTF2_Archive_SetBoolProperty(archive, DIALECT_ONE_CLOCK, trace->has_one_clock, true);
    }
    OTF2_Archive_OpenEvtFiles(archive);
    OTF2_Archive_OpenDefFiles(archive);
}

/* The threads share the archive's lists of writers. Its own lock would stay held after a failure.
 */
static pthread_mutex_t archive_lock = PTHREAD_MUTEX_INITIALIZER;

struct turn {
    OTF2_Archive *archive;
    OTF2_LocationRef location;
    OTF2_EvtWriter *events;
};

/* Opens the location's events; or closes them, and writes its empty definitions. */
static void open_or_close(void *context)
{
    struct turn *turn = context;
    if (!turn->events) {
        turn->events = OTF2_Archive_GetEvtWriter(turn->archive, turn->location);
        return;
    }
    OTF2_Archive_CloseEvtWriter(turn->archive, turn->events);
    OTF2_Archive_CloseDefWriter(turn->archive,
                                OTF2_Archive_GetDefWriter(turn->archive, turn->location));
}

static OTF2_EvtWriter *take_turn(struct turn turn)
{
    struct error error;
    pthread_mutex_lock(&archive_lock);
    bool is_done = heap_guard(heap_current(), open_or_close, &turn, &error);
    pthread_mutex_unlock(&archive_lock);
    if (!is_done)
        fail("%s", error.text);
    return turn.events;
}

OTF2_EvtWriter *otf2_open_location(const struct otf2_writer *writer, uint32_t location)
{
    return take_turn((struct turn){writer->archive, location, NULL});
}

void otf2_close_location(const struct otf2_writer *writer, uint32_t location,
                         OTF2_EvtWriter *events)
{
    take_turn((struct turn){writer->archive, location, events});
}

static void share_hidden_folder(struct draft *draft)
{
    const struct trace *trace = draft->writer.trace;
    packet *out = NEW(packet, workers_count(trace));
    for (uint32_t worker = 0; workers_leads(trace) && worker < workers_count(trace); worker++)
        pack_text(&out[worker], draft->hidden);
    draft->hidden = (const char *)workers_exchange(trace, out)->at;
    if (access(draft->hidden, W_OK) != 0)
        refuse(draft, "it is not on a file system that all the workers share");
}

static void move(const struct draft *draft, const char *from, const char *to)
{
    if (rename(from, to) != 0)
        refuse(draft, strerror(errno));
}

static void collect_events(const struct draft *draft)
{
    const struct trace *trace = draft->writer.trace;
    const char *own = part_in(draft, folder_of_worker(draft, 0), 0);
    EACH (process, trace->processes) {
        if (workers_owns(trace, process->id))
            continue;
        const char *far =
            part_in(draft, folder_of_worker(draft, workers_owner(trace, process->id)), 0);
        const struct roster_process *listed = &draft->writer.roster.processes[process->id];
        for (uint32_t id = listed->first; id < listed->first + listed->count; id++) {
            move(draft, heap_printf("%s/%u.evt", far, id), heap_printf("%s/%u.evt", own, id));
            move(draft, heap_printf("%s/%u.def", far, id), heap_printf("%s/%u.def", own, id));
        }
    }
}

static void move_into_place(const struct draft *draft)
{
    const char *from[COUNT_OF(endings)], *to[COUNT_OF(endings)];
    for (size_t part = 0; part < COUNT_OF(endings); part++) {
        from[part] = part_in(draft, folder_of_worker(draft, 0), part);
        to[part] = part_in(draft, draft->folder, part);
    }
    int cause = 0;
    interruption_hold();
    for (size_t part = 0; !cause && part < COUNT_OF(endings); part++)
        cause = rename(from[part], to[part]) == 0 ? 0 : errno;
    interruption_allow();
    if (cause)
        refuse(draft, strerror(cause));
}

static void write_draft(void *context)
{
    struct draft *draft = context;
    struct otf2_writer *writer = &draft->writer;
    struct trace *trace = writer->trace;
    if (workers_leads(trace))
        make_hidden_folder(draft);
    if (trace->team)
        share_hidden_folder(draft);
    open_archive(draft);
    trace_stage(trace, "writing events", writer->roster.locations.count);
    workers_each(trace, otf2_write_events, writer);
    OTF2_Archive_CloseEvtFiles(writer->archive);
    OTF2_Archive_CloseDefFiles(writer->archive);
    if (!workers_leads(trace))
        OTF2_Archive_Close(writer->archive);
    workers_share(trace, writer->counts, TO_LEADER);
    if (!workers_leads(trace))
        return;
    otf2_write_definitions(writer);
    OTF2_Archive_Close(writer->archive);
    collect_events(draft);
    move_into_place(draft);
}

void otf2_write(const char *path, const struct matching *matching, bool lines)
{
    (void)lines;
    struct trace *trace = matching->trace;
    struct draft draft = draft_for(path);
    draft.writer = (struct otf2_writer){matching, trace, roster_gather(trace),
                                        .counts = NEW(packet, trace->processes.count)};
    if (trace->is_excerpt)
        strings_intern(&trace->notes, "Calls outside the window lie at its edges and take "
                                      "no time, so that all messages still match.");
    otf2_plan(&draft.writer);
    OTF2_ErrorCallback before = OTF2_Error_RegisterCallback(give_up, &draft);
    struct error error;
    bool is_written = heap_guard(heap_current(), write_draft, &draft, &error);
    OTF2_Error_RegisterCallback(before, NULL);
    if (workers_leads(trace) || !is_written)
        clear_away(&draft);
    if (!is_written)
        fail("%s", error.text);
}
