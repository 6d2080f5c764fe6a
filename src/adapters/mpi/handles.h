/* What the adapter remembers about MPI's handles. One handle may have several entries: libraries
 * give the same one to all requests that finish at once, and may give a finished request's to
 * another thread before we have seen it finish. So entries are stamped, and the newest one before a
 * given moment is the one that is found. */
#pragma once

#include "format/log_records.h"
#include "format/spin_lock.h"
#include "record/map.h"
#include "record/memory.h"

/* The ranks that a topology connects this one to. */
struct neighbours {
    bool are_known, are_written;
    int source_count, dest_count;
    int absent_count; /* of those, beyond the edges of a grid */
    int *sources;     /* from malloc; negative if absent */
};

struct communicator {
    uint32_t number;
    int rank, size;
    int peer_count; /* the size of the group that ranks in its calls refer to */
    bool is_inter;
    uint64_t *definition; /* the numbers of its definition, from malloc */
    size_t definition_length;
    struct neighbours neighbours;
};

enum request_kind { REQUEST_SEND, REQUEST_RECEIVE, REQUEST_COLLECTIVE, REQUEST_TRANSFER };

struct request {
    uint64_t number; /* LOG_NO_REQUEST while it is not active */
    bool has_wildcard, is_persistent, cancel_asked;
    enum request_kind kind;
    struct envelope envelope; /* of a collective: its root, and its shape as the tag */
    uint64_t bytes;
    union {
        uint64_t bytes_received; /* of a collective */
        uint64_t send;           /* of MPI_Isendrecv: the number of its other half, plus 1 */
        struct {
            int32_t partitions, unready; /* of a partitioned message; not sent, or not seen */
        };
    };
};

/* Ranks in a window, and the communicator that names them in the log. */
struct known_group {
    struct known_group *next;
    uint32_t number;
    size_t definition_length;
    uint64_t definition[];
};

struct window {
    uint32_t number;            /* of the communicator that names it */
    uint32_t accessed, exposed; /* the groups of its last start and post */
    struct known_group *groups; /* from malloc */
};

struct mpi_file {
    uint32_t name;   /* a text of the log */
    uint32_t number; /* of the communicator that names it, or LOG_WRITE_FAILED */
};

union handle_value {
    struct communicator communicator;
    struct request request;
    struct window window;
    struct mpi_file file;
};

struct handle_entry {
    struct handle_entry *next;
    uintptr_t handle;
    uint64_t stamp;
    union handle_value value;
};

enum { HANDLE_BUCKET_BITS = 13 };

/* Starts as zeros. */
struct handle_table {
    bool is_shared; /* threads may use it at once */
    bool lock;
    uint64_t next_stamp;
    struct handle_entry *free;
    struct arena arena;
    struct handle_entry *buckets[1 << HANDLE_BUCKET_BITS];
};

#define HANDLES_NOW UINT64_MAX

static inline uint64_t handles_moment(const struct handle_table *table)
{
    return __atomic_load_n(&table->next_stamp, __ATOMIC_RELAXED);
}

/* These two return a place that is valid until the entry is taken, or NULL. */
union handle_value *handles_add(struct handle_table *table, uintptr_t handle,
                                const union handle_value *value);
union handle_value *handles_find(struct handle_table *table, uintptr_t handle);

/* Removes the newest entry that was added before the moment. */
bool handles_take(struct handle_table *table, uintptr_t handle, uint64_t moment,
                  union handle_value *value);
