/* What adapters ask about the program's libraries. None of it is safe in a signal handler, and it
 * may change errno and dlerror. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

/* The next definition in the global scope, or else one that came with a plug-in, as mpi4py's MPI
 * does. Its library then stays open. */
void *library_find_anywhere(const char *name);

/* The same, but the library may go at the next dlclose. */
void *library_find_in_passing(const char *name);

/* A handle to close of the library that holds an address, or NULL. */
void *library_open_at(const void *address);

/* Some function, outside the recorder and with a name that starts so, to which the loader has bound
 * a call in the library that holds `code`. NULL if there is none yet. */
void *library_bound_function(uintptr_t code, const char *name_start);

struct relocations {
    const ElfW(Rela) * at;
    size_t first, count; /* those before the first name no symbol */
};

struct dynamic_section {
    struct relocations data, calls;
    const ElfW(Sym) * symbols;
    const char *names;
    const ElfW(Half) * versions; /* by symbol */
    const ElfW(Verneed) * needs;
    bool patches_code; /* its references may lie in pages that must stay as they are */
};

struct library {
    const char *path;
    uintptr_t bias, code; /* the latter is any address of that, or 0 */
    struct dynamic_section dynamic;
    uintptr_t sealed_begin, sealed_end; /* made read-only after relocation */
};

struct library library_of(const struct dl_phdr_info *info);

/* The version that a reference to one of its symbols asks for, or NULL. */
const char *library_needed_version(const struct dynamic_section *dynamic, size_t symbol);

/* Changes what the loader has bound a reference to. */
bool library_store(const struct library *library, const void **place, const void *target);
