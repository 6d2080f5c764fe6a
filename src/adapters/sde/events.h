/* The recorder's own table of the events that the program has published. An entry is never freed,
 * and serves again if its name is registered again. */
#pragma once

#include "format/sde_marks.h"
#include "nacre/papi/sde_lib.h"
#include "record/map.h"
#include "unwind/unwind.h"

#include <stdbool.h>

enum { NO_TYPE = -1 };

/* Where a variable or a callback lies. */
struct home {
    enum { HOME_LASTING, HOME_PLUGIN, HOME_HEAP_OR_STACK } kind;
    uintptr_t header; /* of a plug-in */
};

struct published {
    struct published *next; /* in order of their numbers */
    const char *name;
    uint32_t number;
    enum sde_form form;
    bool is_live;
    int type; /* PAPI's; NO_TYPE for the values of a recorder that cannot be understood */
    papi_handle_t library;
    const void *handle;
    struct published *companion; /* a recorder's values, or a set's removals; this is its count */

    /* What is looked at: a variable of the program's, or else `spill`, or a callback. */
    const void *variable;
    papi_sde_fptr_t callback;
    void *argument;
    struct home home;
    struct unwind_check guard; /* if it is on a stack: the return address of its function */
    int64_t spill;             /* the level of a created counter, or gains that have no path */
    bool has_reading;
    bool is_stale; /* the last look at its callback came to nothing */
    uint64_t last_bits;
};

/* The lock of all but published_of_handle. Whoever takes it holds its thread, so that no sample
 * finds it taken by the code that it interrupted. */
extern bool published_lock __attribute__((visibility("hidden")));

extern struct published *published_first __attribute__((visibility("hidden")));

void published_add_library(papi_handle_t library, const char *name);

/* The live entry of LIBRARY::NAMESUFFIX, or NULL. */
struct published *published_find(papi_handle_t library, const char *name, const char *suffix);

/* Makes such an entry live. NULL if it was already, or for want of memory. */
struct published *published_add(papi_handle_t library, const char *name, const char *suffix,
                                enum sde_form form);

/* The same for a recorder's values, count and sum. Returns the count. */
struct published *published_add_recorder(papi_handle_t library, const char *name);

/* The entry that the program means by a name: for a recorder or a set, its count. */
struct published *published_meant(papi_handle_t library, const char *name);

void published_describe(const struct published *event, const char *text);
void published_join(const struct published *group, const struct published *member,
                    uint32_t operation);

/* Either may be NULL. */
void published_set_handle(struct published *event, const void *handle);

/* A forked child defines its parent's events only if it writes of one. Needs no lock. */
void published_define_all(void);

struct handle_table {
    size_t mask, count;
    struct handle_slot {
        const void *handle;
        struct published *event;
    } slots[];
};

extern struct handle_table *published_handles __attribute__((visibility("hidden")));

static inline struct handle_slot *handle_slot(struct handle_table *table, const void *handle)
{
    uint64_t key = (uintptr_t)handle;
    for (size_t i = hash_spread(key ^ key >> 29) >> 40;; i++) {
        struct handle_slot *slot = &table->slots[i & table->mask];
        const void *held = __atomic_load_n(&slot->handle, __ATOMIC_ACQUIRE);
        if (held == handle || !held)
            return slot;
    }
}

static inline struct published *published_of_handle(const void *handle)
{
    struct handle_table *table = __atomic_load_n(&published_handles, __ATOMIC_ACQUIRE);
    const struct handle_slot *slot = table ? handle_slot(table, handle) : NULL;
    return slot && __atomic_load_n(&slot->handle, __ATOMIC_ACQUIRE) == handle
               ? __atomic_load_n(&slot->event, __ATOMIC_RELAXED)
               : NULL;
}

#define SDE_INSERTED ":INSERTED"
#define SDE_REMOVED ":REMOVED"
