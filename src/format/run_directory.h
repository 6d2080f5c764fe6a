/* The layout of a run directory: a manifest with the format's version, one log for each process
 * image, and what was saved of each module. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

#define RUN_MANIFEST "manifest"
#define RUN_CLAIMS_FOLDER "claims"
#define RUN_MODULES_FOLDER "modules"
#define RUN_LOOPS_FOLDER "loops"
#define RUN_SOURCES_FOLDER "sources"
#define RUN_LOGS_FOLDER "logs"
#define RUN_UNMEASURED_FOLDER "unmeasured" /* a file for each such program, which says why */

/* A log's name starts with this and its rank if a launcher gave it one, and then a dot. */
#define RUN_RANK_PREFIX "rank"

enum { RUN_MANIFEST_LINES = 2 }; /* before any inventory */

struct run_listing {
    char **logs; /* paths, sorted */
    size_t log_count;
};

/* Whether the directory has a manifest, of any version. */
bool run_exists(const char *directory);

/* Refuses what is no run, and a format that is newer than this release. */
bool run_list(const char *directory, struct run_listing *listing, struct error *error);
void run_listing_free(struct run_listing *listing);

/* Calls `tell` with a sentence on each program that ran unmeasured. Returns how many there are. */
size_t run_list_unmeasured(const char *directory, void (*tell)(void *context, const char *sentence),
                           void *context);

enum run_claim {
    RUN_CLAIMED,
    RUN_IN_USE,  /* it holds another run, or something else */
    RUN_NO_ROOM, /* the name is good, but the disk is full or may not be written */
    RUN_FAILED,
};

/* Makes a run in a directory that is new or empty. With a job key, it may also join the run that
 * another rank of that job made, once for each rank. Leaves a message unless it succeeds. */
enum run_claim run_claim(const char *directory, const char *job, uint32_t rank,
                         struct error *error);

/* Empties the directory of a run that no process wrote to and no rank joined. */
void run_remove_empty(const char *directory);
