/* The layout of a run directory: a manifest with the format's version, one log for each process
 * image, and what was saved of each module. */
#pragma once

#include "base/error.h"

#include <stddef.h>

#define RUN_MODULES_FOLDER "modules"

struct run_listing {
    char **logs; /* paths, sorted */
    size_t log_count;
};

/* Whether the directory has a manifest, of any version. */
bool run_exists(const char *directory);

/* Refuses what is no run, and a format that is newer than this release. */
bool run_list(const char *directory, struct run_listing *listing, struct error *error);
void run_listing_free(struct run_listing *listing);
