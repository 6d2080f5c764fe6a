/* The state of reading one process's events. Its callbacks are in a file for each family. */
#pragma once

#include "trace/otf2/archive.h"

/* A process numbers its paths by parent and region. A region is an index of archive.regions, or
 * this plus the string that names a program. */
#define REGION_PROGRAM (UINT64_C(1) << 32)

struct open_call {
    uint64_t region;
    uint32_t path;
    uint32_t team; /* whose parallel region it is, or NONE */
};

/* A team, as its master saw it. */
struct team_times {
    ticks fork, join;
    uint32_t path;          /* at the fork */
    uint32_t parallel_path; /* on the master */
    uint32_t next;          /* the next team with the same communicator, or NONE */
};

struct team_list {
    uint32_t first, last, count;
};

/* The calls that a task had open when it was suspended, outermost first. */
typedef ARRAY(struct open_call) call_stack;

struct probe {
    uint32_t end, receive;
};

/* What is known of the location that is being read. */
struct reading {
    struct location *location;
    call_stack stack;
    bool is_moved;    /* the next call must go through threads_enter */
    bool has_pending; /* the next event must call loader_settle first */

    uint32_t entering_team; /* the next call is its parallel region; or NONE */
    uint32_t left_team,
        left_path;  /* a worker has left this team's region, and waits for the join */
    id_array forks; /* teams that it has forked and not joined */
    bool has_new_fork;
    uint32_t team_depth;
    TABLE(uint32_t) last_teams; /* by communicator: the last that it was in, plus 1 */

    uint64_t task;    /* the explicit task that it runs, or 0 */
    size_t task_base; /* the calls below this are the implicit task's */
    bool starts_task;
    uint32_t creator_path; /* of a pthread, or NONE */

    uint32_t probe; /* the end of a probe whose message is not received yet, or NONE */
    bool probe_has_receive;
};

struct loader {
    struct archive *archive;
    struct process *process;
    struct map *paths;
    struct reading now;
    uint32_t program_path;
    TABLE(uint32_t) requests; /* ends, by request, while they are open */
    ARRAY(struct probe) probes;
    ARRAY(struct team_times) teams;
    TABLE(struct team_list) team_lists; /* by communicator */
    TABLE(call_stack) suspended;        /* by task */
    TABLE(uint32_t) creators;           /* paths, by thread contingent and serial number */
    TABLE(uint32_t) context_paths;
    struct map team_numbers; /* of the dialect */
};

/* The parameters with which every callback starts. */
#define EVENT                                                                                      \
    OTF2_LocationRef from, OTF2_TimeStamp time, uint64_t position, void *data,                     \
        OTF2_AttributeList *attributes

void loader_settle(struct loader *loader, ticks time);

/* Every callback starts with this. */
#define BEGIN_EVENT(loader)                                                                        \
    struct loader *loader = data;                                                                  \
    if (__builtin_expect((loader)->now.has_pending, 0))                                            \
    loader_settle(loader, time)

static inline uint32_t loader_path(struct loader *loader, uint32_t parent, uint64_t region)
{
    return map_intern(loader->paths, parent, region);
}

/* The path of the innermost open call. */
static inline uint32_t loader_current(const struct loader *loader)
{
    return loader->now.stack.count ? LAST(loader->now.stack).path : PATH_ROOT;
}

static inline OTF2_CallbackCode loader_add_detail(struct loader *loader, ticks time,
                                                  struct detail detail)
{
    location_add_detail(loader->now.location, time, detail);
    return OTF2_CALLBACK_SUCCESS;
}

void loader_enter(struct loader *loader, ticks time, uint64_t region, uint32_t path);
void loader_leave(struct loader *loader, ticks time);

/* Enters a call that may not simply lie under the open one. */
void threads_enter(struct loader *loader, ticks time, uint64_t region);
void threads_left_region(struct loader *loader, struct open_call region);

OTF2_CallbackCode loader_read_metric(EVENT, OTF2_MetricRef metric, uint8_t count,
                                     const OTF2_Type *types, const OTF2_MetricValue *values);

/* Also turns a rank into one within the communicator, where it is not. */
uint32_t messages_communicator(const struct loader *loader, OTF2_CommRef id, uint32_t *rank);

uint32_t messages_channel(struct loader *loader, enum direction direction, OTF2_CommRef id,
                          uint32_t peer, uint32_t tag);

/* The end of an open request, or NONE. */
uint32_t messages_close_request(struct loader *loader, uint64_t request);

void messages_leave_probe(struct loader *loader, ticks time);
void messages_resolve_probes(struct loader *loader);

#define ON(kind, function) OTF2_EvtReaderCallbacks_Set##kind##Callback(callbacks, function)
void messages_subscribe(OTF2_EvtReaderCallbacks *callbacks);
void threads_subscribe(OTF2_EvtReaderCallbacks *callbacks);
void windows_subscribe(OTF2_EvtReaderCallbacks *callbacks);

/* For an exported run. Its callbacks replace some of those above. */
void dialect_subscribe(OTF2_EvtReaderCallbacks *callbacks);
void dialect_start_location(struct loader *loader, OTF2_LocationRef id);
void dialect_finish_process(struct loader *loader);
