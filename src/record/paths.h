/* Gives numbers to a thread's call paths, and defines each path and module in the log at its first
 * use. Safe in a signal handler. */
#pragma once

#include "format/log_writer.h"
#include "record/map.h"
#include "unwind/unwind.h"

/* A deeper stack loses its outer frames, and is partial. */
enum { PATH_MOST_FRAMES = 2048 };

struct path_table {
    struct pair_map children; /* by parent and address in memory */
    uint32_t generation;      /* the unwinder's, when the table was started */

    /* The last path, outermost frame first: the next one mostly starts the same. */
    uint32_t last_root, last_depth;
    struct {
        uintptr_t address;
        uint32_t path;
    } last[PATH_MOST_FRAMES];

    uintptr_t addresses[PATH_MOST_FRAMES], stack_pointers[PATH_MOST_FRAMES]; /* room for a walk */
};

/* For each new log. Defines the executable. */
void paths_start(void);

/* Once, at a rank's start, before it can load or unload anything. */
void paths_name_libraries(void);

static inline struct unwind_walk paths_new_walk(struct path_table *table)
{
    return (struct unwind_walk){.addresses = table->addresses,
                                .capacity = PATH_MOST_FRAMES,
                                .stack_pointers = table->stack_pointers};
}

/* Returns LOG_NONE if the path could not be written. */
uint32_t paths_number(struct path_table *table, struct log_writer *writer,
                      const struct unwind_walk *walk);

/* These two extend a path, for the same stack as paths_number, and pass on LOG_NONE. A link is one
 * of format/logical_paths.h. */
uint32_t paths_add_address(struct path_table *table, struct log_writer *writer, uint32_t parent,
                           uintptr_t address);
uint32_t paths_add_link(struct path_table *table, struct log_writer *writer, uint32_t parent,
                        uint64_t link);
