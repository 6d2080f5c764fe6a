/* The list of a run's files that `record` leaves when it ends, by which a reader tells what has
 * since been lost or changed. A run that is old, killed or still going has none. All but the
 * checksum run under a heap's guard. */
#pragma once

#include "base/map.h"

struct listed_file {
    uint64_t bytes;    /* it may have grown since */
    uint64_t checksum; /* or 0 if none was taken */
};

typedef ARRAY(const char *) name_list;

struct inventory {
    struct strings names; /* "FOLDER/FILE", within the run */
    ARRAY(struct listed_file) files;
    name_list damaged_lists; /* paths */
};

/* Never 0. */
uint64_t inventory_checksum(const void *bytes, size_t size);

/* The same of a file's first bytes, or 0 if they cannot be read. */
uint64_t inventory_file_checksum(const char *path, uint64_t bytes);

/* What is now in one of a run's folders, but for drafts, as sorted names. */
name_list inventory_folder(const char *run, const char *folder);

void inventory_add(struct inventory *inventory, const char *name, struct listed_file file);

/* Appends it to the claim of a rank, or with NONE to the manifest. If that fails the run has none.
 */
void inventory_write(const struct inventory *inventory, const char *run, uint32_t rank);

/* All the lists of a run, as one. */
struct inventory inventory_read(const char *run);
