/* The hashes of a run's source files, taken when it was recorded. A file is shown only if it still
 * matches, so a run can bring up no text but what its author already had. */
#pragma once

#include "base/map.h"

#include <time.h>

/* A file that was written after the build, or replaced after the start, is not what ran. */
struct source_times {
    time_t built, started;
};

/* Notes the files in a saved module's line tables, unless another process has. One that is too new
 * gets no hash. Failures only leave files without one. */
void source_hashes_save_module(const char *run, const char *key, const char *path,
                               struct source_times times);

/* The same for one file that was read as it ran, such as a script. */
void source_hashes_save_file(const char *run, const char *file, struct source_times times);

/* The rest runs under a heap's guard. */
struct source_hashes {
    struct strings lines, files;
    ARRAY(const char *) digits; /* by file: its last hash, or NULL */
};

/* Empty for anything but a run with hashes. */
struct source_hashes source_hashes_read(const char *run);

/* The same for files with the same text, wherever they lie; NULL if none was taken. */
const char *source_hashes_find(const struct source_hashes *hashes, const char *file);

enum source_state { SOURCE_MATCHES, SOURCE_UNKNOWN, SOURCE_NEWER, SOURCE_GONE, SOURCE_CHANGED };

/* Sets `text` only if the file matches. */
enum source_state source_hashes_open(struct source_hashes *hashes, const char *file, char **text);
