/* What the parts of the OTF2 reader share: an archive's definitions in the trace's terms. Tools
 * number their definitions sparsely and in any order, so all go through tables. */
#pragma once

#include "trace/otf2/dialect.h"
#include "trace/otf2/survey.h"
#include "trace/workers.h"

#include <otf2/otf2.h>

/* OTF2 fixes the parameters of its callbacks, and most are of no interest. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

struct region {
    struct frame frame;
    enum role role;
};

/* A node of Score-P's tree of unwound stacks. */
struct context {
    OTF2_RegionRef region;
    OTF2_CallingContextRef parent;
    OTF2_SourceCodeLocationRef place; /* these two are for the dialect */
    uint32_t path;
};

struct archive_location {
    OTF2_LocationRef id;
    const char *name;
    enum location_kind kind;
};

struct archive_communicator {
    uint32_t id; /* the trace's; for MPI_COMM_SELF, rank 0's, and the others follow */
    bool is_self;
    bool has_world_ranks; /* its events name ranks in MPI_COMM_WORLD, not in it */
};

/* Regions that the reader makes up. */
enum own_region {
    REGION_TASKS,
    REGION_THREADS,
    REGION_OFF,
    REGION_FLUSH,
    REGION_UNKNOWN,
    REGION_FIRST
};

struct archive_process {
    ARRAY(struct archive_location) locations;
    struct map paths; /* by parent and region; see loader.h */
};

struct archive {
    struct trace *trace;
    const char *anchor, *stem; /* the stem is the anchor less ".otf2" */
    TABLE(const char *) strings;
    TABLE(struct region) regions; /* by (0, OTF2's id); or (1, own_region) */
    TABLE(struct context) contexts;
    TABLE(struct archive_communicator) communicators;
    TABLE(uint32_t) groups, windows;
    TABLE(id_array) metrics; /* the counters in a record */
    struct archive_process *processes;
    bool has_local_definitions;
    uint64_t event_chunk_bytes, definition_chunk_bytes;
    uint64_t own_event_bytes; /* of the files that this worker reads */

    /* Of an exported run, whose trace is sampled. */
    uint32_t dialect_ranks;
    TABLE(uint64_t) properties;    /* by dialect_property and owner */
    TABLE(uint32_t) lines;         /* by source code location */
    TABLE(uint32_t) handles;       /* their names */
    TABLE(id_array) metric_groups; /* the other members, by name and first member */
};

enum { KEY_DEFINED, KEY_OWN };

/* The value of a key, or NULL. */
#define LOOK_UP(table, key)                                                                        \
    ({                                                                                             \
        uint32_t found_ = map_find(&(table).map, KEY_DEFINED, key);                                \
        found_ < (table).values.count ? &(table).values.at[found_] : NULL;                         \
    })

/* "" if there is no such string. */
const char *archive_string(const struct archive *archive, OTF2_StringRef id);

/* Opens the archive, calls `work`, and closes it whether that fails or not. */
void archive_with_reader(const struct archive *archive, void (*work)(OTF2_Reader *, void *),
                         void *context);

/* The fault of a file that passed its survey, and that the library has refused all the same. */
const char *archive_refusal(void);

void archive_read_definitions(struct archive *archive);
void archive_read_events(struct archive *archive, struct process *process);

void dialect_recognise(struct archive *archive, OTF2_Reader *reader);
void dialect_subscribe_definitions(OTF2_GlobalDefReaderCallbacks *callbacks);
void dialect_add_metric_group(struct archive *archive, OTF2_StringRef name, uint32_t size,
                              const uint64_t *members);
void dialect_resolve(struct archive *archive);

/* 0 if it is absent or too large. */
uint64_t dialect_property(const struct archive *archive, enum dialect_property id, uint64_t owner,
                          uint64_t most);
