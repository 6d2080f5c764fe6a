/* Turns addresses in a module into functions, inlined calls, files and lines, and saves what that
 * needs, so that a run outlives its binaries. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

struct source_frame {
    const char *function; /* as in the source, without parameters; or "module+0xstart" */
    const char *file;     /* a full path where the compiler gave one; NULL without line tables */
    uint32_t line;        /* in an outer frame, of the inlined call; 0 if unknown */
    bool is_named;        /* false for "module+0xstart" */
};

enum { SYMBOLS_MOST_INLINED = 64 };

struct symbols;

/* Saves what lookups need of the file at `path` as `folder`/`key`, unless that exists. Refuses a
 * file that no longer has this key. Processes may race to save one module, and may be killed. */
bool symbols_save(const char *folder, const char *key, const char *path, struct error *error);

/* Opens the saved copy if it is intact, or else the file at `path` if it still has this key. With
 * neither, lookups give "module+0xaddress". Fails only for want of memory. One thread at a time may
 * use the result, and different modules may be used on different threads. */
struct symbols *symbols_open(const char *folder, const char *key, const char *path,
                             struct error *error);
void symbols_close(struct symbols *symbols);

/* False if the module was neither saved nor found. */
bool symbols_found(const struct symbols *symbols);

/* Calls `tell` with each file in the line tables of the units whose own source is on this machine,
 * often more than once, until it returns false. */
void symbols_each_file(struct symbols *symbols, bool (*tell)(void *context, const char *file),
                       void *context);

/* Fills in the frames at an address of the ELF file, outermost first. Returns their number, which
 * is 0 only for want of memory. The strings live until symbols_close. */
size_t symbols_lookup(struct symbols *symbols, uint64_t address,
                      struct source_frame frames[SYMBOLS_MOST_INLINED]);
