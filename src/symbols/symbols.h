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
 * file that no longer has this key. Processes may race to save one module, and may be killed.
 * A failure to write sets errno. */
bool symbols_save(const char *folder, const char *key, const char *path, struct error *error);

/* Opens the saved copy if it is intact, or else the file at `path` if it still has this key. With
 * neither, lookups give "module+0xaddress". Fails only for want of memory. One thread at a time may
 * use the result, and different modules may be used on different threads. */
struct symbols *symbols_open(const char *folder, const char *key, const char *path,
                             struct error *error);
void symbols_close(struct symbols *symbols);

/* Under a heap's guard: the same from a run's folder, until the heap is destroyed. */
struct symbols *symbols_open_on_heap(const char *run, const char *key, const char *path);

/* False if the module was neither saved nor found. */
bool symbols_found(const struct symbols *symbols);

/* Why they were not found though the module's own file is as it was, or 0. */
int symbols_copy_errno(const struct symbols *symbols);

bool symbols_have_lines(const struct symbols *symbols);

/* Calls `tell` with each file in the line tables of the units whose own source is on this machine,
 * often more than once, until it returns false. */
void symbols_each_file(struct symbols *symbols, bool (*tell)(void *context, const char *file),
                       void *context);

/* Fills in the frames at an address of the ELF file, outermost first. Returns their number, which
 * is 0 only for want of memory. The strings live until symbols_close. */
size_t symbols_lookup(struct symbols *symbols, uint64_t address,
                      struct source_frame frames[SYMBOLS_MOST_INLINED]);

/* libdw does not check some small allocations, and crashes when it uses one that failed. For a
 * handler of SIGSEGV and SIGABRT: if that is the cause, the thread's lookup fails for want of
 * memory and this does not return. */
void symbols_leave_if_starved(void);

/* A function's code, or one part of it. All zeros for none. */
struct function_extent {
    uint64_t start, end;
    const char *symbol; /* mangled; or NULL */
};

struct function_extent symbols_function_at(const struct symbols *symbols, uint64_t address);

/* False past the last. */
bool symbols_function(const struct symbols *symbols, size_t index,
                      struct function_extent *function);

/* From an address that has been looked up to the next row of the line table; UINT32_MAX if there is
 * none. */
uint32_t symbols_bytes_on_line(struct symbols *symbols, uint64_t address);
