/* Finds the names of the files behind descriptors. It asks the kernel, so it does not matter how a
 * descriptor came about, and each thread remembers the answers. Safe in a signal handler. */
#pragma once

#include "record/map.h"

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

enum { REMEMBERED_FILES = 32 };

struct open_file {
    uint32_t text;  /* of the log */
    bool is_stored; /* a read need not wait for a writer */

    int descriptor;
    uint32_t generation;
    uint64_t checked_ticks; /* 0 in an empty entry */
    dev_t device;
    ino_t inode;
};

struct file_table {
    struct open_file open[REMEMBERED_FILES];
    struct pair_map texts; /* by a name's length and hash: its number plus 1 */
    char name[PATH_MAX];   /* a handler's stack may have no room for it */
};

/* NULL if the descriptor is not open, or its name could not be written. Keeps errno. */
const struct open_file *files_find(struct file_table *table, int descriptor, uint64_t now_ticks);

/* Makes all threads look again at these descriptors, both included. */
void files_forget(unsigned first, unsigned last);
